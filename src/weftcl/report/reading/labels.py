"""Every label that a line of a report can start with, in each program's and version's words."""

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from weftcl.report.properties import table
from weftcl.report.properties.rows import Line, Property, Row
from weftcl.report.reading import amd


class Role(Enum):
    PLATFORM_COUNT = auto()
    PLATFORM = auto()
    DEVICE_COUNT = auto()
    OFFLINE_COUNT = auto()
    DEVICE = auto()
    HEADING = auto()
    NULL_CALL = auto()
    LOADER = auto()
    NOTE = auto()
    CUT_CALL = auto()


class Style(Enum):
    HUMAN = auto()
    RAW = auto()
    AMD = auto()


class Label(NamedTuple):
    text: str
    role: Role
    style: Style = Style.HUMAN
    row: Row | None = None
    value: str = ""
    """What the label says by itself."""

    @property
    def continuation(self) -> str | None:
        if self.role is Role.NOTE:
            return r"(?:but\s+(?:some|it)|Programs\s+using|or\s+behave)\s.*"
        return self.row.continuation if self.row else None


_OLDER_LABELS = {
    "Available core IDs": "Available core IDs (ARM)",
    "Base address for 2D image buffer": "Base address alignment for 2D image buffers",
    "CL_DEVICE_TERMINATE_CAPABILITY_KHR_2x": "CL_DEVICE_TERMINATE_CAPABILITY_KHR",
    "Core temperature (Altera)": "Core Temperature (Altera)",
    "Externa memory padding (QCOM)": "External memory padding (QCOM)",
    "Externa memory padding (QUALCOMM)": "External memory padding (QCOM)",
    "Free global memory (AMD)": "Global free memory (AMD)",
    "GFXIP (AMD)": "Graphics IP (AMD)",
    "Global Memory cache line": "Global Memory cache line size",
    "Latest comfornace test passed": "Latest conformance test passed",
    "Local Memory size": "Local memory size",
    "Local memory syze per CU (AMD)": "Local memory size per CU (AMD)",
    "Max 1D image size": "Max size for 1D images from buffer",
    "NVIDIA Compute Capability": "Compute Capability (NV)",
    "NVIDIA concurrent copy and kernel execution": "Concurrent copy and kernel execution (NV)",
    "NVIDIA integrated memory": "Integrated memory (NV)",
    "NVIDIA kernel execution timeout": "Kernel execution timeout (NV)",
    "NVIDIA registers per CU": "Registers per block (NV)",
    "Number of async copy engines (NV)": "Number of async copy engines",
    "Number of copy engines": "Number of async copy engines",
    "Number of simulataneous interops (Intel)": "Number of simultaneous interops (Intel)",
    "Page size (QUALCOMM)": "Page size (QCOM)",
    "Pitch alignment for 2D image buffer": "Pitch alignment for 2D image buffers",
    "Prefer user sync for interops": "Prefer user sync for interop",
    "Preferred work group size multiple": "Preferred work group size multiple (kernel)",
    "SIMD per compute units (AMD)": "SIMD per compute unit (AMD)",
    "Simulataneous interops": "Simultaneous interops",
    "Terminate capability": "Terminate capability (1.2 define)",
    "Terminate capability (2.x define)": "Terminate capability (2.x and later)",
    "Warp size (NVIDIA)": "Warp size (NV)",
}


def _of_rows(rows: Iterable[Row], role: Role, style: Style) -> Iterator[Label]:
    return (Label(row.label.strip(), role, style, row) for row in rows)


def _raw_rows(properties: dict[str, Property]) -> Iterator[Row]:
    return (Line(name, name, prop.kind) for name, prop in properties.items())


def _labels() -> Iterator[Label]:
    for role, rows, properties, amd_rows in (
        (Role.PLATFORM, table.PLATFORM_ROWS, table.PLATFORM_PROPERTIES, amd.PLATFORM_ROWS),
        (Role.DEVICE, table.DEVICE_ROWS, table.DEVICE_PROPERTIES, amd.DEVICE_ROWS),
        (Role.LOADER, table.LOADER_ROWS, table.LOADER_PROPERTIES, ()),
    ):
        yield from _of_rows(rows, role, Style.HUMAN)
        yield from _of_rows(_raw_rows(properties), role, Style.RAW)
        yield from _of_rows(amd_rows, role, Style.AMD)
    for role, human, raw, failed_call in (
        (Role.PLATFORM_COUNT, "Number of platforms", "#PLATFORMS", "clGetPlatformIDs(-1001)"),
        (Role.DEVICE_COUNT, "Number of devices", "#DEVICES", "clGetDeviceIDs(-1)"),
    ):
        yield Label(human, role)
        yield Label(raw, role, Style.RAW)
        yield Label(f"{human}:", role, Style.AMD)
        yield Label(f"ERROR: {failed_call}", role, Style.AMD, value="0")
    yield Label("Number of offine devices (AMD)", Role.OFFLINE_COUNT)
    yield Label("#OFFDEVICES", Role.OFFLINE_COUNT, Style.RAW)
    yield Label("NULL platform behavior", Role.HEADING)
    yield Label("ICD loader properties", Role.HEADING)
    yield Label("NOTE: your OpenCL library", Role.NOTE, value="your OpenCL library")
    yield Label("clCreateContextFromType(NULL,", Role.CUT_CALL)
    for call in (
        table.NULL_NAME,
        table.NULL_DEVICES,
        table.NULL_DEFAULT_CONTEXT,
        table.NULL_OTHER_CONTEXT,
        *table.NULL_CONTEXT_OF_TYPE.values(),
    ):
        yield Label(call, Role.NULL_CALL)


_LABELS = {label.text: label for label in _labels()}
_LABELS |= {old: _LABELS[new]._replace(text=old) for old, new in _OLDER_LABELS.items()}
_MOST_WORDS = max(text.count(" ") + 1 for text in _LABELS)
_FIRST_WORDS = {text.partition(" ")[0] for text in _LABELS}


def label_at(words: Sequence[str], start: int) -> Label | None:
    """The longest label that begins at this word."""
    if words[start] in _FIRST_WORDS:
        for end in range(min(len(words), start + _MOST_WORDS), start, -1):
            if label := _LABELS.get(" ".join(words[start:end])):
                return label
    return None
