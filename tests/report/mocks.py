"""Mock drivers, and a machine on which they are the only ones."""

import json
import os
import shutil
import struct
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from unittest.mock import patch

from weftcl.cli import main
from weftcl.opencl import DeviceType
from weftcl.opencl.functions import FUNCTIONS
from weftcl.report.live.describe import CODES
from weftcl.report.properties import kinds
from weftcl.report.properties.table import PROPERTIES

_COMPILER = ["cc"] if shutil.which("cc") else [sys.executable, "-m", "ziglang", "cc"]

VENDOR_EXTENSIONS = """
    cl_khr_icd cl_khr_fp16 cl_khr_fp64 cl_khr_spir cl_khr_device_uuid cl_khr_pci_bus_info
    cl_khr_extended_versioning cl_khr_subgroup_named_barrier cl_khr_terminate_context
    cl_khr_external_memory cl_khr_semaphore cl_khr_external_semaphore cl_khr_command_buffer
    cl_khr_mutable_dispatch cl_ext_device_fission cl_ext_atomic_counters_64 cl_ext_cxx_for_opencl
    cl_nv_device_attribute_query cl_amd_device_attribute_query cl_amd_svm cl_amd_object_metadata
    cl_amd_offline_devices cl_amd_copy_buffer_p2p cl_intel_device_attribute_query
    cl_intel_unified_shared_memory cl_intel_command_queue_families cl_intel_required_subgroup_size
    cl_intel_planar_yuv cl_intel_simultaneous_sharing cl_intel_exec_by_local_thread
    cl_intel_advanced_motion_estimation cl_intel_device_side_avc_motion_estimation cl_arm_core_id
    cl_arm_job_slot_selection cl_arm_scheduling_controls cl_arm_controlled_kernel_termination
    cl_arm_shared_virtual_memory cl_qcom_ext_host_ptr cl_altera_device_temperature
"""


def _named_versions(*items):
    return b"".join(struct.pack("I64s", version, name.encode()) for name, version in items)


def answers(name="Mock", version="3.0", extensions="cl_khr_icd cl_khr_fp64"):
    """A value for every property: text, a number, or the bytes themselves."""
    versioned = _named_versions(*((extension, 1 << 22) for extension in extensions.split()))
    values = {key: _plain_answer(key, prop.kind) for key, prop in PROPERTIES.items()}
    for scope in ("PLATFORM", "DEVICE"):
        values |= {
            f"CL_{scope}_NAME": f"{name} {scope.lower()}",
            f"CL_{scope}_VERSION": f"OpenCL {version}  mock",
            f"CL_{scope}_EXTENSIONS": " ".join(extensions.split()),
            f"CL_{scope}_EXTENSIONS_WITH_VERSION": versioned,
            f"CL_{scope}_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR": struct.pack("2I", 0x2060, 7),
            f"CL_{scope}_SEMAPHORE_TYPES_KHR": struct.pack("I", 1),
            f"CL_{scope}_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR": struct.pack("2I", 0x2055, 0x2058),
        }
    return values | {
        "CL_PLATFORM_ICD_SUFFIX_KHR": name.upper(),
        "CL_DEVICE_TYPE": DeviceType.GPU,
        "CL_DEVICE_OPENCL_C_VERSION": "OpenCL C 1.2",
        "CL_DEVICE_OPENCL_C_ALL_VERSIONS": _named_versions(
            ("OpenCL C", 1 << 22 | 2 << 12), ("OpenCL C", 3 << 22)
        ),
        "CL_DEVICE_GLOBAL_MEM_SIZE": 6 << 30,
        "CL_DEVICE_MAX_MEM_ALLOC_SIZE": 2 << 30,
        "CL_DEVICE_GLOBAL_MEM_CACHE_TYPE": 2,
        "CL_DEVICE_LOCAL_MEM_TYPE": 1,
        "CL_DEVICE_MAX_WORK_ITEM_SIZES": struct.pack("3N", 1024, 512, 64),
        "CL_DEVICE_SUB_GROUP_SIZES_INTEL": struct.pack("2N", 8, 16),
        "CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR": b"",
        "CL_DEVICE_SPIRV_EXTENSIONS_KHR": b"",
        "CL_DEVICE_SPIRV_CAPABILITIES_KHR": struct.pack("2I", 4, 6019),
        "CL_DEVICE_SUPPORTED_REGISTER_ALLOCATIONS_ARM": struct.pack("2i", 32, 64),
        "CL_DEVICE_SCHEDULING_CONTROLS_CAPABILITIES_ARM": 0b10101,
        "CL_DEVICE_COMPUTE_UNITS_BITFIELD_ARM": 0b1110101,
        "CL_DEVICE_PARTITION_PROPERTIES": struct.pack("2n", 0x1086, 0x4052),
        "CL_DEVICE_PARTITION_TYPES_EXT": struct.pack("2Q", 0x4050, 0x4053),
        "CL_DEVICE_AFFINITY_DOMAINS_EXT": struct.pack("2Q", 2, 0x100),
        "CL_DEVICE_TOPOLOGY_AMD": struct.pack("I17x3B", 1, 0x2B, 3, 1),
        "CL_DEVICE_PCI_BUS_INFO_KHR": struct.pack("4I", 1, 0x2B, 3, 1),
        "CL_DEVICE_PCI_BUS_ID_NV": 0x2B,
        "CL_DEVICE_PCI_SLOT_ID_NV": 3 << 3 | 1,
        "CL_DEVICE_GLOBAL_FREE_MEMORY_AMD": struct.pack("2Q", 5 << 20, 3000),
        "CL_DEVICE_NUM_P2P_DEVICES_AMD": 2,
        "CL_DEVICE_P2P_DEVICES_AMD": struct.pack("2P", 0x1000, 0x2000),
        "CL_DEVICE_SIMULTANEOUS_INTEROPS_INTEL": struct.pack("5I", 0x2008, 0x200B, 0, 0x2025, 0),
        "CL_DEVICE_QUEUE_FAMILY_PROPERTIES_INTEL": b"".join(
            struct.pack("QQI64s4x", 3, 3, count, family)
            for count, family in ((4, b"ccs"), (1, b"bcs"))
        ),
    }


