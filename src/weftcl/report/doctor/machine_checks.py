"""Checks of this machine. To add one, write a function like these and list it in CHECKS."""

import grp
import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from shlex import quote as shell_word
from typing import NamedTuple

from weftcl.report.doctor.finding import Finding, Severity, finding, sentence, title
from weftcl.report.live.isolation import Outcome
from weftcl.report.live.survey import Driver, Survey
from weftcl.report.model import find_version

DEVICE_FOLDER = Path("/dev")

_DEVICE_NODES = ("dri/renderD*", "kfd", "nvidiactl", "nvidia[0-9]*", "nvidia-uvm", "mali[0-9]*")
_HIDING_VARIABLES = (
    "CUDA_VISIBLE_DEVICES",
    "GPU_DEVICE_ORDINAL",
    "POCL_DEVICES",
    "ROCR_VISIBLE_DEVICES",
    "RUSTICL_ENABLE",
)
_VARIABLES = re.compile(
    rf"OCL_ICD_\w+|OPENCL_\w+|WEFTCL_\w+|PYOPENCL_CTX|LD_LIBRARY_PATH|LD_PRELOAD"
    rf"|{'|'.join(_HIDING_VARIABLES)}"
)


class Machine(NamedTuple):
    survey: Survey
    kernel_runs: dict[str, Outcome]
    """By device number."""
    python_loads: list[tuple[Driver, Outcome]]
    """Each working driver, loaded after the system's libstdc++."""
    system_loader: Outcome | None
    own_output: Sequence[str] = ()
    """What WeftCL prints as it lists its devices, when it is asked to explain."""


def variables(pattern: str = "") -> list[str]:
    """The variables that bear on OpenCL, as NAME=value."""
    names = sorted(name for name in os.environ if _VARIABLES.fullmatch(name))
    return [f"{name}={os.environ[name]}" for name in names if re.search(pattern, name)]


def check_no_platform(machine: Machine) -> Iterator[Finding]:
    search, drivers = machine.survey.search, machine.survey.drivers
    if any(driver.platforms for driver in drivers if driver.icd.is_registered):
        return
    chosen = variables("OCL_ICD_VENDORS|OPENCL_VENDOR_PATH")
    has_files = any(icd.is_registered for icd in search.icds)
    state = "has no .icd file that gives a platform" if has_files else "has no .icd file"
    if search.error:
        state = f"cannot be listed: {search.error.strerror}"
    evidence = [*chosen, f"{search.place} {state}"]
    severity: Severity = "error"
    if has_files:
        cause, command = "Every .icd file fails, as the other findings say.", "weftcl register"
    elif chosen:
        cause = "A variable points the loader at a place without drivers."
        command = f"unset {chosen[0].partition('=')[0]}"
    else:
        cause, command = "No driver is registered.", "weftcl register"
        if machine.survey.report.devices:
            severity = "note"
            cause += " WeftCL works all the same in pyopencl and under `weftcl run`."
    verdict = f"Programs that use the system's loader find no platform. {cause}"
    yield finding("no-platform", severity, verdict, evidence, command)


def check_drivers(machine: Machine) -> Iterator[Finding]:
    for driver in machine.survey.drivers:
        icd, outcome = driver.icd, driver.outcome
        names = [f"{icd.file} names {icd.library!r}"] if icd.file and icd.library else []
        if isinstance(icd.read_error, PermissionError):
            verdict = f"This user may not read {icd}, so its platform appears only for root."
            command = f"sudo chmod a+r {shell_word(str(icd))}"
            yield finding("permissions", "error", verdict, [str(icd.read_error)], command)
        elif driver.load_error:
            cause, command = _explain_load_error(driver, driver.load_error)
            verdict = f"{icd} gives no platform: {cause}"
            yield finding("library-missing", "error", verdict, [*names, driver.load_error], command)
        elif outcome.failure:
            verdict = (
                f"The driver of {icd} {outcome.failure}. It does that to every program that lists "
                "platforms: update it, or set it aside."
            )
            evidence = [*names, outcome.failure, *outcome.output[-6:]]
            yield finding("crash", "error", verdict, evidence, _set_aside(driver))
        elif not driver.platforms:
            yield finding(
                "empty-platform",
                "note" if machine.survey.report.devices else "error",
                f"The driver of {icd} loads but offers no platform: it found no hardware that it "
                "serves, or may not open it.",
                [*names, *variables("|".join(_HIDING_VARIABLES)), *outcome.output[-6:]],
                "ls -l /dev/dri /dev/kfd /dev/nvidia*; id",
            )


