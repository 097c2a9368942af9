"""Applications' output, drivers' messages, and pastes with several runs. All are made up."""

import json

import pytest

from weftcl import report

MIB = 2**20

HASHCAT_INFO = """hashcat (v6.2.6) starting in backend information mode

CUDA Info:
==========

CUDA.Version.: 12.4

Backend Device ID #1 (Alias: #2)
  Name...........: Shuttle 9
  Processor(s)...: 40

OpenCL Info:
============

OpenCL Platform ID #1
  Vendor..: Loom Silicon
  Name....: Loom
  Version.: OpenCL 3.0

  Backend Device ID #2 (Alias: #1)
    Type...........: GPU
    Vendor.ID......: 32
    Vendor.........: Loom Silicon
    Name...........: Shuttle 9
    Processor(s)...: 40
    Memory.Total...: 4096 MB (limited to 1024 MB allocatable in one block)
    Driver.Version.: 7.1
"""
HASHCAT_OLD_INFO = """Platform ID #1
  Vendor  : Loom Silicon
  Name    : Loom

  Device ID #1
    Type           : GPU
    Name           : Shuttle 9
    Processor(s)   : 40
    Memory         : 1024/4096 MB allocatable
"""
HASHCAT_RUN = """hashcat (v6.2.6) starting

CUDA API (CUDA 12.4)
====================
* Device #1: Other, 100/200 MB, 2MCU

OpenCL API (OpenCL 3.0 (Build 1)) - Platform #1 [Loom Silicon]
==============================================================
* Device #2: Shuttle 9, 4000/4096 MB (1024 MB allocatable), 40MCU
"""
JOHN = """$ john --list=opencl-devices
Platform #0 name: Loom, version: OpenCL 3.0
    Device #0 (1) name:     Shuttle 9
    Device vendor:          Loom Silicon
    Device type:            GPU (LE)
    Driver version:         7.1 [recommended]
    Global Memory:          4 GB
    Global Memory Cache:    16 KB
    Max memory alloc. size: 1024 MiB
    Parallel compute cores: 40
"""
DARKTABLE = """0,03 [dt_dlopencl_init] could not find default opencl runtime library 'libOpenCL'
[opencl_init] found 1 platform
[opencl_init] found 1 device

[dt_opencl_device_init]
   DEVICE:                   0: 'Shuttle 9'
   PLATFORM, VENDOR & ID:    Loom, Loom Silicon, Inc., ID=7
   DEVICE_TYPE:              GPU, dedicated mem
   GLOBAL MEM SIZE:          4096 MB
   MAX MEM ALLOC:            1024 MB
[opencl_init] FINALLY: opencl is AVAILABLE and ENABLED.
"""
DARKTABLE_OLD = """0.04 [opencl_init] found 1 platform
0.05 [opencl_init] device 0 `Shuttle 9' supports image sizes of 8192 x 8192
0.05 [opencl_init] device 0 `Shuttle 9' allows GPU memory allocations of up to 1024MB
[opencl_init] device 0: Shuttle 9
     GLOBAL_MEM_SIZE:          4096MB
"""
PYOPENCL = """>>> cl.get_platforms()
[<pyopencl.Platform 'Loom' at 0x10>]
>>> cl.get_platforms()[0].get_devices()
[<pyopencl.Device 'Shuttle 9' on 'Loom' at 0x20>]
>>> ctx
<pyopencl.Context at 0x30 on <pyopencl.Device 'Shuttle 9' on 'Loom' at 0x20>>
"""
SYCL = "[opencl:gpu][opencl:0] Loom, Shuttle 9 OpenCL 3.0 NEO  [7.1]\n"
SYCL_OLD = "[opencl:gpu:0] Loom, Shuttle 9 3.0 [7.1]\n[cuda:gpu:0] CUDA, B 0.0 [1]\n"
LISTS = [
    (HASHCAT_INFO, "hashcat", {"type": "GPU", "compute_units": 40, "global_mem_bytes": 4096 * MIB}),
    (HASHCAT_OLD_INFO, "hashcat", {"type": "GPU", "global_mem_bytes": 4096 * MIB}),
    (HASHCAT_RUN, "hashcat", {"type": None, "compute_units": 40, "global_mem_bytes": 4096 * MIB}),
    (JOHN, "John the Ripper", {"type": "GPU", "compute_units": 40, "global_mem_bytes": 4096 * MIB}),
    (DARKTABLE, "darktable", {"type": "GPU", "global_mem_bytes": 4096 * MIB}),
    (DARKTABLE_OLD, "darktable", {"global_mem_bytes": 4096 * MIB}),
    (PYOPENCL, "pyopencl", {}),
    (SYCL, "sycl-ls", {"type": "GPU", "version": (3, 0)}),
    (SYCL.replace("[opencl:0]", ""), "sycl-ls", {"type": "GPU", "version": (3, 0)}),
    (SYCL_OLD, "sycl-ls", {"type": "GPU", "version": (3, 0)}),
]

