"""Checks of a report's facts, whether it was pasted or asked of this machine.

To add one, write a function like these and list it in CHECKS.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from weftcl.report.doctor.finding import EXAMINE, Finding, finding, quote, sentence, title
from weftcl.report.model import KERNEL_MULTIPLE, Device, Platform, Report, format_version
from weftcl.report.notes import version_notes
from weftcl.report.properties.kinds import format_bytes
from weftcl.report.properties.structures import format_pci

NO_CONTEXT = (
    "The device is listed, but its driver cannot create a context on it, so no program can use it. "
    "Usually the driver does not match the kernel module or does not support this model, or "
    "another process holds the device or its memory. Restart after a driver update; otherwise "
    "install the vendor's current driver."
)

_PLACEHOLDER_UNITS = 9999
_SMALL_SHARE = 256 * 2**20
_MOST_COMPARED = 64


def check_empty_platforms(report: Report) -> Iterator[Finding]:
    has_others = bool(report.devices)
    for platform in report.platforms:
        if platform.device_count != 0:
            continue
        cause = "Its driver found no hardware that it serves, or may not open it."
        command = "ls -l /dev/dri /dev/kfd /dev/nvidia*; id"
        if (platform.name or "").lower() == "rusticl":
            cause = "Rusticl offers none until RUSTICL_ENABLE names the GPU's Mesa driver."
            command = "RUSTICL_ENABLE=radeonsi,iris,nouveau,panfrost,freedreno weftcl info --list"
        if has_others:
            cause += " This is harmless if another platform has the device that you want."
        yield finding(
            "empty-platform",
            "note" if has_others else "error",
            f"{sentence(title(platform))} has no device. {cause}",
            [*quote(platform, "CL_PLATFORM_NAME"), "Number of devices 0"],
            command,
        )


def check_compilers(report: Report) -> Iterator[Finding]:
    log = [line for line in report.unparsed if re.search(r"\berror:|BUILD_LOG", line)]
    lacks_libclc = any(re.search(r"cannot open file .*\.bc", line[:500]) for line in log)
    for device in report.devices:
        names = ("CL_DEVICE_NAME", "CL_DEVICE_COMPILER_AVAILABLE", KERNEL_MULTIPLE)
        if device.flag("CL_DEVICE_COMPILER_AVAILABLE") is False:
            yield finding(
                "cannot-compile",
                "warning",
                f"{sentence(title(device))} has no compiler. Like most FPGAs it takes only "
                "binaries, so compile kernels offline with its vendor's tools.",
                quote(device, *names),
                "weftcl info --prop compiler-available",
            )
        elif KERNEL_MULTIPLE in device.errors and not _lacks_context(device):
            cure = "Update its driver, or try another driver for this device."
            if lacks_libclc:
                cure = "libclc has no library for this GPU: update libclc, or use another driver."
            yield finding(
                "cannot-compile",
                "error",
                f"{sentence(title(device))} is listed but could not build a trivial kernel. {cure}",
                [*quote(device, names[0], KERNEL_MULTIPLE), *log[:6]],
                "ls /usr/lib/clc /usr/share/clc" if lacks_libclc else EXAMINE,
            )


def check_contexts(report: Report) -> Iterator[Finding]:
    failed = [
        f"{call.call} {call.result}"
        for call in report.null_platform
        if call.call.startswith("clCreateContext")
        and re.search(r"error (?:-[2-6]|-?9{3,})>", call.result)
    ]
    for device in report.devices:
        if _lacks_context(device):
            failed += quote(device, "CL_DEVICE_NAME", KERNEL_MULTIPLE)
    if failed:
        yield finding("no-context", "error", NO_CONTEXT, failed, EXAMINE)


def _lacks_context(device: Device) -> bool:
    return "create context" in device.errors.get(KERNEL_MULTIPLE, "")


def check_loader_version(report: Report) -> Iterator[Finding]:
    for note in report.loader.notes or version_notes(report.loader, report.platforms):
        is_harmless = "declares" in note and not note.endswith("only.")
        verdict = (
            "The loader exports more than the version that it declares. This is harmless."
            if is_harmless
            else "The loader (libOpenCL) is older than a platform. That matters only to programs "
            "that make the newer calls; if yours does, update the loader."
        )
        if "only supports OpenCL 3.0," in note and "platforms support OpenCL 3.1." in note:
            is_harmless = True
            verdict = (
                "The loader lacks OpenCL 3.1's one new call, which platforms also offer as "
                "clGetKernelSuggestedLocalWorkSizeKHR. This is harmless."
            )
        yield finding(
            "loader-version",
            "note" if is_harmless else "warning",
            verdict,
            [*quote(report.loader, "CL_ICDL_OCL_VERSION"), f"NOTE: {note}"],
            "ldconfig -p | grep libOpenCL",
        )


def check_repeated_platforms(report: Report) -> Iterator[Finding]:
    alike = defaultdict(list)
    for platform in report.platforms:
        devices = tuple(device.name for device in platform.devices)
        if platform.name:
            alike[platform.name, platform.text("CL_PLATFORM_VERSION"), devices].append(platform)
    for platforms in alike.values():
        if len(platforms) > 1:
            files = [f"{p.icd_file} names {p.library}" for p in platforms if p.icd_file]
            yield finding(
                "duplicate",
                "warning",
                f"{sentence(title(platforms[0]))} is listed {len(platforms)} times: several .icd "
                "files name one driver, so programs see each device again. Remove all but one.",
                files or [line for p in platforms for line in quote(p, "CL_PLATFORM_NAME")],
                'grep -r . "${OCL_ICD_VENDORS:-/etc/OpenCL/vendors}"',
            )


def check_shared_gpus(report: Report) -> Iterator[Finding]:
    gpus = [(p, d) for p in report.platforms for d in p.devices if d.type == "GPU"][:_MOST_COMPARED]
    for index, (platform, device) in enumerate(gpus):
        for other_platform, other in gpus[:index]:
            if _is_other_driver(platform, other_platform) and _is_same_gpu(device, other):
                both = ((other_platform, other), (platform, device))
                best = max(both, key=lambda item: _abilities(item[1]))
                advice = "The report shows no difference in precision or version."
                if _abilities(device) != _abilities(other):
                    advice = f"{sentence(title(best[0]))} offers more."
                yield finding(
                    "duplicate",
                    "warning",
                    f"Two drivers serve one GPU, so a program may use it twice. {advice}",
                    (_describe_gpu(*item) for item in both),
                    "weftcl info --summary",
                )
                break


def _is_other_driver(first: Platform, second: Platform) -> bool:
    names = ("CL_PLATFORM_NAME", "CL_PLATFORM_VERSION")
    return any(first.text(name) != second.text(name) for name in names)


def _is_same_gpu(first: Device, second: Device) -> bool:
    addresses = _pci_address(first), _pci_address(second)
    if all(addresses):
        return addresses[0] == addresses[1]
    vendors = {device.number("CL_DEVICE_VENDOR_ID") for device in (first, second)}
    is_alike = first.compute_units is not None and first.compute_units == second.compute_units
    return (first.name is not None and first.name == second.name) or (
        len(vendors) == 1 and None not in vendors and is_alike
    )


def _pci_address(device: Device) -> str | None:
    """Bus, device and function: not every driver tells the domain."""
    address = device.text("CL_DEVICE_PCI_BUS_INFO_KHR") or device.text("CL_DEVICE_TOPOLOGY_AMD")
    if (bus := device.number("CL_DEVICE_PCI_BUS_ID_NV")) is not None:
        address = format_pci(0, bus, *divmod(device.number("CL_DEVICE_PCI_SLOT_ID_NV") or 0, 8))
    return address[-7:] if address else None


def _abilities(device: Device) -> tuple[object, ...]:
    return bool(device.fp64), device.version or (0, 0), bool(device.image_support)


def _describe_gpu(platform: Platform, device: Device) -> str:
    version = format_version(device.version) if device.version else "?"
    fp64 = {True: ", with fp64", False: ", no fp64", None: ""}[device.fp64]
    return (
        f"{platform.name or platform.text('CL_PLATFORM_VENDOR')}: {device.name}, "
        f"{device.compute_units or '?'} compute units, OpenCL {version}{fp64}"
    )


def check_odd_values(report: Report) -> Iterator[Finding]:
    for device in report.devices:
        for name, oddity, is_misleading in _oddities(device):
            yield finding(
                "odd-value",
                "warning" if is_misleading else "note",
                f"{sentence(title(device))} reports {oddity}. Do not size work from this value.",
                quote(device, name),
                f"weftcl info --prop {name}",
            )


def _oddities(device: Device) -> Iterator[tuple[str, str, bool]]:
    if (units := device.compute_units) in (0, _PLACEHOLDER_UNITS):
        yield "CL_DEVICE_MAX_COMPUTE_UNITS", f"{units} compute units, a placeholder", True
    if (clock := device.number("CL_DEVICE_MAX_CLOCK_FREQUENCY")) in (0, 1):
        yield "CL_DEVICE_MAX_CLOCK_FREQUENCY", f"a clock of {clock} MHz, a placeholder", False
    if device.type == "GPU" and (memory := device.global_mem_bytes or 0) in range(
        1, _SMALL_SHARE + 1
    ):
        oddity = (
            f"only {format_bytes(memory)}, which on an APU is just its reserved share of memory"
        )
        yield "CL_DEVICE_GLOBAL_MEM_SIZE", oddity, False


def check_query_errors(report: Report) -> Iterator[Finding]:
    for section in (*report.platforms, *report.devices):
        assert isinstance(section, Platform | Device)
        if names := [name for name in section.errors if name != KERNEL_MULTIPLE]:
            yield finding(
                "query-error",
                "note",
                f"The driver of {title(section)} rejects {len(names)} of the queries. "
                "Only those values are unknown; nothing is broken.",
                quote(section, *names),
                f"weftcl info --prop {names[0]}",
            )


def check_null_platform(report: Report) -> Iterator[Finding]:
    if refused := [
        call for call in report.null_platform if call.result.split() == ["No", "platform"]
    ]:
        yield finding(
            "null-platform",
            "note",
            'The loader has no default platform, which is all that "No platform" means here. '
            "Programs that name a platform work.",
            (f"{call.call} {call.result}" for call in refused),
            "weftcl info --list",
        )


CHECKS: tuple[Callable[[Report], Iterator[Finding]], ...] = (
    check_empty_platforms,
    check_compilers,
    check_contexts,
    check_loader_version,
    check_repeated_platforms,
    check_shared_gpus,
    check_odd_values,
    check_query_errors,
    check_null_platform,
)