def _plain_answer(name, kind):
    if kind.size is None:
        return name.lower() if isinstance(kind, kinds.Text) else b""
    if isinstance(kind, kinds.Number):
        return CODES.get(name, 7) % 2000 + 2  # No two neighbours agree.
    return 1 if isinstance(kind, kinds.Boolean) else 3


def as_bytes(name, value):
    if isinstance(value, str):
        return value.encode() + b"\0"
    return (
        value if isinstance(value, bytes) else value.to_bytes(PROPERTIES[name].kind.size, "little")
    )


def compile_library(output, source, *options):
    output.parent.mkdir(exist_ok=True)
    command = [*_COMPILER, "-shared", "-fPIC", "-w", "-o", output, "-x", "c", "-", "-x", "none"]
    subprocess.run([*command, *options], input=source, text=True, check=True)
    return output


class Machine:
    """A vendors folder, and the environment that points at it."""

    def __init__(self, folder):
        self.folder = folder
        self.vendors = folder / "vendors"
        self.vendors.mkdir()
        self.environment = {**os.environ, "OCL_ICD_VENDORS": str(self.vendors)}
        self.environment.pop("OCL_ICD_FILENAMES", None)

    def add_icd(self, name, text):
        path = self.vendors / f"{name}.icd"
        path.write_bytes(os.fsencode(text))
        return path

    def build_driver(self, name="Mock", values=None, devices=1, fault="NONE", link=(), extra=""):
        """`values` replace the usual answers; None makes a query fail."""
        values = answers(name) | (values or {})
        rows = (
            f'{{{CODES[key]}, {len(data)}, "{"".join(f"{chr(92)}{byte:o}" for byte in data)}"}},'
            for key, value in values.items()
            if value is not None and key in CODES and not key.startswith("CL_ICDL")
            for data in [as_bytes(key, value)]
        )
        header = [
            *(f"#define SLOT_{function} {slot}" for slot, function in enumerate(FUNCTIONS)),
            f"#define FAULT {fault}",
            f'#define IDENTITY "{name}"',
            f"#define DEVICE_COUNT {devices}",
            f"#define DEVICE_TYPE {values['CL_DEVICE_TYPE']}",
            f"static const Answer ANSWERS[] = {{{''.join(rows)} {{0}}}};",
        ]
        folder = self.folder / name
        folder.mkdir()
        (folder / "answers.h").write_text("\n".join(header))
        source = Path(__file__).with_name("mock_driver.c").read_text() + extra
        return compile_library(folder / "libmock.so", source, f"-I{folder}", *link)

    def add_driver(self, name="Mock", **options):
        library = self.build_driver(name, **options)
        self.add_icd(name.lower(), f"{library}\n")
        return library

    def run(self, *command):
        return subprocess.run(command, env=self.environment, capture_output=True, text=True)

    def weftcl(self, *arguments):
        """In this process, which is quicker. The drivers still load in processes of their own."""
        with (
            patch.dict(os.environ, self.environment, clear=True),
            redirect_stdout(StringIO()) as out,
            redirect_stderr(StringIO()) as err,
        ):
            status = main([*map(str, arguments)])
        return subprocess.CompletedProcess(arguments, status, out.getvalue(), err.getvalue())

    def doctor(self, *arguments):
        """The exit status and the findings."""
        result = self.weftcl("doctor", "--json", *arguments)
        assert result.stdout, result.stderr
        return result.returncode, json.loads(result.stdout)["findings"]
