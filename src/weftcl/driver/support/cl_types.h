// OpenCL's C types. Building WeftCL needs no headers of Khronos's.
#pragma once

#include <cstddef>
#include <cstdint>

using cl_int = int32_t;
using cl_uint = uint32_t;
using cl_ulong = uint64_t;
using cl_bool = cl_uint;
using cl_bitfield = cl_ulong;
using cl_properties = cl_ulong;

using cl_command_type = cl_uint;
using cl_device_type = cl_bitfield;
using cl_mem_flags = cl_bitfield;

using cl_platform_id = struct _cl_platform_id*;
using cl_device_id = struct _cl_device_id*;
using cl_context = struct _cl_context*;
using cl_command_queue = struct _cl_command_queue*;
using cl_mem = struct _cl_mem*;
using cl_program = struct _cl_program*;
using cl_kernel = struct _cl_kernel*;
using cl_event = struct _cl_event*;
using cl_command_buffer_khr = struct _cl_command_buffer_khr*;
using cl_mutable_command_khr = struct _cl_mutable_command_khr*;
using cl_sampler = struct _cl_sampler*;

struct cl_image_format {
    cl_uint order, type;

    bool operator==(const cl_image_format&) const = default;
};

struct cl_image_desc {
    cl_uint type;
    size_t width, height, depth, array_size, row_pitch, slice_pitch;
    cl_uint mip_levels, samples;
    cl_mem memory;
};

using ContextNotify = void (*)(const char* error, const void* details, size_t size,
                               void* user_data);
using ContextDestructor = void (*)(cl_context, void* user_data);
using MemoryDestructor = void (*)(cl_mem, void* user_data);
using ProgramNotify = void (*)(cl_program, void* user_data);
using EventNotify = void (*)(cl_event, cl_int status, void* user_data);
using NativeFunction = void (*)(void* arguments);
using SvmFree = void (*)(cl_command_queue, cl_uint count, void** pointers, void* user_data);
