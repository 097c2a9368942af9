"""Use other tools' lists of GPUs as evidence: a GPU that they see and OpenCL does not."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from weftcl.report.doctor.finding import Finding, finding
from weftcl.report.doctor.paste import Paste
from weftcl.report.doctor.runs import has_no_device
from weftcl.report.gaps import find_gaps
from weftcl.report.model import CLINFO, Device, Report


class Witness(NamedTuple):
    tool: str
    gpu: str
    """A pattern for the line in which the tool shows a working GPU."""
    vendor: str
    """A pattern for the vendor or the name that OpenCL gives such a GPU."""
    cure: str


ROCMINFO_GPU = r"^Name: (?P<name>gfx\w+)$"

_WITNESSES = (
    Witness(
        "rocminfo",
        ROCMINFO_GPU,
        r"AMD|Advanced Micro|Radeon|gfx",
        "Install ROCm's OpenCL driver (rocm-opencl-runtime), or check that its .icd file names it.",
    ),
    Witness(
        "nvidia-smi",
        r"^(?:\| \d+|GPU \d+:) (?P<name>(?:NVIDIA|GeForce|Tesla|Quadro|TITAN|GRID|[AH]\d+)\b.*?)"
        r" (?:O(?:n|ff)|WDDM|TCC|\(UUID)",
        r"NVIDIA|GeForce|Tesla|Quadro",
        "Install NVIDIA's OpenCL library (nvidia-opencl-icd, libnvidia-compute or opencl-nvidia). "
        "In a container, write libnvidia-opencl.so.1 into /etc/OpenCL/vendors/nvidia.icd. "
        "Under WSL, NVIDIA offers no OpenCL.",
    ),
    Witness(
        "Level Zero",
        r"level_zero:gpu\S* [^,]+, (?P<name>.+?) \d+\.\d+",
        r"Intel",
        "Install Intel's OpenCL driver (intel-opencl-icd).",
    ),
)
_SYCL_FILTER = r"ONEAPI_DEVICE_SELECTOR|SYCL_DEVICE_FILTER"


def check_rocminfo_agents(paste: Paste) -> Iterator[Finding]:
    """A whole list of agents with no GPU in it puts the fault below OpenCL."""
    is_whole = paste.grep(r"^Agent 1$") and paste.grep(r"^\** ?Done ?\**$")
    processors = paste.grep(r"^Device Type: CPU$")
    if is_whole and processors and not paste.grep(rf"^Device Type: GPU$|{ROCMINFO_GPU}"):
        yield finding(
            "driver-fails",
            "warning",
            "rocminfo lists only the CPU, so the amdgpu kernel driver has given ROCm no GPU. The "
            "GPU may be unsupported, or its /dev/dri/renderD* node may be closed to this user.",
            processors,
            "sudo dmesg | grep -iE 'amdgpu|kfd'; ls -l /dev/dri",
        )


def check_hardware(paste: Paste) -> Iterator[Finding]:
    reports = [run.report for run in paste.runs if _lists_all_devices(run.report)]
    if paste.grep(_SYCL_FILTER):
        reports = [report for report in reports if report.tool != "sycl-ls"]
    gpus = [d for run in paste.runs for d in run.report.devices if d.type in ("GPU", None)]
    for witness in _WITNESSES:
        seen = paste.matches(witness.gpu)
        if not seen or any(re.search(witness.vendor, _maker(gpu)) for gpu in gpus):
            continue
        works = f'{witness.tool} sees the GPU "{seen[0]["name"]}", so its kernel driver works'
        lines = (match.string for match in seen)
        if reports:
            verdict = f"{works}, but OpenCL does not list it. {witness.cure}"
            yield finding("gpu-missing", "warning", verdict, lines, "grep -r . /etc/OpenCL/vendors")
        else:
            verdict = f"{works}. The paste does not show whether OpenCL lists it."
            yield finding("gpu-missing", "note", verdict, lines, "weftcl info > report.txt")


def _lists_all_devices(report: Report) -> bool:
    if has_no_device(report):
        return True
    if report.tool != CLINFO:
        return report.tool == "sycl-ls" or any(p.device_count for p in report.platforms)
    return bool(report.devices) and not any("platform" in gap for gap in find_gaps(report))


def _maker(device: Device) -> str:
    return f"{device.text('CL_DEVICE_VENDOR')} {device.name}"
