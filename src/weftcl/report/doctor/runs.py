"""Check each run in a paste, and compare the runs: people paste a failing one and a working one."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from weftcl.report.difference import compare
from weftcl.report.doctor import report_checks
from weftcl.report.doctor.finding import EXAMINE, Finding, finding
from weftcl.report.doctor.paste import Paste
from weftcl.report.model import CLINFO, Report

NO_PLATFORM = (
    "The loader finds no OpenCL platform. A paste cannot tell the causes apart: no driver "
    "or .icd file is installed (in a container, too); an .icd file names a library that "
    "does not load; or the user may not open the file or the device. The next command can."
)
NO_PLATFORM_LINES = (
    r"(?i)platform.not.found|(?<![\w.])-1001\b|No OpenCL-capable platforms|no CL platforms"
    r"|No OpenCL.* (?:platform|installation)s? (?:was |were )?found"
    r"|\] (?:could not get|0) platforms|clGetPlatformIDs failed"
    r"|error.*calling clGetPlatformIDs"
    r"|(?:failed to|could not|cannot) find (?:any )?OpenCL platform|^Platforms: 0$"
    r"|^No platforms found\b|^what\(\): clGetPlatformIDs$"
)

_VERSIONS = ("CL_PLATFORM_VERSION", "CL_DEVICE_VERSION", "CL_DRIVER_VERSION")


def has_no_device(report: Report) -> bool:
    """Whether the report says that there is none, which a cut report does not."""
    counts = [platform.device_count for platform in report.platforms]
    return report.platform_count == 0 or (bool(counts) and all(count == 0 for count in counts))


def describe(report: Report) -> str:
    if report.platform_count == 0:
        return f"{report.tool} finds no platform"
    if not report.devices:
        return f"{report.tool} {'finds' if has_no_device(report) else 'lists'} no device"
    names = [device.name or "a device without a name" for device in report.devices]
    return f"{report.tool} finds {'; '.join(names[:8])}{' and more' * (len(names) > 8)}"


def check_each_run(paste: Paste) -> Iterator[Finding]:
    """Where runs differ, a finding says which of them it is about."""
    numbers = defaultdict(list)
    messages = paste.grep(rf"{NO_PLATFORM_LINES}|\.icd\b|renderD\d|/dev/kfd|OCL_ICD")
    for number, run in enumerate(paste.runs, 1):
        found = [each for check in report_checks.CHECKS for each in check(run.report)]
        if run.report.platform_count == 0:
            stated = ["Number of platforms 0"] * (run.report.tool == CLINFO)
            found.append(finding("no-platform", "error", NO_PLATFORM, stated + messages, EXAMINE))
        for each in dict.fromkeys(found):
            numbers[each].append(number)
    for each, where in numbers.items():
        is_common = len(where) == len(paste.runs)
        yield each if is_common else replace(each, verdict=f"{_named(where)}: {each.verdict}")


def compare_runs(paste: Paste) -> Iterator[Finding]:
    if len(paste.runs) < 2:
        return
    reports = dict(enumerate((run.report for run in paste.runs), 1))
    failing = [number for number, report in reports.items() if has_no_device(report)]
    working = [number for number, report in reports.items() if report.devices]
    evidence = [
        f"run {number}: {describe(run.report)}"
        + (f" (after: {' / '.join(run.caption)})" if run.caption else "")
        for number, run in enumerate(paste.runs[:6], 1)
    ]
    pair = [*failing[:1], *working, 1, 2][:2]
    if failing and working:
        verdict = f"{_named(working)} found a device, and {_named(failing).lower()} did not. "
        if reports[failing[0]].tool == reports[working[0]].tool:
            verdict += "The cause is among what changed between them."
        else:
            verdict += (
                "If both ran on one machine, the driver works, and the failing program does not "
                "see it: a conda environment, a Flatpak, a Snap or a container has a loader and "
                ".icd files of its own, and OCL_ICD_VENDORS can name /etc/OpenCL/vendors."
            )
    elif len(working) > 1:
        changes = list(_changes(*((number, reports[number]) for number in pair)))
        agreement = "differ as shown below" if changes else "show the same devices and versions"
        verdict = f"{_named(pair)} {agreement}."
        evidence += changes
    else:
        pair, verdict = [1, 2], ""
    command = f"weftcl diff FILE --run {pair[0]} --run {pair[1]}"
    yield finding(
        "several-runs", "note", f"The paste holds {len(reports)} runs. {verdict}", evidence, command
    )


def _changes(left: tuple[int, Report], right: tuple[int, Report]) -> Iterator[str]:
    """The devices that only one run has, and the versions that both state differently."""
    for (number, report), (_, other) in ((left, right), (right, left)):
        names = {device.name for device in other.devices}
        yield from (
            f"only run {number} has {d.name}" for d in report.devices if d.name not in names
        )
    if left[1].tool != right[1].tool:
        return  # Each program spells versions in its own way.
    for comparison in compare(left[1], right[1]):
        for change in comparison.differences:
            if change.name in _VERSIONS and change.left and change.right:
                yield f"{change.name} of {comparison.left}: {change.left}, then {change.right}"


def _named(numbers: list[int]) -> str:
    if len(numbers) == 1:
        return f"Run {numbers[0]}"
    if len(numbers) > 6:
        return f"Runs {numbers[0]}, {numbers[1]} and {len(numbers) - 2} more"
    return f"Runs {', '.join(map(str, numbers[:-1]))} and {numbers[-1]}"
