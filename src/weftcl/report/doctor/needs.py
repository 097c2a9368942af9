"""Answer "can it run my program?" for needs such as "fp64,images,c=1.2,alloc=2GiB"."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from weftcl.report.doctor.finding import Finding, finding
from weftcl.report.gaps import find_gaps
from weftcl.report.model import KERNEL_MULTIPLE, Device, Report, ReportError, find_version

Test = Callable[[Device], bool | None]
"""None if the report does not say."""

_SIZES = {
    "alloc": "CL_DEVICE_MAX_MEM_ALLOC_SIZE",
    "memory": "CL_DEVICE_GLOBAL_MEM_SIZE",
    "local": "CL_DEVICE_LOCAL_MEM_SIZE",
}
_FEATURES: dict[str, Test] = {
    "fp64": lambda device: device.fp64,
    "fp16": lambda device: device.fp16,
    "images": lambda device: device.image_support,
    "gpu": lambda device: "GPU" in device.type if device.type else None,
}


class Need(NamedTuple):
    text: str
    is_met_by: Test


def parse_needs(text: str) -> list[Need]:
    return [Need(word, _test(word)) for item in text.split(",") if (word := "".join(item.split()))]


def _test(need: str) -> Test:
    key, _, value = need.lower().partition("=")
    if need.lower() in _FEATURES:
        return _FEATURES[key]
    if re.fullmatch(r"cl(?:es)?_\w+", need):
        return lambda device: _has_extension(device, need)
    if key == "c" and re.fullmatch(r"\d\.\d", value):
        return lambda d: find_version(value) in d.c_versions if d.c_versions else None
    size = re.fullmatch(r"(\d{1,20}(?:\.\d{1,9})?)(?:([kmgt])(i?b)?|b)?", value)
    if key in _SIZES and size:
        base = 1000 if size[3] == "b" else 1024
        least = float(size[1]) * base ** " kmgt".index(size[2] or " ")
        return lambda d: None if (has := d.number(_SIZES[key])) is None else has >= least
    raise ReportError(
        f"the need {need!r} is none of {', '.join(_FEATURES)}, an extension's name, c=1.2, "
        "alloc=2GiB, memory=8GiB and local=32KiB"
    )


def _has_extension(device: Device, name: str) -> bool | None:
    if name in device.extensions:
        return True
    return False if "CL_DEVICE_EXTENSIONS" in device.properties else None


def check_needs(report: Report, needs: list[Need], broken: set[str]) -> Iterator[Finding]:
    """`broken` has the numbers of the devices on which a kernel failed."""
    if not needs:
        return
    able, doubtful, evidence = [], [], []
    for number, device in report.numbered_devices().items():
        answers = {need.text: need.is_met_by(device) for need in needs}
        lacking = [text for text, answer in answers.items() if answer is False]
        unknown = [text for text, answer in answers.items() if answer is None]
        if number in broken or KERNEL_MULTIPLE in device.errors:
            lacking.append("the means to run a kernel from source")
        if lacking:
            answer = f"no, it lacks {', '.join(lacking)}"
        elif unknown:
            answer = f"unknown, the report does not state {', '.join(unknown)}"
            doubtful.append(number)
        else:
            answer = "yes"
            able.append(number)
        evidence.append(f"{number} {device.name or ''}: {answer}")
    wanted = ", ".join(need.text for need in needs)
    if able:
        verdict = f"Yes: device {', '.join(able)} has {wanted}."
        yield finding("need", "note", verdict, evidence, f"weftcl info -d {able[0]}")
    elif doubtful or (not report.devices and find_gaps(report)):
        verdict = f"Unknown: the report does not say whether any device has {wanted}."
        yield finding("need", "warning", verdict, evidence, "weftcl info > report.txt")
    else:
        verdict = f"No: no device has {wanted}."
        yield finding("need", "error", verdict, evidence, "weftcl info --summary")