NONE = "$ clinfo\nNumber of platforms 0\n"
LISTING = "$ clinfo -l\nPlatform #0: Loom\n `-- Device #0: Shuttle 9\n"
ROCMINFO = """ROCk module is loaded
*******
Agent 1
*******
  Name:                    gfx1100
  Marketing Name:          Radeon
  Device Type:             GPU
  Profile:                 BASE_PROFILE
*** Done ***
"""
NVIDIA_SMI = "|   0  NVIDIA GeForce RTX 9090    Off | 00000000:01:00.0  On |     N/A |\n"


def problems(text):
    return {found.id: found for found in report.diagnose(text) if found.severity != "note"}


@pytest.mark.parametrize(("text", "tool", "facts"), LISTS)
@pytest.mark.parametrize("prefix", ["", "> "])
def test_an_applications_list_is_a_healthy_report(text, tool, facts, prefix):
    text = "".join(f"{prefix}{line}\r\n" for line in text.splitlines())
    parsed = report.parse(text)
    (device,) = parsed.devices
    assert (parsed.tool, parsed.platform_count, device.name) == (tool, 1, "Shuttle 9")
    assert {key: getattr(device, key) for key in facts} == facts
    assert report.diagnose(text) == []
    document = report.to_json(parsed)
    assert report.to_json(report.parse(json.dumps(document))) == document


