"""Build libweftcl.so from the C files here and the tables in `weftcl.opencl`."""

import os
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from weftcl import __version__
from weftcl.driver.api import encode
from weftcl.opencl import DeviceInfo, DeviceType, ExecutionStatus, PlatformInfo, Status
from weftcl.opencl.functions import FUNCTIONS
from weftcl.protocol.launch import STACK_BYTES

_HERE = Path(__file__).parent
_OLDEST_GLIBC = "2.28"
_C_TYPES = {
    "i": "int",
    "u": "unsigned",
    "b": "uint64_t",
    "z": "size_t",
    "p": "void *",
    "e": "int *",
    "v": "void",
}
_WRITTEN_IN_C = (
    "clGetPlatformIDs",
    "clGetPlatformInfo",
    "clGetDeviceIDs",
    "clGetDeviceInfo",
    "clGetExtensionFunctionAddress",
    "clGetExtensionFunctionAddressForPlatform",
)
_WAITS = ("clFinish", "clFlush", "clWaitForEvents")
# The symbol versions of libOpenCL.so.1, by the first function of each in the dispatch table.
_VERSIONS = {
    "clGetPlatformIDs": "1.0",
    "clSetEventCallback": "1.1",
    "clCreateSubDevices": "1.2",
    "clCreateCommandQueueWithProperties": "2.0",
    "clCloneKernel": "2.1",
    "clSetProgramReleaseCallback": "2.2",
    "clCreateBufferWithProperties": "3.0",
}
_PLATFORM = {
    PlatformInfo.PROFILE: encode.string("FULL_PROFILE"),
    PlatformInfo.VERSION: encode.string(f"OpenCL 3.0 WeftCL {__version__}"),
    PlatformInfo.NUMERIC_VERSION: encode.version((3, 0)),
    PlatformInfo.NAME: encode.string("WeftCL"),
    PlatformInfo.VENDOR: encode.string("WeftCL"),
    PlatformInfo.EXTENSIONS: encode.string("cl_khr_icd"),
    PlatformInfo.EXTENSIONS_WITH_VERSION: encode.named_versions([("cl_khr_icd", (1, 0))]),
    PlatformInfo.HOST_TIMER_RESOLUTION: struct.pack("=Q", 1),
    PlatformInfo.ICD_SUFFIX_KHR: encode.string("WEFT"),
}


def _header() -> Iterator[str]:
    yield "#pragma once"
    for group in (Status, ExecutionStatus, DeviceType, DeviceInfo):
        for value in group.members().values():
            yield f"#define {group.name_of(value)} ({value})"
    yield f"#define KERNEL_STACK_BYTES {STACK_BYTES}"
    yield f'#define WEFTCL_VERSION "{__version__}"'
    yield "typedef struct { unsigned name, bytes; const char *data; } PlatformFact;"
    yield "extern const PlatformFact platform_facts[];"


def _entry_point(name: str, result: str, parameters: str) -> str:
    declared = ", ".join(f"{_C_TYPES[kind]} a{i}" for i, kind in enumerate(parameters))
    visibility = "hidden" if name.endswith("KHR") else "default"
    head = f'__attribute__((visibility("{visibility}"))) {_C_TYPES[result]} {name}'
    head += f"({declared or 'void'})"
    if name in _WRITTEN_IN_C:
        return f"{head};"
    passed = parameters.removesuffix("e")
    words = "".join(f"(uint64_t)a{i}, " for i in range(len(passed)))
    errcode = f"a{len(passed)}" if passed != parameters else "NULL"
    is_release = name.startswith("clRelease") or name == "clSVMFree"
    traits = f"{result == 'p':d}, {is_release or name in _WAITS:d}, {is_release:d}"
    ending = "" if result == "v" else f"return ({_C_TYPES[result]})"
    return f"""{head}
{{
    static Function function = {{"{name}", {len(passed)}, {traits}, NULL}};
    uint64_t arguments[] = {{{words}0}};
    {ending}call_driver(&function, arguments, {errcode});
}}"""


def _entry_points() -> Iterator[str]:
    yield '#include "calls.h"\n#include "tables.h"'
    for name, signature in FUNCTIONS.items():
        if signature:
            yield _entry_point(name, *signature)
    yield "static int not_offered(void) { return CL_INVALID_OPERATION; }"
    slots = (name if signature else "not_offered" for name, signature in FUNCTIONS.items())
    yield f"const void *const dispatch_table[] = {{{', '.join(slots)}}};"
    yield "const PlatformFact platform_facts[] = {"
    for query, data in _PLATFORM.items():
        escaped = "".join(f"\\{byte:03o}" for byte in data)
        yield f'    {{{query}, {len(data)}, "{escaped}"}},'
    yield "    {0},\n};"


def _version_script() -> Iterator[str]:
    yield "WEFTCL { global: clIcdGetPlatformIDsKHR;"
    for name, signature in FUNCTIONS.items():
        if name in _VERSIONS:
            yield f"}};\nOPENCL_{_VERSIONS[name]} {{ global:"
        if signature and not name.endswith("KHR"):
            yield f"    {name};"
    yield "};"


def zig_cc(machine: str) -> list[str]:
    target = f"{machine}-linux-gnu.{_OLDEST_GLIBC}"
    return [sys.executable, "-m", "ziglang", "cc", "-target", target, "-O2", "-s"]


def build(out_dir: Path, compiler: Sequence[str] | None = None) -> Path:
    """Write `out_dir`/libweftcl.so, atomically. `compiler` replaces `zig cc` and its options."""
    out_dir.mkdir(parents=True, exist_ok=True)
    library = out_dir / "libweftcl.so"
    with tempfile.TemporaryDirectory(dir=out_dir) as name:
        scratch = Path(name)
        generated = {
            "tables.h": _header(),
            "entry_points.c": _entry_points(),
            "versions.map": _version_script(),
        }
        for file, lines in generated.items():
            (scratch / file).write_text("\n".join(lines) + "\n")
        command = [
            *(compiler or zig_cc(os.uname().machine)),
            *("-std=gnu11", "-D_GNU_SOURCE", "-Wall", "-Werror", "-shared", "-fPIC"),
            *("-fvisibility=hidden", "-Wl,-Bsymbolic", "-Wl,-z,nodelete"),
            f"-Wl,--version-script={scratch / 'versions.map'}",
            *(f"-I{_HERE}", f"-I{scratch}"),
            *map(str, [*sorted(_HERE.glob("*.c")), scratch / "entry_points.c"]),
            *("-ldl", "-lpthread", "-o", str(scratch / library.name)),
        ]
        subprocess.run(command, check=True)
        os.replace(scratch / library.name, library)
    return library


if __name__ == "__main__":
    print(build(_HERE.parents[1] / "_built"))
