"""Optional features that WeftCL lacks, each answering as the specification says."""

from collections.abc import Callable
from typing import Any

from weftcl.driver.api import checks
from weftcl.driver.api.programs import read_devices
from weftcl.driver.core.context import CONTEXTS
from weftcl.driver.core.memory import MEMORIES
from weftcl.driver.core.objects import Table
from weftcl.driver.core.program import PROGRAMS
from weftcl.driver.core.queue import QUEUES
from weftcl.driver.errors import CLError
from weftcl.opencl import Status


def _lacking(
    feature: str, table: Table[Any], status: int = Status.INVALID_OPERATION
) -> Callable[..., None]:
    def refuse(handle: int, *arguments: int) -> None:
        table[handle]
        raise CLError(status, f"WeftCL does not offer {feature}")

    return refuse


clCreatePipe = _lacking("pipes", CONTEXTS)
clGetPipeInfo = _lacking("pipes", MEMORIES, Status.INVALID_MEM_OBJECT)
clSetDefaultDeviceCommandQueue = _lacking("queues on the device", CONTEXTS)
clSetCommandQueueProperty = _lacking("changing a queue's properties", QUEUES)
clCreateProgramWithIL = _lacking("SPIR-V", CONTEXTS)
clSetProgramSpecializationConstant = _lacking("SPIR-V", PROGRAMS)
clSetProgramReleaseCallback = _lacking("program-scope destructors", PROGRAMS)

_GL = "sharing with OpenGL"
clCreateFromGLBuffer = clCreateFromGLRenderbuffer = _lacking(_GL, CONTEXTS, Status.INVALID_CONTEXT)
clCreateFromGLTexture = clCreateFromGLTexture2D = clCreateFromGLTexture3D = clCreateFromGLBuffer
clGetGLObjectInfo = clGetGLTextureInfo = _lacking(_GL, MEMORIES, Status.INVALID_GL_OBJECT)
clEnqueueAcquireGLObjects = _lacking(_GL, QUEUES, Status.INVALID_CONTEXT)
clEnqueueReleaseGLObjects = clEnqueueAcquireGLObjects


def clCreateProgramWithBuiltInKernels(handle: int, count: int, devices: int, names: int) -> None:
    read_devices(CONTEXTS[handle], count, devices)
    checks.require(names, "kernel_names")
    raise CLError(Status.INVALID_VALUE, "no device has built-in kernels")
