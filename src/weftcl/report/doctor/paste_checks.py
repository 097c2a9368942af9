"""Checks of a paste: its gaps, and the prompts, messages and logs around its report."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise

from weftcl.report.doctor.finding import EXAMINE, Finding, finding
from weftcl.report.doctor.paste import Paste
from weftcl.report.doctor.runs import describe, has_no_device
from weftcl.report.gaps import find_gaps
from weftcl.report.model import ReportError
from weftcl.report.reading import salvage

_CRASH = (
    r"(?i:segmentation fault|segfault|core dumped)|LLVM ERROR|Bus error|Illegal instruction"
    r"|^Aborted\b|registered more than once|\bSIG(?:SEGV|ABRT|BUS)\b|double free or corruption"
)
_COMMAND = re.compile(
    r"(?P<prompt>.*[$#%] ?)?(?P<sudo>sudo (?:\S+ ){0,4})?\S*(?:clinfo|weftcl info)(?: -\S+)*"
)
_DENIED = (
    r"(?:/dev/(?:dri|kfd|nvidia|mali)|\.icd\b).*Permission denied|NVML: Insufficient Permissions"
    r'|(?i:is not (?:a )?member of "?(?:render|video)"? group)'
    r"|to check for (?:render|video) group membership"
)
_NOT_LOADED = (
    r"cannot open shared object|(?:GLIBCXX|CXXABI)_\S+ not found|=> not f"
    r"|(?i:failed to load|could not load) \S*lib\S+\.so\b"
)
_MOST_RUNS = 16


def check_sudo(paste: Paste) -> Iterator[Finding]:
    """Compare a run as the user with a run as root."""
    runs = dict(_runs(paste.lines))
    if len(runs) == 2 and runs[True][1] > runs[False][1]:
        yield _no_access([f"{command}: {count} device(s)" for command, count in runs.values()])
    elif denied := paste.grep(_DENIED):
        yield _no_access(denied)
    elif paste.report.devices and len(runs) < 2:  # The commands may be told only in words.
        empty = [describe(run.report) for run in paste.runs if has_no_device(run.report)]
        if empty and (as_root := paste.grep(r"(?i)\b(?:as root|(?:with|using) sudo)\b")):
            yield _no_access([*empty, *as_root])


def _runs(lines: list[str]) -> Iterator[tuple[bool, tuple[str, int]]]:
    """For each command in a transcript: whether root ran it, its text, and its devices."""
    matches = (
        _COMMAND.fullmatch(line.strip(" `")[:200]) if "info" in line else None for line in lines
    )
    commands = [(index, match) for index, match in enumerate(matches) if match][:_MOST_RUNS]
    ends = [*(index for index, _ in commands[1:]), len(lines)]
    for (start, command), end in zip(commands, ends, strict=False):
        if len(commands) < 2 or re.search(r"\b(?:install|apt|dnf|pacman)\b", command[0]):
            continue
        with suppress(ReportError):
            report = salvage("".join(f"{line}\n" for line in lines[start + 1 : end])).report
            prompt = (command["prompt"] or "").strip()
            # Without a prompt and without output, the word is a heading.
            if report.platform_count is not None or prompt.endswith(("$", "%")):
                is_root = bool(command["sudo"]) or prompt.endswith("#")
                yield is_root, (command[0], len(report.devices))


def _no_access(evidence: list[str]) -> Finding:
    return finding(
        "permissions",
        "error",
        "Root may open the device or its .icd file, and the user may not. Join the group that owns "
        "/dev/dri/renderD* and /dev/kfd and log in again; in a container, pass the node and its "
        "numeric group.",
        evidence,
        'sudo usermod -aG render,video "$USER"',
    )


def check_libraries(paste: Paste) -> Iterator[Finding]:
    unversioned = paste.grep(r"libOpenCL\S*: no version information available")
    unlinkable = paste.grep(
        r"(?:relocation|symbol lookup) error.*(?:libOpenCL|\bcl[A-Z])|version .?OPENCL_\S+ not"
    )
    if unversioned or unlinkable:
        effect = "The program cannot start." if unlinkable else "Newer calls may be missing."
        yield finding(
            "wrong-loader",
            "error" if unlinkable else "warning",
            f"The libOpenCL of an SDK or a vendor hides the system's loader. {effect} "
            "Take its folder out of LD_LIBRARY_PATH or /etc/ld.so.conf.d.",
            [*unversioned, *unlinkable],
            'ldd "$(command -v clinfo)" | grep libOpenCL; echo "$LD_LIBRARY_PATH"',
        )
    if missing := [line for line in paste.grep(_NOT_LOADED) if "libOpenCL.so.1:" not in line]:
        yield finding(
            "library-missing",
            "warning" if paste.report.devices else "error",
            "A library did not load. If a driver needs it, that driver's platform is left out.",
            missing,
            EXAMINE,
        )


def check_crash_or_cut(paste: Paste) -> Iterator[Finding]:
    report = paste.report
    has_report = report.platform_count is not None or bool(report.platforms)
    gaps = find_gaps(report) if has_report else []
    # A C++ program aborts on an exception that it does not catch, which is no fault of a driver.
    has_thrown = paste.grep(r"^terminate called after throwing")
    signs = paste.grep(_CRASH + (r"|\^C$" if gaps else ""))
    crashes = [*report.failures, *(s for s in signs if not (has_thrown and "Aborted" in s))]
    if crashes and paste.is_about_opencl:
        has_stopped = bool(gaps or report.failures) or not report.devices
        what = (
            "A driver crashed or hung"
            if has_stopped
            else "The report is whole, but a program crashed"
        )
        yield finding(
            "crash",
            "error" if has_stopped else "warning",
            f"{what}. One driver is faulty, or two clash over LLVM in one process. "
            "The next command tries each driver alone, with a time limit.",
            crashes,
            EXAMINE,
        )
    if gaps:
        yield finding(
            "truncated",
            "note",
            'The report is cut. What it leaves out is unknown, and never means "No".',
            (f"missing: {gap}" for gap in gaps),
            "weftcl info > report.txt",
        )


def check_build_logs(paste: Paste) -> Iterator[Finding]:
    headings = paste.grep(r"(?i)build log\b|^ERROR: clBuildProgram")
    errors = paste.grep(r":\d+: (?:fatal )?error\b|^(?:fatal )?error:|^ERROR: clBuildProgram")
    successes = paste.grep(r"successfully vectorized|(?:Compilation|Linking|build) done")
    if headings and errors:
        yield finding(
            "cannot-compile",
            "error",
            "A kernel failed to build. The log's first error says whether the fault is in its "
            "source or in the driver; the next command builds a kernel that is known to be good.",
            errors,
            EXAMINE,
        )
    elif headings and successes:
        yield finding(
            "build-log",
            "note",
            "The build log has no error: the kernel compiled and linked. "
            "This driver writes a log even when a build succeeds.",
            sorted(dict.fromkeys(successes), key=len)[:4],
            EXAMINE,
        )


def check_empty_device_lists(paste: Paste) -> Iterator[Finding]:
    """At Python's prompt, pyopencl gives an empty list where C gives an error."""
    for call, result in pairwise(paste.lines):
        if ".get_devices()" in call and result.strip() == "[]":
            yield finding(
                "empty-platform",
                "note" if paste.report.devices else "error",
                "A platform has no device. Its driver found no hardware that it serves, or may not "
                "open it.",
                [call, result],
                EXAMINE,
            )
            return


