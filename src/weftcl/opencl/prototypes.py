"""The C prototype of each OpenCL function. `driver/support/cl_types.h` has the types."""

from typing import NamedTuple


class Prototype(NamedTuple):
    result: str
    parameters: tuple[str, ...]

    @property
    def has_errcode(self) -> bool:
        """Whether the last parameter is `errcode_ret`."""
        return self.result != "cl_int" and self.parameters[-1:] == ("cl_int*",)


def _parse(text: str) -> dict[str, Prototype | None]:
    table: dict[str, Prototype | None] = {}
    for declaration in text.split(";")[:-1]:
        head, _, rest = declaration.partition("(")
        *result, name = head.split()
        parameters = filter(None, map(str.strip, rest.removesuffix(")").split(",")))
        table[name] = Prototype(result[0], tuple(parameters)) if result else None
    return table


DISPATCHED = _parse("""
cl_int clGetPlatformIDs(cl_uint, cl_platform_id*, cl_uint*);
cl_int clGetPlatformInfo(cl_platform_id, cl_uint, size_t, void*, size_t*);
cl_int clGetDeviceIDs(cl_platform_id, cl_device_type, cl_uint, cl_device_id*, cl_uint*);
cl_int clGetDeviceInfo(cl_device_id, cl_uint, size_t, void*, size_t*);
cl_context clCreateContext(const cl_properties*, cl_uint, const cl_device_id*, ContextNotify, void*,
    cl_int*);
cl_context clCreateContextFromType(const cl_properties*, cl_device_type, ContextNotify, void*,
    cl_int*);
cl_int clRetainContext(cl_context);
cl_int clReleaseContext(cl_context);
cl_int clGetContextInfo(cl_context, cl_uint, size_t, void*, size_t*);
cl_command_queue clCreateCommandQueue(cl_context, cl_device_id, cl_bitfield, cl_int*);
cl_int clRetainCommandQueue(cl_command_queue);
cl_int clReleaseCommandQueue(cl_command_queue);
cl_int clGetCommandQueueInfo(cl_command_queue, cl_uint, size_t, void*, size_t*);
cl_int clSetCommandQueueProperty(cl_command_queue, cl_bitfield, cl_bool, cl_bitfield*);
cl_mem clCreateBuffer(cl_context, cl_mem_flags, size_t, void*, cl_int*);
cl_mem clCreateImage2D(cl_context, cl_mem_flags, const cl_image_format*, size_t, size_t, size_t,
    void*, cl_int*);
cl_mem clCreateImage3D(cl_context, cl_mem_flags, const cl_image_format*, size_t, size_t, size_t,
    size_t, size_t, void*, cl_int*);
cl_int clRetainMemObject(cl_mem);
cl_int clReleaseMemObject(cl_mem);
cl_int clGetSupportedImageFormats(cl_context, cl_mem_flags, cl_uint, cl_uint, cl_image_format*,
    cl_uint*);
cl_int clGetMemObjectInfo(cl_mem, cl_uint, size_t, void*, size_t*);
cl_int clGetImageInfo(cl_mem, cl_uint, size_t, void*, size_t*);
cl_sampler clCreateSampler(cl_context, cl_bool, cl_uint, cl_uint, cl_int*);
cl_int clRetainSampler(cl_sampler);
cl_int clReleaseSampler(cl_sampler);
cl_int clGetSamplerInfo(cl_sampler, cl_uint, size_t, void*, size_t*);
cl_program clCreateProgramWithSource(cl_context, cl_uint, const char**, const size_t*, cl_int*);
cl_program clCreateProgramWithBinary(cl_context, cl_uint, const cl_device_id*, const size_t*,
    const unsigned char**, cl_int*, cl_int*);
cl_int clRetainProgram(cl_program);
cl_int clReleaseProgram(cl_program);
cl_int clBuildProgram(cl_program, cl_uint, const cl_device_id*, const char*, ProgramNotify, void*);
cl_int clUnloadCompiler();
cl_int clGetProgramInfo(cl_program, cl_uint, size_t, void*, size_t*);
cl_int clGetProgramBuildInfo(cl_program, cl_device_id, cl_uint, size_t, void*, size_t*);
cl_kernel clCreateKernel(cl_program, const char*, cl_int*);
cl_int clCreateKernelsInProgram(cl_program, cl_uint, cl_kernel*, cl_uint*);
cl_int clRetainKernel(cl_kernel);
cl_int clReleaseKernel(cl_kernel);
cl_int clSetKernelArg(cl_kernel, cl_uint, size_t, const void*);
cl_int clGetKernelInfo(cl_kernel, cl_uint, size_t, void*, size_t*);
cl_int clGetKernelWorkGroupInfo(cl_kernel, cl_device_id, cl_uint, size_t, void*, size_t*);
cl_int clWaitForEvents(cl_uint, const cl_event*);
cl_int clGetEventInfo(cl_event, cl_uint, size_t, void*, size_t*);
cl_int clRetainEvent(cl_event);
cl_int clReleaseEvent(cl_event);
cl_int clGetEventProfilingInfo(cl_event, cl_uint, size_t, void*, size_t*);
cl_int clFlush(cl_command_queue);
cl_int clFinish(cl_command_queue);
cl_int clEnqueueReadBuffer(cl_command_queue, cl_mem, cl_bool, size_t, size_t, void*, cl_uint,
    const cl_event*, cl_event*);
cl_int clEnqueueWriteBuffer(cl_command_queue, cl_mem, cl_bool, size_t, size_t, const void*, cl_uint,
    const cl_event*, cl_event*);
cl_int clEnqueueCopyBuffer(cl_command_queue, cl_mem, cl_mem, size_t, size_t, size_t, cl_uint,
    const cl_event*, cl_event*);
cl_int clEnqueueReadImage(cl_command_queue, cl_mem, cl_bool, const size_t*, const size_t*, size_t,
    size_t, void*, cl_uint, const cl_event*, cl_event*);
cl_int clEnqueueWriteImage(cl_command_queue, cl_mem, cl_bool, const size_t*, const size_t*, size_t,
    size_t, const void*, cl_uint, const cl_event*, cl_event*);
cl_int clEnqueueCopyImage(cl_command_queue, cl_mem, cl_mem, const size_t*, const size_t*,
    const size_t*, cl_uint, const cl_event*, cl_event*);
cl_int clEnqueueCopyImageToBuffer(cl_command_queue, cl_mem, cl_mem, const size_t*, const size_t*,
    size_t, cl_uint, const cl_event*, cl_event*);
cl_int clEnqueueCopyBufferToImage(cl_command_queue, cl_mem, cl_mem, size_t, const size_t*,
    const size_t*, cl_uint, const cl_event*, cl_event*);
void* clEnqueueMapBuffer(cl_command_queue, cl_mem, cl_bool, cl_bitfield, size_t, size_t, cl_uint,
    const cl_event*, cl_event*, cl_int*);
void* clEnqueueMapImage(cl_command_queue, cl_mem, cl_bool, cl_bitfield, const size_t*,
    const size_t*, size_t*, size_t*, cl_uint, const cl_event*, cl_event*, cl_int*);
cl_int clEnqueueUnmapMemObject(cl_command_queue, cl_mem, void*, cl_uint, const cl_event*,
    cl_event*);
cl_int clEnqueueNDRangeKernel(cl_command_queue, cl_kernel, cl_uint, const size_t*, const size_t*,
    const size_t*, cl_uint, const cl_event*, cl_event*);
cl_int clEnqueueTask(cl_command_queue, cl_kernel, cl_uint, const cl_event*, cl_event*);
cl_int clEnqueueNativeKernel(cl_command_queue, NativeFunction, void*, size_t, cl_uint,
    const cl_mem*, const void**, cl_uint, const cl_event*, cl_event*);
cl_int clEnqueueMarker(cl_command_queue, cl_event*);
cl_int clEnqueueWaitForEvents(cl_command_queue, cl_uint, const cl_event*);
cl_int clEnqueueBarrier(cl_command_queue);
void* clGetExtensionFunctionAddress(const char*);
cl_mem clCreateFromGLBuffer(cl_context, cl_mem_flags, cl_uint, cl_int*);
cl_mem clCreateFromGLTexture2D(cl_context, cl_mem_flags, cl_uint, cl_int, cl_uint, cl_int*);
cl_mem clCreateFromGLTexture3D(cl_context, cl_mem_flags, cl_uint, cl_int, cl_uint, cl_int*);
cl_mem clCreateFromGLRenderbuffer(cl_context, cl_mem_flags, cl_uint, cl_int*);
cl_int clGetGLObjectInfo(cl_mem, cl_uint*, cl_uint*);
cl_int clGetGLTextureInfo(cl_mem, cl_uint, size_t, void*, size_t*);
cl_int clEnqueueAcquireGLObjects(cl_command_queue, cl_uint, const cl_mem*, cl_uint, const cl_event*,
    cl_event*);
cl_int clEnqueueReleaseGLObjects(cl_command_queue, cl_uint, const cl_mem*, cl_uint, const cl_event*,
    cl_event*);
clGetGLContextInfoKHR;
clGetDeviceIDsFromD3D10KHR;
clCreateFromD3D10BufferKHR;
clCreateFromD3D10Texture2DKHR;
clCreateFromD3D10Texture3DKHR;
clEnqueueAcquireD3D10ObjectsKHR;
clEnqueueReleaseD3D10ObjectsKHR;
cl_int clSetEventCallback(cl_event, cl_int, EventNotify, void*);
cl_mem clCreateSubBuffer(cl_mem, cl_mem_flags, cl_uint, const void*, cl_int*);
cl_int clSetMemObjectDestructorCallback(cl_mem, MemoryDestructor, void*);
cl_event clCreateUserEvent(cl_context, cl_int*);
cl_int clSetUserEventStatus(cl_event, cl_int);
cl_int clEnqueueReadBufferRect(cl_command_queue, cl_mem, cl_bool, const size_t*, const size_t*,
    const size_t*, size_t, size_t, size_t, size_t, void*, cl_uint, const cl_event*, cl_event*);
cl_int clEnqueueWriteBufferRect(cl_command_queue, cl_mem, cl_bool, const size_t*, const size_t*,
    const size_t*, size_t, size_t, size_t, size_t, const void*, cl_uint, const cl_event*,
    cl_event*);
cl_int clEnqueueCopyBufferRect(cl_command_queue, cl_mem, cl_mem, const size_t*, const size_t*,
    const size_t*, size_t, size_t, size_t, size_t, cl_uint, const cl_event*, cl_event*);
clCreateSubDevicesEXT;
clRetainDeviceEXT;
clReleaseDeviceEXT;
clCreateEventFromGLsyncKHR;
cl_int clCreateSubDevices(cl_device_id, const cl_properties*, cl_uint, cl_device_id*, cl_uint*);
cl_int clRetainDevice(cl_device_id);
cl_int clReleaseDevice(cl_device_id);
cl_mem clCreateImage(cl_context, cl_mem_flags, const cl_image_format*, const cl_image_desc*, void*,
    cl_int*);
cl_program clCreateProgramWithBuiltInKernels(cl_context, cl_uint, const cl_device_id*, const char*,
    cl_int*);
cl_int clCompileProgram(cl_program, cl_uint, const cl_device_id*, const char*, cl_uint,
    const cl_program*, const char**, ProgramNotify, void*);
cl_program clLinkProgram(cl_context, cl_uint, const cl_device_id*, const char*, cl_uint,
    const cl_program*, ProgramNotify, void*, cl_int*);
cl_int clUnloadPlatformCompiler(cl_platform_id);
cl_int clGetKernelArgInfo(cl_kernel, cl_uint, cl_uint, size_t, void*, size_t*);
cl_int clEnqueueFillBuffer(cl_command_queue, cl_mem, const void*, size_t, size_t, size_t, cl_uint,
    const cl_event*, cl_event*);
cl_int clEnqueueFillImage(cl_command_queue, cl_mem, const void*, const size_t*, const size_t*,
    cl_uint, const cl_event*, cl_event*);
cl_int clEnqueueMigrateMemObjects(cl_command_queue, cl_uint, const cl_mem*, cl_bitfield, cl_uint,
    const cl_event*, cl_event*);
cl_int clEnqueueMarkerWithWaitList(cl_command_queue, cl_uint, const cl_event*, cl_event*);
cl_int clEnqueueBarrierWithWaitList(cl_command_queue, cl_uint, const cl_event*, cl_event*);
void* clGetExtensionFunctionAddressForPlatform(cl_platform_id, const char*);
cl_mem clCreateFromGLTexture(cl_context, cl_mem_flags, cl_uint, cl_int, cl_uint, cl_int*);
clGetDeviceIDsFromD3D11KHR;
clCreateFromD3D11BufferKHR;
clCreateFromD3D11Texture2DKHR;
clCreateFromD3D11Texture3DKHR;
clCreateFromDX9MediaSurfaceKHR;
clEnqueueAcquireD3D11ObjectsKHR;
clEnqueueReleaseD3D11ObjectsKHR;
clGetDeviceIDsFromDX9MediaAdapterKHR;
clEnqueueAcquireDX9MediaSurfacesKHR;
clEnqueueReleaseDX9MediaSurfacesKHR;
clCreateFromEGLImageKHR;
clEnqueueAcquireEGLObjectsKHR;
clEnqueueReleaseEGLObjectsKHR;
clCreateEventFromEGLSyncKHR;
cl_command_queue clCreateCommandQueueWithProperties(cl_context, cl_device_id, const cl_properties*,
    cl_int*);
cl_mem clCreatePipe(cl_context, cl_mem_flags, cl_uint, cl_uint, const cl_properties*, cl_int*);
cl_int clGetPipeInfo(cl_mem, cl_uint, size_t, void*, size_t*);
void* clSVMAlloc(cl_context, cl_bitfield, size_t, cl_uint);
void clSVMFree(cl_context, void*);
cl_int clEnqueueSVMFree(cl_command_queue, cl_uint, void**, SvmFree, void*, cl_uint, const cl_event*,
    cl_event*);
cl_int clEnqueueSVMMemcpy(cl_command_queue, cl_bool, void*, const void*, size_t, cl_uint,
    const cl_event*, cl_event*);
cl_int clEnqueueSVMMemFill(cl_command_queue, void*, const void*, size_t, size_t, cl_uint,
    const cl_event*, cl_event*);
cl_int clEnqueueSVMMap(cl_command_queue, cl_bool, cl_bitfield, void*, size_t, cl_uint,
    const cl_event*, cl_event*);
cl_int clEnqueueSVMUnmap(cl_command_queue, void*, cl_uint, const cl_event*, cl_event*);
cl_sampler clCreateSamplerWithProperties(cl_context, const cl_properties*, cl_int*);
cl_int clSetKernelArgSVMPointer(cl_kernel, cl_uint, const void*);
cl_int clSetKernelExecInfo(cl_kernel, cl_uint, size_t, const void*);
cl_int clGetKernelSubGroupInfoKHR(cl_kernel, cl_device_id, cl_uint, size_t, const void*, size_t,
    void*, size_t*);
cl_kernel clCloneKernel(cl_kernel, cl_int*);
cl_program clCreateProgramWithIL(cl_context, const void*, size_t, cl_int*);
cl_int clEnqueueSVMMigrateMem(cl_command_queue, cl_uint, const void**, const size_t*, cl_bitfield,
    cl_uint, const cl_event*, cl_event*);
cl_int clGetDeviceAndHostTimer(cl_device_id, cl_ulong*, cl_ulong*);
cl_int clGetHostTimer(cl_device_id, cl_ulong*);
cl_int clGetKernelSubGroupInfo(cl_kernel, cl_device_id, cl_uint, size_t, const void*, size_t, void*,
    size_t*);
cl_int clSetDefaultDeviceCommandQueue(cl_context, cl_device_id, cl_command_queue);
cl_int clSetProgramReleaseCallback(cl_program, ProgramNotify, void*);
cl_int clSetProgramSpecializationConstant(cl_program, cl_uint, size_t, const void*);
cl_mem clCreateBufferWithProperties(cl_context, const cl_properties*, cl_mem_flags, size_t, void*,
    cl_int*);
cl_mem clCreateImageWithProperties(cl_context, const cl_properties*, cl_mem_flags,
    const cl_image_format*, const cl_image_desc*, void*, cl_int*);
cl_int clSetContextDestructorCallback(cl_context, ContextDestructor, void*);
cl_int clGetKernelSuggestedLocalWorkSize(cl_command_queue, cl_kernel, cl_uint, const size_t*,
    const size_t*, size_t*);
""")
"""In the order of the ICD dispatch table. A bare name is a slot that WeftCL leaves empty."""

