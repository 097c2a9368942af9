"""What drivers, kernel modules and vendors' tools print, and what it means."""

from weftcl.report.doctor.messages.message import Message

_KERNEL_LOG = "sudo dmesg | grep -iE 'amdgpu|kfd|nvrm|i915|xe '"

MESSAGES = (
    Message(
        "kernel-module",
        r"Incompatible kernel and userspace,? ?(?P<gpu>.*?) disabled",
        "The amdgpu kernel module is too old for this ROCm, which therefore leaves out the GPU "
        "{gpu}. Install the amdgpu-dkms of the same ROCm release or a newer Linux, and restart.",
        "uname -r; dkms status",
    ),
    Message(
        "kernel-module",
        r"ROCk module is NOT (?:loaded|live)|Unable to open /dev/kfd.*No such file"
        r"|amdgpu not found in modules|Module amdgpu not found",
        "The amdgpu kernel module is not loaded, so /dev/kfd is missing and ROCm sees no GPU. "
        "It may not have been built for this kernel. A container needs --device /dev/kfd.",
        "sudo modprobe amdgpu; dkms status",
    ),
    Message(
        "kernel-module",
        r"Driver/library version mismatch|NVRM: API mismatch|SYSTEM_DRIVER_MISMATCH"
        r"|forward compatibility was attempted|COMPAT_NOT_SUPPORTED_ON_DEVICE",
        "NVIDIA's kernel module and its libraries are of different versions, a mismatch that "
        "usually follows an update. Restart. In a container, remove the image's own NVIDIA "
        "libraries.",
        "cat /proc/driver/nvidia/version; ldconfig -p | grep libnvidia-opencl",
    ),
    Message(
        "kernel-module",
        r"couldn.t communicate with the NVIDIA driver|NVML: Driver Not Loaded"
        r"|Module nvidia\S* not found|could not insert .nvidia|(?i:failed to load nvidia.kernel)",
        "NVIDIA's kernel module is not loaded. It may not have been built for this kernel, or "
        "Secure Boot may refuse it.",
        "sudo modprobe nvidia; dkms status; mokutil --sb-state",
    ),
    Message(
        "kernel-module",
        r"(?P<module>\w+): (?:version magic .* should be|disagrees about version|Unknown symbol)",
        "The kernel module {module} was built for another version of Linux, which refuses to load "
        "it. Build it again for the running kernel, and restart.",
        "uname -r; dkms status",
    ),
    Message(
        "kernel-module",
        r"DRM version is \S+ but this driver is only compatible",
        "The GPU is run by the kernel module radeon, and this OpenCL driver needs amdgpu. "
        "Switch the GPU to amdgpu if that supports it, or use Mesa's OpenCL.",
        "lspci -k | grep -iEA3 'vga|display'",
        beside_devices="warning",
    ),
    Message(
        "kernel-module",
        r"(?:cuInit|cudaGetDeviceCount).*(?i:unknown.error|\b999\b)"
        r"|/dev/nvidia-uvm.* = -1 E(?!ACC)",
        "NVIDIA's driver does not start. That is common after a suspend, or when the kernel "
        "module nvidia_uvm is not loaded.",
        "sudo modprobe -r nvidia_uvm; sudo modprobe nvidia_uvm",
    ),
    Message(
        "unsupported-gpu",
        r"cl_get_gt_device\(\): error, unknown device: (?P<gpu>\w+)",
        "The Beignet driver does not know the GPU with the PCI id {gpu}. Beignet is no longer "
        "developed: remove it, and for Intel GPUs since Broadwell install Intel's compute runtime "
        "(intel-opencl-icd).",
        "lspci -nn | grep -iE 'vga|display'",
        beside_devices="warning",
    ),
    Message(
        "unsupported-gpu",
        r"beignet-opencl-icd: no supported GPU found|Device open failed, aborting"
        r"|Beignet: self-test failed|Beignet: disabling non-working device",
        "The Beignet driver finds no GPU that it supports. Remove it, and for Intel GPUs since "
        "Broadwell install Intel's compute runtime (intel-opencl-icd).",
        "lspci -nn | grep -iE 'vga|display'",
        beside_devices="warning",
    ),
    Message(
        "unsupported-gpu",
        r"(?:kfd|amdgpu).*(?:skipped device|PCI rejects atomics)",
        "The amdgpu kernel driver skips this GPU for ROCm, because its slot or the processor "
        "lacks PCIe atomics. Try a slot that is wired to the processor, or Mesa's Rusticl.",
        _KERNEL_LOG,
    ),
    Message(
        "unsupported-gpu",
        r"(?P<line>kfd not supported on this ASIC|(?i:unsupported (?:gpu|hsa device|asic)\b.*)"
        r"|(?i:unknown (?:amd ?gpu|gpu|device:? ?(?:device)?id|pci id|chip)\b.*)"
        r"|NO_BINARY_FOR_GPU|NoBinaryForGpu"
        r"|Driver does not support the \w+ PCI ID|'gfx\w+' is not a recognized processor"
        r"|\w+ not supported in kfd"
        r"|not compatible with this \w* ?GPU\b|(?i:unsupported|unknown) (?:device|platform):? 0x\w+"
        r"|NVRM: .*(?:is not supported by|supported through the NVIDIA \S+ Legacy))",
        'The driver does not know or does not support this GPU: "{line}". A new GPU needs a newer '
        "driver, and an old one an older driver or Mesa's Rusticl.",
        "lspci -nn | grep -iE 'vga|display|3d'",
        beside_devices="warning",
    ),
    Message(
        "cannot-compile",
        r"cannot open file '\S*?(?P<gpu>\w+)-(?:amdgcn|r600)\S*\.bc'",
        "Mesa's Clover builds no kernel for this GPU, because libclc has no library for {gpu}. "
        "Update libclc, or use another driver, such as Mesa's Rusticl.",
        "ls /usr/lib/clc /usr/share/clc",
    ),
    Message(
        "cannot-compile",
        r"error: unknown target CPU '(?P<cpu>[\w-]+)'",
        "The driver's LLVM does not know this processor, and fails on the name '{cpu}'. That "
        "happens with a PoCL that is older than the processor: update it.",
        "weftcl test",
    ),
    Message(
        "driver-fails",
        r"Unable to open /dev/kfd(?!.*(?:Permission denied|No such file))|hsa api call failure"
        r"|HSA_STATUS_ERROR\w*|hsa_init failed",
        "ROCm's runtime (HSA) does not start. Usually the amdgpu kernel driver has not accepted "
        "the GPU, because it is unsupported or the module does not match; the kernel's log says.",
        _KERNEL_LOG,
    ),
    Message(
        "driver-fails",
        r"^No devices were found$|Unable to determine the device handle for GPU|fallen off the bus"
        r"|RmInitAdapter failed|Failed to initialize NVML: (?!Driver|Insufficient)",
        "NVIDIA's kernel driver cannot reach the GPU, so OpenCL cannot either. The kernel's log "
        "says why. A container may have lost its access, and then needs a restart.",
        _KERNEL_LOG,
    ),
    Message(
        "gpu-missing",
        r"cuInit\b.*(?:no CUDA-capable device|NO_DEVICE)",
        "NVIDIA's libraries are installed, but find no GPU. If the machine has one, its kernel "
        "module is not loaded or CUDA_VISIBLE_DEVICES hides it; if not, remove those libraries.",
        "nvidia-smi",
        severity="warning",
    ),
    Message(
        "driver-fails",
        r"(?P<line>amdgpu_device_initialize\b.*failed|DRM_IOCTL_I915\w* failed.*|get chip id failed"
        r"|Abort was called at \d+ line|Failed creating base context|Kernel module may not have)",
        'The driver cannot work with the kernel module below it: "{line}". Their versions may not '
        "match, or it may be the driver for another GPU.",
        _KERNEL_LOG,
        beside_devices="warning",
    ),
    Message(
        "driver-fails",
        r"Memory access fault by GPU|GPU HANG|ring \S+ timeout|NVRM: Xid",
        "The GPU faulted or hung in a kernel. Most often the kernel reads or writes out of bounds; "
        "the next command finds where.",
        "weftcl run --as-gpu --check -- PROGRAM",
    ),
)
