"""Write the C entry points, the dispatch table and the symbol versions from `opencl.prototypes`."""

from collections.abc import Iterator
from typing import NamedTuple

from weftcl.opencl.prototypes import DISPATCHED, EXTENSIONS, Prototype

_OFFERED = {name: each for name, each in (DISPATCHED | EXTENSIONS).items() if each}
_LOADERS_ENTRY = "clIcdGetPlatformIDsKHR"
_BY_NAME = (*EXTENSIONS, "clGetKernelSubGroupInfoKHR", "clGetPlatformInfo")
"""What clGetExtensionFunctionAddress gives. The last is there because ocl-icd asks for it so."""
_PROFILED = ("clEnqueue", "clFinish", "clWaitFor", "clBuild", "clCompile", "clLink")
_CLASSES = {
    "cl_context": "Context",
    "cl_command_queue": "Queue",
    "cl_command_buffer_khr": "CommandBuffer",
    "cl_mutable_command_khr": "MutableLaunch",
    "cl_mem": "Memory",
    "cl_program": "Program",
    "cl_kernel": "Kernel",
    "cl_event": "Event",
    "cl_sampler": "Sampler",
}
_VERSIONS = {
    "clGetPlatformIDs": "1.0",
    "clSetEventCallback": "1.1",
    "clCreateSubDevices": "1.2",
    "clCreateCommandQueueWithProperties": "2.0",
    "clCloneKernel": "2.1",
    "clSetProgramReleaseCallback": "2.2",
    "clCreateBufferWithProperties": "3.0",
    "clGetKernelSuggestedLocalWorkSize": "3.1",
}
"""The symbol versions of libOpenCL.so.1, by the first function of each in the dispatch table."""


class _Lack(NamedTuple):
    feature: str
    status: str = "CL_INVALID_OPERATION"


_NO_GL_CONTEXT = _Lack("sharing with OpenGL", "CL_INVALID_CONTEXT")
_NO_GL_OBJECT = _Lack("sharing with OpenGL", "CL_INVALID_GL_OBJECT")
_LACKING = {
    "clCreatePipe": _Lack("pipes"),
    "clGetPipeInfo": _Lack("pipes", "CL_INVALID_MEM_OBJECT"),
    "clSetDefaultDeviceCommandQueue": _Lack("queues on the device"),
    "clSetCommandQueueProperty": _Lack("changing a queue's properties"),
    "clSetProgramReleaseCallback": _Lack("program-scope destructors"),
    "clCreateFromGLBuffer": _NO_GL_CONTEXT,
    "clCreateFromGLRenderbuffer": _NO_GL_CONTEXT,
    "clCreateFromGLTexture": _NO_GL_CONTEXT,
    "clCreateFromGLTexture2D": _NO_GL_CONTEXT,
    "clCreateFromGLTexture3D": _NO_GL_CONTEXT,
    "clEnqueueAcquireGLObjects": _NO_GL_CONTEXT,
    "clEnqueueReleaseGLObjects": _NO_GL_CONTEXT,
    "clGetGLObjectInfo": _NO_GL_OBJECT,
    "clGetGLTextureInfo": _NO_GL_OBJECT,
}
"""Optional features. Each function checks its first handle, and fails as the specification says."""


def header() -> Iterator[str]:
    """The functions that the files of `api/` define."""
    yield '#pragma once\n#include "support/cl_types.h"\nnamespace weftcl::api {'
    for name, prototype in _OFFERED.items():
        yield f"{_result(prototype)} {name}({', '.join(_parameters(prototype))});"
    yield "}"


def source() -> Iterator[str]:
    for included in ("api/entry", "core/kernel", "core/queue"):
        yield f'#include "{included}.h"'
    yield "namespace weftcl::api {"
    for name, lack in _LACKING.items():
        first, *others = _parameters(_OFFERED[name])
        yield f"{_result(_OFFERED[name])} {name}({', '.join([f'{first} handle', *others])}) {{"
        yield f"    find<{_CLASSES[first]}>(handle);"
        yield f'    fail({lack.status}, "WeftCL does not offer {lack.feature}");\n}}'
    yield "}\nusing namespace weftcl;"
    for name, prototype in _OFFERED.items():
        yield from _entry_point(name, prototype)
    yield "static cl_int not_offered() { return CL_INVALID_OPERATION; }"
    yield "const void* const weftcl::dispatch_table[] = {"
    yield from (f"    (void*)::{name if it else 'not_offered'}," for name, it in DISPATCHED.items())
    yield "};\nconst api::NamedFunction api::extension_functions[] = {"
    yield from (f'    {{"{name}", (void*)::{name}}},' for name in _BY_NAME)
    yield "    {},\n};"


def version_script() -> Iterator[str]:
    yield f"WEFTCL {{ global: {_LOADERS_ENTRY}; local: *;"
    for name in DISPATCHED:
        if name in _VERSIONS:
            yield f"}};\nOPENCL_{_VERSIONS[name]} {{ global:"
        if name in _OFFERED and not name.endswith("KHR"):
            yield f"    {name};"
    yield "};"


def _result(prototype: Prototype) -> str:
    return "void" if prototype.result == "cl_int" else prototype.result


def _parameters(prototype: Prototype) -> tuple[str, ...]:
    return prototype.parameters[:-1] if prototype.has_errcode else prototype.parameters


def _entry_point(name: str, prototype: Prototype) -> Iterator[str]:
    declared = ", ".join(f"{c_type} a{n}" for n, c_type in enumerate(prototype.parameters))
    count = len(_parameters(prototype))
    first = "a0" if count and prototype.parameters[0] in _CLASSES else "nullptr"
    body = f"[&] {{ return api::{name}({', '.join(f'a{n}' for n in range(count))}); }}"
    yield f'extern "C" [[gnu::visibility("default")]] {prototype.result} {name}({declared}) {{'
    yield "    Uncancellable uncancellable;"
    if name == _LOADERS_ENTRY:
        yield "    api::loader_address = __builtin_return_address(0);"
    if name.startswith(_PROFILED):
        yield f'    api::ProfiledCall profiled("{name}");'
    if _result(prototype) == "void":
        ending = "return " if prototype.result == "cl_int" else ""
        yield f'    {ending}api::for_status("{name}", {first}, {body});\n}}'
    else:
        errcode = f"a{count}" if prototype.has_errcode else "nullptr"
        yield f'    return api::for_result("{name}", {first}, {errcode}, {body});\n}}'