def _explain_load_error(driver: Driver, error: str) -> tuple[str, str]:
    library, file = driver.icd.library, shell_word(str(driver.icd))
    if not library:
        return f"it names no library ({error}).", f"ls -lL {file}"
    if library.startswith("\ufeff"):
        cause = "it starts with a byte-order mark, which loaders take for part of the name."
        return cause, rf"sudo sed -i '1s/^\xef\xbb\xbf//; s/\r$//' {file}"
    if library != library.strip():
        what = "a CRLF line end" if library.endswith("\r") else "spaces around the library's name"
        cause = f"it has {what}, which loaders take for part of the name."
        return cause, rf"sudo sed -i 's/^\s*//; s/\s*$//' {file}"
    if "is not an OpenCL driver" in error:
        return "its library loads, but is not an OpenCL driver (ICD).", _set_aside(driver)
    if "cannot open shared object file: No such" in error:
        missing = error.partition(": cannot open")[0]
        if missing == library:
            return "its library does not exist. Install that driver again.", _set_aside(driver)
        return f"its library needs {missing}, which is missing.", f"ldd {shell_word(library)}"
    if re.search(r"(?:GLIBCXX|CXXABI)_", error):
        cause = "its library needs a newer libstdc++ than the one that is found."
        return cause, f"ldd {shell_word(library)} | grep libstdc++"
    return "its library does not load.", f"ldd {shell_word(library)}"


def _set_aside(driver: Driver) -> str:
    if file := driver.icd.file:
        return f"sudo mv {shell_word(file)} {shell_word(f'{file}.disabled')}"
    return f"ldd {shell_word(driver.icd.library)}"


def check_python(machine: Machine) -> Iterator[Finding]:
    for driver, outcome in machine.python_loads:
        if error := outcome.posts.get("load_error") or outcome.failure:
            folders = Path(driver.outcome.posts["path"]).parents
            own = next((p for f in folders if (p := f / "libstdc++.so.6").exists()), None)
            yield finding(
                "library-missing",
                "warning",
                f"The driver of {driver.icd} works in clinfo but not in Python or C++ programs: "
                "they have already loaded a libstdc++ that is too old for it. Preload a newer one.",
                [error],
                f"export LD_PRELOAD={shell_word(str(own))}"
                if own
                else f"ldd {shell_word(driver.icd.library)} | grep libstdc++",
            )


def check_loader(machine: Machine) -> Iterator[Finding]:
    loader, system = machine.survey.loader, machine.system_loader
    path, evidence = loader.posts.get("path"), variables("^LD_")
    command = 'ldconfig -p | grep libOpenCL; echo "$LD_LIBRARY_PATH"'
    is_hiding = system and system.posts.get("path") not in (None, path)
    if error := loader.posts.get("load_error"):
        if is_hiding:
            verdict = "A libOpenCL that does not load hides the system's loader."
            yield finding("wrong-loader", "error", verdict, [error, *evidence], command)
        else:
            verdict = (
                "No OpenCL loader is installed. pyopencl brings its own, and `weftcl run` needs "
                "none; other programs cannot start until you install one, such as ocl-icd."
            )
            yield finding("no-platform", "note", verdict, [error], "weftcl run -- PROGRAM")
    elif loader.posts.get("is_versioned") is False:
        verdict = (
            "The libOpenCL that programs find is an SDK's or a vendor's, without symbol versions: "
            'programs print "no version information available", and newer calls may be missing.'
        )
        yield finding("wrong-loader", "warning", verdict, [f"found {path}", *evidence], command)
    elif system and is_hiding and _exported(loader) < _exported(system):
        verdict = f"An older libOpenCL hides the system's loader, {system.posts['path']}."
        yield finding("wrong-loader", "warning", verdict, [f"found {path}", *evidence], command)


def _exported(loader: Outcome) -> tuple[int, int]:
    described = loader.posts.get("loader")
    return (described and find_version(described.detected_version)) or (0, 0)


def check_together(machine: Machine) -> Iterator[Finding]:
    """What shows only when the loader has all drivers in one process."""
    loader = machine.survey.loader
    if loader.failure:
        yield finding(
            "crash",
            "error",
            f"With all drivers in one process, the loader {loader.failure}. As each works alone, "
            "two of them clash, most often over LLVM. Choose one for each program.",
            [loader.failure, *loader.output[-6:]],
            "OCL_ICD_VENDORS=NAME.icd PROGRAM",
        )
    elif "listed" in loader.posts:
        listed = {item.name for item in loader.posts["listed"]}
        for driver, _ in machine.python_loads:
            names = [platform.properties.get("CL_PLATFORM_NAME") for platform in driver.platforms]
            if driver.icd.is_registered and listed.isdisjoint(names):
                yield finding(
                    "library-missing",
                    "warning",
                    f"The driver of {driver.icd} works alone, but the loader does not list it: it "
                    "looks elsewhere, ignores a variable, or another driver's libraries clash.",
                    [f"loader: {loader.posts['path']}", *variables("OCL_ICD|OPENCL_")],
                    "OCL_ICD_DEBUG=7 clinfo -l",
                )