@pytest.mark.parametrize(
    ("text", "expected", "words"),
    [
        ("clGetPlatformIDs(): CL_PLATFORM_NOT_FOUND_KHR", "no-platform", "loader"),
        ("pyopencl.LogicError: clGetPlatformIDs failed: platform not found khr", "no-platform", ""),
        ("Error: No OpenCL-capable platforms were detected", "no-platform", ""),
        (
            "[opencl_init] could not get platforms: -1001\n"
            "[opencl_init] FINALLY: opencl is NOT AVAILABLE on this system.",
            "no-platform",
            "",
        ),
        ("clGetDeviceIDs(): CL_DEVICE_NOT_FOUND\nNo devices found/left.", "empty-platform", ""),
        ("Error: No OpenCL-capable devices were detected", "empty-platform", ""),
        (
            "terminate called after throwing an instance of 'sycl::runtime_error'\n"
            "what(): No device of requested type available.\nAborted (core dumped)",
            "empty-platform",
            "",
        ),
        (f"clCreateContext(): CL_OUT_OF_HOST_MEMORY\n{HASHCAT_OLD_INFO}", "no-context", "context"),
        ("Error creating context for device 0 (0:0): CL_DEVICE_NOT_AVAILABLE", "no-context", ""),
        ("pyopencl._cl.RuntimeError: Context failed: OUT_OF_RESOURCES", "no-context", ""),
        (f"{DARKTABLE}[opencl_init] could not create context for device 0: -6", "no-context", ""),
        (
            f"{LISTING}clCreateContext(NULL, ...) [default] <check:9: it : error -6>",
            "no-context",
            "",
        ),
        (f"{HASHCAT_RUN}clBuildProgram(): CL_BUILD_PROGRAM_FAILURE", "cannot-compile", ""),
        (f"{JOHN}OpenCL CL_INVALID_DEVICE (-33) error in a.c:4", "call-fails", "CL_INVALID_DEVICE"),
        ("LogicError: create_buffer failed: INVALID_BUFFER_SIZE", "out-of-memory", ""),
        (
            f"{DARKTABLE}*** insufficient global memory (256MB) ***",
            "device-refused",
            "global memory",
        ),
        (
            "[opencl_init] discarding device 0 `Shuttle' due to missing image support.",
            "device-refused",
            "image support",
        ),
        ("[opencl_init] no suitable devices found.", "no-device", ""),
        ("Failed to initialize NVML: Driver/library version mismatch", "kernel-module", "Restart"),
        ("HSA Error: Incompatible kernel and userspace, Navi disabled.", "kernel-module", "Navi"),
        ("ROCk module is NOT loaded, possibly no GPU devices", "kernel-module", "amdgpu"),
        (f"cl_get_gt_device(): error, unknown device: 9a49\n{LISTING}", "unsupported-gpu", "9a49"),
        ("Unable to open /dev/kfd read-write: Cannot allocate memory", "driver-fails", ""),
        ("Unable to open /dev/kfd read-write: Permission denied", "permissions", ""),
        ("No platforms found - run with '--verbose' to get more details.", "no-platform", ""),
        ("what():  clGetPlatformIDs", "no-platform", ""),
        ("pyopencl._cl.RuntimeError: no devices found", "empty-platform", ""),
        (
            "libOpenCL.so.1: cannot open shared object file: No such file",
            "library-missing",
            "ocl-icd",
        ),
        (f"WARNING: Failed to load libloom.so.2\n{LISTING}", "library-missing", ""),
        ("nvidia: version magic '6.1 SMP' should be '6.2 SMP'", "kernel-module", "nvidia"),
        ('open("/dev/nvidia-uvm", O_RDWR) = -1 EIO (Input/output error)', "kernel-module", "uvm"),
        ("DRM version is 2.5 but this driver is only compatible with 3", "kernel-module", "radeon"),
        ("kfd kfd: amdgpu: TONGA  not supported in kfd", "unsupported-gpu", "TONGA"),
        (f"cuInit(): no CUDA-capable device is detected\n{HASHCAT_OLD_INFO}", "gpu-missing", ""),
        (">>> cl.get_platforms()[0].get_devices()\n[]", "empty-platform", ""),
        ("FATAL: Unknown device: deviceId: 7d55", "unsupported-gpu", "7d55"),
        ("ERROR: The DDK is not compatible with this Mali GPU device", "unsupported-gpu", "Mali"),
        ("cannot open file '/clc/gfx90c-amdgcn-mesa-mesa3d.bc'", "cannot-compile", "gfx90c"),
        (f"{LISTING}error: unknown target CPU 'generic'", "cannot-compile", "PoCL"),
        ("a.cl:3: error: use of type 'double' requires cl_khr_fp64", "cannot-compile", "double"),
        ("[opencl_blur] couldn't enqueue kernel! -4", "out-of-memory", ""),
        (
            ROCMINFO.replace("gfx1100", "Ryzen").replace("GPU", "CPU"),
            "driver-fails",
            "only the CPU",
        ),
        (f"{LISTING}libloom: firmware is incompatible", "unexplained", "firmware"),
        (f"{LISTING}loomd: ERROR the warp is tangled", "unexplained", "the warp is tangled"),
        (f"Failed to thread the needle\n{LISTING}", "unexplained", "needle"),
        (f"{LISTING}{NVIDIA_SMI}", "gpu-missing", "RTX 9090"),
        (f"{SYCL}[level_zero:gpu][level_zero:0] Zero, Arc 12.55 [1.3]", "gpu-missing", "Arc"),
    ],
)
def test_one_cause_gives_one_problem(text, expected, words):
    found = problems(text)
    assert list(found) == [expected]
    assert words in found[expected].verdict


