"""What hashcat and darktable say when they will not use a device."""

from weftcl.report.doctor.messages.message import Message

MESSAGES = (
    Message(
        "library-missing",
        r"no working opencl library found|Cannot find an OpenCL ICD loader"
        r"|Can.t find OpenCL ICD loader|DLL load failed while importing _cl"
        r"|libOpenCL\.so\.1: cannot open shared object",
        "The program finds no OpenCL loader (libOpenCL.so.1). Install it, for example with the "
        "package ocl-icd-libopencl1. A Flatpak or a Snap needs one inside its sandbox.",
    ),
    Message(
        "device-refused",
        r"Device #\d+: (?P<reason>Not a native Intel OpenCL runtime|Outdated \w+ OpenCL driver"
        r"|(?:Outdated or broken|Unstable|Unsupported) .*?(?:driver|runtime)"
        r"|Intel's OpenCL runtime \(GPU only\) is currently broken|Skipping \(.*\)"
        r"|This hardware has outdated CUDA compute capability)",
        'hashcat distrusts a device\'s driver: "{reason}". Install a newer one from its vendor. '
        "--force overrides this, at the risk of wrong results.",
        severity="warning",
    ),
    Message(
        "wrong-result",
        r"(?i:kernel self-test failed)|Self test failed \(|^Testing: .*-opencl.*FAILED",
        "A kernel gave a wrong result in the program's self-test, which points to the driver's "
        "compiler. Update the driver, or use another.",
        "weftcl test",
    ),
    Message(
        "device-refused",
        r"discarding device \d+ .*' (?:due to|because|as) (?P<reason>.*?)\.?$",
        "darktable does not use a device. Its reason: {reason}.",
        "weftcl doctor --need images",
        severity="warning",
    ),
    Message(
        "device-refused",
        r"^\*+ ?(?P<reason>(?!Done|new device)[^*]*(?:image support|global memory|disabled"
        r"|blacklist|not available|CPU device)[^*]*?) ?\*+$",
        "darktable does not use a device. Its reason: {reason}.",
        "weftcl doctor --need images",
        severity="warning",
    ),
    Message(
        "device-refused",
        r"discarding CPU device",
        "darktable does not use CPU devices, because its own code is faster on them.",
        severity="note",
    ),
    Message(
        "device-refused",
        r"opencl disabled via darktable preferences|\[opencl_init\] opencl: (?:OFF|0)$"
        r"|platform '.*' with key '.*' is NOT active",
        "OpenCL, or one of its platforms, is switched off in darktable's preferences, under "
        "processing.",
        "grep -E '^(opencl=|clplatform_)' ~/.config/darktable/darktablerc",
        severity="warning",
    ),
    Message(
        "watchdog",
        r'Kernel exec timeout is not disabled|^This may cause "CL_OUT_OF_RESOURCES"',
        "The GPU also drives a display, so its driver ends kernels that run for some seconds. "
        "That matters only if a call then fails with CL_OUT_OF_RESOURCES.",
        severity="note",
    ),
    Message(
        "other-api",
        r"(?i:failed to initialize (?:the )?(?:NVIDIA|AMD).* (?:RTC|CUDA|HIP).* library)"
        r"|(?:CUDA|HIP) SDK Toolkit .*not|nvmlDeviceGet\w+\(\): Not Supported"
        r"|(?i:vulkan)|\bvk[A-Z]\w+ failed|^(?:Gtk|GLib|Gdk)-|libE?GL (?:error|warning)",
        "These messages are about other software than OpenCL.",
        severity="note",
    ),
)

OUTCOMES = (
    Message(
        "no-device",
        r"No devices found/left|no suitable devices found|FINALLY: opencl .*NOT AVAILABLE",
        "The program is left with no device that it can use.",
    ),
)
"""Said whatever the cause was, so they are reported only if no cause is known."""