def check_test_failures(paste: Paste) -> Iterator[Finding]:
    """Torch's tester prints "violation val=..., condition=..." for a failed comparison."""
    _, *failures = re.split(r"violation\s+val=", "\n".join(paste.rest))
    same: list[str] = []
    different: list[str] = []
    for failure in failures:
        left, separator, right = failure.partition(", condition=")
        if separator:
            actual = " ".join(left.split())
            expected = _leading_lines(right, len(actual.split()))
            is_same = expected == actual or (actual.endswith("]") and expected.startswith(actual))
            (same if is_same else different).append(f"val= {actual} , condition= {expected}")
    if same:
        yield finding(
            "test-whitespace",
            "note",
            f"In {len(same)} failed comparison(s) both sides read the same, so they differ only in "
            "whitespace, such as tabs or line ends. The device computed the right values.",
            same,
            "weftcl test",
        )
    if different:
        verdict = f"In {len(different)} failed comparison(s) the values really differ."
        yield finding("wrong-result", "warning", verdict, different, "weftcl test")


def _leading_lines(text: str, count: int) -> str:
    """As many whole lines as it takes to have this many words."""
    words: list[str] = []
    for line in text.split("\n"):
        words += line.split()
        if len(words) >= count:
            break
    return " ".join(words)


CHECKS: tuple[Callable[[Paste], Iterator[Finding]], ...] = (
    check_sudo,
    check_libraries,
    check_crash_or_cut,
    check_build_logs,
    check_empty_device_lists,
    check_test_failures,
)