EXTENSIONS = _parse("""
cl_command_buffer_khr clCreateCommandBufferKHR(cl_uint, const cl_command_queue*, const
    cl_properties*, cl_int*);
cl_int clRetainCommandBufferKHR(cl_command_buffer_khr);
cl_int clReleaseCommandBufferKHR(cl_command_buffer_khr);
cl_int clFinalizeCommandBufferKHR(cl_command_buffer_khr);
cl_int clGetCommandBufferInfoKHR(cl_command_buffer_khr, cl_uint, size_t, void*, size_t*);
cl_int clEnqueueCommandBufferKHR(cl_uint, cl_command_queue*, cl_command_buffer_khr, cl_uint, const
    cl_event*, cl_event*);
cl_int clCommandBarrierWithWaitListKHR(cl_command_buffer_khr, cl_command_queue, const
    cl_properties*, cl_uint, const cl_uint*, cl_uint*, void*);
cl_int clCommandCopyBufferKHR(cl_command_buffer_khr, cl_command_queue, const cl_properties*, cl_mem,
    cl_mem, size_t, size_t, size_t, cl_uint, const cl_uint*, cl_uint*, void*);
cl_int clCommandCopyBufferRectKHR(cl_command_buffer_khr, cl_command_queue, const cl_properties*,
    cl_mem, cl_mem, const size_t*, const size_t*, const size_t*, size_t, size_t, size_t, size_t,
    cl_uint, const cl_uint*, cl_uint*, void*);
cl_int clCommandCopyBufferToImageKHR(cl_command_buffer_khr, cl_command_queue, const cl_properties*,
    cl_mem, cl_mem, size_t, const size_t*, const size_t*, cl_uint, const cl_uint*, cl_uint*, void*);
cl_int clCommandCopyImageKHR(cl_command_buffer_khr, cl_command_queue, const cl_properties*, cl_mem,
    cl_mem, const size_t*, const size_t*, const size_t*, cl_uint, const cl_uint*, cl_uint*, void*);
cl_int clCommandCopyImageToBufferKHR(cl_command_buffer_khr, cl_command_queue, const cl_properties*,
    cl_mem, cl_mem, const size_t*, const size_t*, size_t, cl_uint, const cl_uint*, cl_uint*, void*);
cl_int clCommandFillBufferKHR(cl_command_buffer_khr, cl_command_queue, const cl_properties*, cl_mem,
    const void*, size_t, size_t, size_t, cl_uint, const cl_uint*, cl_uint*, void*);
cl_int clCommandFillImageKHR(cl_command_buffer_khr, cl_command_queue, const cl_properties*, cl_mem,
    const void*, const size_t*, const size_t*, cl_uint, const cl_uint*, cl_uint*, void*);
cl_int clCommandNDRangeKernelKHR(cl_command_buffer_khr, cl_command_queue, const cl_properties*,
    cl_kernel, cl_uint, const size_t*, const size_t*, const size_t*, cl_uint, const cl_uint*,
    cl_uint*, void*);
cl_int clCommandSVMMemcpyKHR(cl_command_buffer_khr, cl_command_queue, const cl_properties*, void*,
    const void*, size_t, cl_uint, const cl_uint*, cl_uint*, void*);
cl_int clCommandSVMMemFillKHR(cl_command_buffer_khr, cl_command_queue, const cl_properties*, void*,
    const void*, size_t, size_t, cl_uint, const cl_uint*, cl_uint*, void*);
cl_int clUpdateMutableCommandsKHR(cl_command_buffer_khr, cl_uint, const cl_uint*, const void**);
cl_int clGetMutableCommandInfoKHR(cl_mutable_command_khr, cl_uint, size_t, void*, size_t*);
cl_int clGetKernelSuggestedLocalWorkSizeKHR(cl_command_queue, cl_kernel, cl_uint, const size_t*,
    const size_t*, size_t*);
cl_int clSetKernelArgDevicePointerEXT(cl_kernel, cl_uint, cl_ulong);
cl_int clIcdGetPlatformIDsKHR(cl_uint, cl_platform_id*, cl_uint*);
cl_program clCreateProgramWithILKHR(cl_context, const void*, size_t, cl_int*);
void* clHostMemAllocINTEL(cl_context, const cl_properties*, size_t, cl_uint, cl_int*);
void* clDeviceMemAllocINTEL(cl_context, cl_device_id, const cl_properties*, size_t, cl_uint,
    cl_int*);
void* clSharedMemAllocINTEL(cl_context, cl_device_id, const cl_properties*, size_t, cl_uint,
    cl_int*);
cl_int clMemFreeINTEL(cl_context, void*);
cl_int clMemBlockingFreeINTEL(cl_context, void*);
cl_int clGetMemAllocInfoINTEL(cl_context, const void*, cl_uint, size_t, void*, size_t*);
cl_int clSetKernelArgMemPointerINTEL(cl_kernel, cl_uint, const void*);
cl_int clEnqueueMemFillINTEL(cl_command_queue, void*, const void*, size_t, size_t, cl_uint,
    const cl_event*, cl_event*);
cl_int clEnqueueMemsetINTEL(cl_command_queue, void*, cl_int, size_t, cl_uint, const cl_event*,
    cl_event*);
cl_int clEnqueueMemcpyINTEL(cl_command_queue, cl_bool, void*, const void*, size_t, cl_uint,
    const cl_event*, cl_event*);
cl_int clEnqueueMigrateMemINTEL(cl_command_queue, const void*, size_t, cl_bitfield, cl_uint,
    const cl_event*, cl_event*);
cl_int clEnqueueMemAdviseINTEL(cl_command_queue, const void*, size_t, cl_uint, cl_uint,
    const cl_event*, cl_event*);
cl_int clGetCudaDeviceWEFTCL(cl_device_id, cl_int*);
cl_int clGetCudaAddressWEFTCL(cl_command_queue, cl_mem, void**);
cl_int clSetCudaAddressWEFTCL(cl_command_queue, cl_mem, void*);
cl_int clEnqueueWaitForCudaWEFTCL(cl_command_queue, void*);
cl_int clEnqueueSignalCudaWEFTCL(cl_command_queue, void*);
""")
"""Functions that have no slot. Programs ask for them by name."""
