"""OpenCL's error codes, as any program prints them: by name, or as a number beside the call."""

from weftcl.report.doctor.messages.message import Message
from weftcl.report.doctor.report_checks import NO_CONTEXT
from weftcl.report.doctor.runs import NO_PLATFORM, NO_PLATFORM_LINES

_CHECK = "weftcl run --as-gpu --check -- PROGRAM"
_CONTEXT = r"(?i:clCreateContext\w*|\bContext failed|creat\w+ (?:an? )?(?:OpenCL )?context)"
_QUEUE = r"(?i:clCreateCommandQueue\w*|CommandQueue failed|creat\w+ command queue)"
_FAILS = r".{0,80}?(?:(?<![\w.])-[2-6]\b|(?i:out.of.(?:host.memory|resources)|not.available))"

MESSAGES = (
    Message("no-platform", NO_PLATFORM_LINES, NO_PLATFORM),
    Message(
        "no-context",
        rf"(?:{_CONTEXT}|{_QUEUE}){_FAILS}|(?i:could not|failed to|error|cannot) {_CONTEXT}"
        rf"|{_CONTEXT}.{{0,20}}(?:INVALID_DEVICE\b|UNKNOWN_ERROR|-9999)",
        NO_CONTEXT,
    ),
    Message(
        "empty-platform",
        r"^(?!\w+_selector\().*No device of requested type|Error: .*(?i:device.not.found)",
        "The program stops, because no platform gives it a device of the type that it asks for. "
        "The driver for that device is missing, found no hardware, or may not open it.",
        beside_devices="warning",
    ),
    Message(
        "empty-platform",
        r"(?i:device.not.found)|clGetDeviceIDs\b.{0,20}(?<![\w.])-1\b|could not get device id"
        r"|No OpenCL(?:-capable)? devices|\] no devices found for|Error: no devices found$",
        "A platform has no device of the type that the program asks for. Its driver found no "
        "hardware that it serves, or may not open it. This is harmless if another platform has "
        "the device that you want.",
        beside_devices="note",
    ),
    Message(
        "cannot-compile",
        r"error: .*(?:requires cl_khr_fp64|double.* (?:is not supported|requires))",
        "A kernel uses double precision, which this device lacks or the kernel has not enabled. "
        "The next command shows which devices have it.",
        "weftcl doctor --need fp64",
    ),
    Message(
        "cannot-compile",
        r"(?i:(?:build|compile|link).program.failure|compiler.not.available)"
        r"|cl(?:Build|Compile|Link)Program\b.{0,20}(?:failed|-1[157]\b)|Kernel \S+ build fail"
        r"|(?:could not|failed to) (?:build|compile) program",
        "A kernel failed to build. The log's first error says whether the fault is in its "
        "source or in the driver; the next command builds a kernel that is known to be good.",
    ),
    Message(
        "out-of-memory",
        r"(?P<code>MEM_OBJECT_ALLOCATION_FAILURE|OUT_OF_HOST_MEMORY|INVALID_BUFFER_SIZE)"
        r"|Not enough allocatable device memory|\[opencl_\w+\] could.{,60} -4$",
        "The program asks for more memory than the device, or the host, gives it. One buffer may "
        "be no larger than the device's largest allocation.",
        "weftcl info --summary",
    ),
    Message(
        "call-fails",
        r"OUT_OF_RESOURCES",
        "A call fails with CL_OUT_OF_RESOURCES. On GPUs that often means that a kernel went out of "
        "bounds or ran too long, and otherwise that memory or registers ran out.",
        _CHECK,
    ),
    Message(
        "call-fails",
        r"(?:\bCL_|failed: )(?P<code>INVALID_[A-Z_]+|MISALIGNED_\w+|MAP_FAILURE|IMAGE_FORMAT_\w+)",
        "A call fails with CL_{code}: the driver refuses one of its arguments. "
        "WeftCL says which, and why, in a sentence.",
        _CHECK,
    ),
)