def check_permissions(machine: Machine) -> Iterator[Finding]:
    if isinstance(error := machine.survey.search.error, PermissionError):
        place = shell_word(machine.survey.search.place)
        verdict = "This user may not list the .icd files, so platforms appear only for root."
        yield finding("permissions", "error", verdict, [str(error)], f"sudo chmod a+rx {place}")
    nodes = sorted(node for pattern in _DEVICE_NODES for node in DEVICE_FOLDER.glob(pattern))
    if denied := [node for node in nodes if not os.access(node, os.R_OK | os.W_OK)]:
        has_gpu = any(device.type == "GPU" for device in machine.survey.report.devices)
        groups = ",".join(sorted({_group(node) for node in denied}))
        yield finding(
            "permissions",
            "warning" if has_gpu else "error",
            "This user may not open a GPU's device node, so that GPU appears only for root. Join "
            "its group and log in again; in a container, pass the node and its numeric group.",
            (
                f"{node}: mode {node.stat().st_mode & 0o777:o}, group {_group(node)}"
                for node in denied
            ),
            f'sudo usermod -aG {shell_word(groups)} "$USER"',
        )


def _group(node: Path) -> str:
    number = node.stat().st_gid
    try:
        return grp.getgrgid(number).gr_name
    except KeyError:
        return str(number)


def check_silent_platforms(machine: Machine) -> Iterator[Finding]:
    """A driver that prints why it offers no device, or a variable that may be the reason."""
    hiding = variables("|".join(_HIDING_VARIABLES))
    for driver, _ in machine.python_loads:
        is_empty = not any(platform.devices for platform in driver.platforms)
        if is_empty and (reasons := [*driver.outcome.output[-6:], *hiding]):
            verdict = f"These lines may say why the driver of {driver.icd} offers no device."
            yield finding("empty-platform", "note", verdict, reasons, "weftcl info --list")


def check_gpus_left_out(machine: Machine) -> Iterator[Finding]:
    for line in machine.own_output:
        if reason := line.partition("weftcl: GPU left out: ")[2]:
            verdict = f"WeftCL leaves a GPU out, because {reason}."
            yield finding("gpu-left-out", "warning", verdict, [line], "nvidia-smi")


def check_kernels(machine: Machine) -> Iterator[Finding]:
    devices = machine.survey.report.numbered_devices()
    for number, run in machine.kernel_runs.items():
        device, log = sentence(title(devices[number])), run.output[:8]
        command = f"weftcl info -d {number}"
        if run.failure:
            verdict = f"{device} is listed, but its driver {run.failure}."
            yield finding("crash", "error", verdict, [run.failure, *run.output[-6:]], command)
        elif error := run.posts.get("build_error"):
            verdict = f"{device} is listed, but cannot build a trivial kernel. Update its driver."
            yield finding("cannot-compile", "error", verdict, [error, *log], command)
        elif error := run.posts.get("run_error"):
            verdict = f"{device} is listed, but cannot run a trivial kernel. Update its driver."
            yield finding("wrong-result", "error", verdict, [error, *log], command)
        elif wrong := run.posts["wrong"]:
            verdict = f"{device} gives wrong results. Do not use it until its driver is updated."
            evidence = [f"{wrong} sums of two small whole numbers are wrong"]
            yield finding("wrong-result", "error", verdict, evidence, "weftcl test")


CHECKS: tuple[Callable[[Machine], Iterator[Finding]], ...] = (
    check_no_platform,
    check_drivers,
    check_python,
    check_loader,
    check_together,
    check_permissions,
    check_silent_platforms,
    check_gpus_left_out,
    check_kernels,
)


def describe(machine: Machine) -> Iterator[str]:
    """What was examined, a line for each thing."""
    loader = machine.survey.loader.posts
    yield f"Loader: {loader.get('path') or 'none'}"
    for driver in machine.survey.drivers:
        state = "does not load" if driver.load_error else f"{len(driver.platforms)} platform(s)"
        yield f"Driver: {driver.icd}: {driver.outcome.failure or state}"
    yield from (f"Variable: {variable}" for variable in variables())
    for number, run in machine.kernel_runs.items():
        yield f"Kernel on {number}: {'right' if run.posts.get('wrong') == 0 else 'failed'}"
