"""The labels of AMD's separate program that is also called clinfo."""

import re
from collections.abc import Sequence

from weftcl.report.model import KERNEL_MULTIPLE, Section, Value
from weftcl.report.properties import kinds, vocabularies
from weftcl.report.properties.rows import Checklist, Line, Row
from weftcl.report.properties.structures import format_pci
from weftcl.report.properties.table import DEVICE_PROPERTIES, PLATFORM_PROPERTIES

_SAME_SPELLING = {
    "Device Type": "TYPE",
    "Board name": "BOARD_NAME_AMD",
    "Max compute units": "MAX_COMPUTE_UNITS",
    "Max work items dimensions": "MAX_WORK_ITEM_DIMENSIONS",
    "Max work group size": "MAX_WORK_GROUP_SIZE",
    **{
        f"{which} vector width {scalar}": f"{which}_VECTOR_WIDTH_{scalar}".upper()
        for which in ("Preferred", "Native")
        for scalar in ("char", "short", "int", "long", "half", "float", "double")
    },
    "Max clock frequency": "MAX_CLOCK_FREQUENCY",
    "Address bits": "ADDRESS_BITS",
    "Max memory allocation": "MAX_MEM_ALLOC_SIZE",
    "Image support": "IMAGE_SUPPORT",
    "Max number of images read arguments": "MAX_READ_IMAGE_ARGS",
    "Max number of images write arguments": "MAX_WRITE_IMAGE_ARGS",
    "Max image 2D width": "IMAGE2D_MAX_WIDTH",
    "Max image 2D height": "IMAGE2D_MAX_HEIGHT",
    "Max image 3D width": "IMAGE3D_MAX_WIDTH",
    "Max image 3D height": "IMAGE3D_MAX_HEIGHT",
    "Max image 3D depth": "IMAGE3D_MAX_DEPTH",
    "Max samplers within kernel": "MAX_SAMPLERS",
    "Max size of kernel argument": "MAX_PARAMETER_SIZE",
    "Alignment (bits) of base address": "MEM_BASE_ADDR_ALIGN",
    "Minimum alignment (bytes) for any datatype": "MIN_DATA_TYPE_ALIGN_SIZE",
    "Cache type": "GLOBAL_MEM_CACHE_TYPE",
    "Cache line size": "GLOBAL_MEM_CACHELINE_SIZE",
    "Cache size": "GLOBAL_MEM_CACHE_SIZE",
    "Global memory size": "GLOBAL_MEM_SIZE",
    "Constant buffer size": "MAX_CONSTANT_BUFFER_SIZE",
    "Max number of constant args": "MAX_CONSTANT_ARGS",
    "Local memory type": "LOCAL_MEM_TYPE",
    "Local memory size": "LOCAL_MEM_SIZE",
    "Max pipe arguments": "MAX_PIPE_ARGS",
    "Max pipe active reservations": "PIPE_MAX_ACTIVE_RESERVATIONS",
    "Max pipe packet size": "PIPE_MAX_PACKET_SIZE",
    "Max global variable size": "MAX_GLOBAL_VARIABLE_SIZE",
    "Max global variable preferred total size": "GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE",
    "Max read/write image args": "MAX_READ_WRITE_IMAGE_ARGS",
    "Max on device events": "MAX_ON_DEVICE_EVENTS",
    "Queue on device max size": "QUEUE_ON_DEVICE_MAX_SIZE",
    "Max on device queues": "MAX_ON_DEVICE_QUEUES",
    "Queue on device preferred size": "QUEUE_ON_DEVICE_PREFERRED_SIZE",
    "Preferred platform atomic alignment": "PREFERRED_PLATFORM_ATOMIC_ALIGNMENT",
    "Preferred global atomic alignment": "PREFERRED_GLOBAL_ATOMIC_ALIGNMENT",
    "Preferred local atomic alignment": "PREFERRED_LOCAL_ATOMIC_ALIGNMENT",
    "Error correction support": "ERROR_CORRECTION_SUPPORT",
    "Unified memory for Host and Device": "HOST_UNIFIED_MEMORY",
    "Profiling timer resolution": "PROFILING_TIMER_RESOLUTION",
    "Available": "AVAILABLE",
    "Compiler available": "COMPILER_AVAILABLE",
    "Name": "NAME",
    "Vendor": "VENDOR",
    "Device OpenCL C version": "OPENCL_C_VERSION",
    "Profile": "PROFILE",
    "Version": "VERSION",
    "Extensions": "EXTENSIONS",
}


class _VendorId(Line):
    def _parse(self, text: str) -> Sequence[Value | None]:
        return [self.kind.parse(f"0x{text[:-1]}" if text.endswith("h") else text)]


class _Topology(Line):
    def _parse(self, text: str) -> Sequence[Value | None]:
        numbers = re.findall(r"[BDF]#(-?\d{1,3})", text)
        bus, device, function = (int(number) & 0xFF for number in numbers)  # Printed as signed.
        return [format_pci(0, bus, device, function)]


class _WorkItems(Line):
    """A line for each dimension."""

    _NEXT = r"Max\s+work\s+items\[\d\]:\s*(\d+)"

    def __init__(self) -> None:
        super().__init__("Max work items[0]:", "MAX_WORK_ITEM_SIZES", kinds.Numbers("N"))
        self.continuation = self._NEXT

    def _parse(self, text: str) -> Sequence[Value | None]:
        return [self.kind.parse(re.sub(self._NEXT, r"\1", text))]


class _Address(Row):
    """A handle in the process that printed the report, which says nothing about the device."""

    def read(self, text: str, section: Section) -> None:
        int(text, 16)


PLATFORM_ROWS = tuple(
    Line(f"Platform {word}:", name, PLATFORM_PROPERTIES[name].kind)
    for word in ("Profile", "Version", "Name", "Vendor", "Extensions")
    for name in [f"CL_PLATFORM_{word.upper()}"]
)
DEVICE_ROWS = (
    *(
        Line(f"{label}:", name, DEVICE_PROPERTIES[f"CL_DEVICE_{name}"].kind)
        for label, name in _SAME_SPELLING.items()
    ),
    Line("Driver version:", "CL_DRIVER_VERSION", kinds.TEXT),
    Line("Kernel Preferred work group size multiple:", KERNEL_MULTIPLE, kinds.SIZE),
    Line("Device endianess:", "ENDIAN_LITTLE", kinds.Boolean("Big", "Little")),
    _VendorId("Vendor ID:", "VENDOR_ID", kinds.HEX),
    _VendorId("Device ID:", "VENDOR_ID", kinds.HEX),
    _Topology("Device Topology:", "TOPOLOGY_AMD", kinds.TEXT),
    _Address("Platform ID:"),
    _WorkItems(),
    Checklist(
        "Single precision floating point capability", "SINGLE_FP_CONFIG", vocabularies.SINGLE_CONFIG
    ),
    Checklist("SVM capabilities:", "SVM_CAPABILITIES", vocabularies.SVM),
    Checklist("Execution capabilities:", "EXECUTION_CAPABILITIES", vocabularies.EXECUTION),
    Checklist("Queue properties:", "QUEUE_PROPERTIES", vocabularies.QUEUE),
    Checklist("Queue on Host properties:", "QUEUE_ON_HOST_PROPERTIES", vocabularies.QUEUE),
    Checklist("Queue on Device properties:", "QUEUE_ON_DEVICE_PROPERTIES", vocabularies.QUEUE),
)