@pytest.mark.parametrize(
    "text",
    [
        f"I get an error in my program, and it failed again today.\n{LISTING}",
        f"clGetDeviceIDs(): CL_DEVICE_NOT_FOUND\n{HASHCAT_OLD_INFO}",
        f"{HASHCAT_RUN}* Device #2: WARNING! Kernel exec timeout is not disabled.\n"
        '  This may cause "CL_OUT_OF_RESOURCES" or related errors.',
        f"{DARKTABLE}[opencl_load_program] could not load cached binary program, trying to compile",
        f"{LISTING}vkCreateInstance failed with ERROR_INCOMPATIBLE_DRIVER",
        "OpenCL Platform #1: Loom\n* Device #1: Shuttle, 1/2 MB allocatable, 4MCU\n"
        "OpenCL Platform #2: Mesa, skipped or no OpenCL compatible devices found.\n",
        LISTING.replace("Shuttle", "NVIDIA GeForce RTX") + NVIDIA_SMI,
        LISTING.replace("Shuttle 9", "gfx1100") + ROCMINFO,
        f"{SYCL}accelerator_selector()  : No device of requested type available.",
        ROCMINFO.replace("is loaded", "is NOT loaded, possibly no GPU devices"),
        f'{LISTING}open("/lib/tls/libc.so", O_RDONLY) = -1 ENOENT\nEdit: my card is unsupported.',
        "INFO: Output filtered by ONEAPI_DEVICE_SELECTOR\n[level_zero:gpu] Zero, Arc 12.55 [1.3]",
    ],
)
def test_healthy_twins(text):
    assert problems(text) == {}


def test_a_cause_is_named_beside_its_symptom():
    text = f"{NONE}Unable to open /dev/kfd read-write: Bad address"
    assert list(problems(text)) == ["driver-fails", "no-platform"]


def test_the_errors_of_other_software_are_no_report():
    with pytest.raises(report.ReportError):
        report.diagnose("make: *** [all] Error 2\n")


@pytest.mark.parametrize("text", [NONE + ROCMINFO, ROCMINFO + NONE])
def test_rocminfo_is_evidence_and_lists_no_opencl_device(text):
    assert report.parse(text).devices == []
    assert list(problems(text)) == ["no-platform", "gpu-missing"]


def test_a_failing_run_is_told_from_a_working_one():
    found = {each.id: each for each in report.diagnose(f"{NONE}After a restart:\n{LISTING}")}
    assert found["no-platform"].verdict.startswith("Run 1: ")
    assert "Run 2 found a device, and run 1 did not" in found["several-runs"].verdict
    assert found["several-runs"].evidence == (
        "run 1: clinfo finds no platform (after: $ clinfo)",
        "run 2: clinfo finds Shuttle 9 (after: After a restart: / $ clinfo -l)",
    )


def test_an_application_that_fails_beside_a_working_clinfo():
    text = f"{LISTING}pyopencl._cl.LogicError: clGetPlatformIDs failed: PLATFORM_NOT_FOUND_KHR"
    found = {each.id: each for each in report.diagnose(text)}
    assert found["no-platform"].verdict.startswith("Run 2: ")
    assert "conda" in found["several-runs"].verdict


def test_working_runs_are_compared(command):
    text = HASHCAT_INFO + HASHCAT_INFO.replace("7.1", "7.2")
    (found,) = report.diagnose(text)
    assert "CL_DRIVER_VERSION of Shuttle 9: 7.1, then 7.2" in found.evidence
    assert "7.2" in command("diff", text.encode(), "--run", 1, "--run", 2)[1]
    assert "holds 2 runs" in command("parse", text.encode())[2]
    assert "7.1" in command("parse", text.encode(), "--run", 1)[1]
    assert command("parse", text.encode(), "--run", 3)[0] == 2
