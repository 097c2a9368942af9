// Creating kernels, and setting their arguments.
#include "api/kernels.h"

#include "api/checks.h"

namespace weftcl::api {
namespace {

using protocol::ArgumentKind;

constexpr std::pair<std::string_view, cl_uint> IMAGE_TYPES[] = {
    {"image1d_t", CL_MEM_OBJECT_IMAGE1D},
    {"image1d_array_t", CL_MEM_OBJECT_IMAGE1D_ARRAY},
    {"image1d_buffer_t", CL_MEM_OBJECT_IMAGE1D_BUFFER},
    {"image2d_t", CL_MEM_OBJECT_IMAGE2D},
    {"image2d_array_t", CL_MEM_OBJECT_IMAGE2D_ARRAY},
    {"image3d_t", CL_MEM_OBJECT_IMAGE3D},
};

[[noreturn]] void refuse(cl_int status, const Kernel& kernel, cl_uint index,
                         std::string_view problem) {
    const protocol::Argument& argument = kernel.description().arguments[index];
    fail(status, "argument {} ({} {}) of {} {}", index, argument.type_name, argument.name,
         kernel.name(), problem);
}

void set_buffer(Kernel& kernel, cl_uint index, cl_mem handle) {
    if (!handle) return kernel.set_bytes(index, static_cast<const void*>(&handle));
    Ref<Memory> buffer = find<Memory>(handle);
    if (buffer->layout || buffer->context != kernel.context)
        refuse(CL_INVALID_MEM_OBJECT, kernel, index, "takes a buffer of the kernel's context");
    kernel.set(index, Weak(*buffer));
}

cl_mem_flags flags_that_forbid(protocol::Access access) {
    if (access == protocol::Access::read_only) return CL_MEM_WRITE_ONLY;
    if (access == protocol::Access::write_only) return CL_MEM_READ_ONLY;
    return access == protocol::Access::read_write ? CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY : 0;
}

void set_image(Kernel& kernel, cl_uint index, cl_mem handle) {
    const protocol::Argument& argument = kernel.description().arguments[index];
    Ref<Memory> image = find<Memory>(handle);
    cl_uint wanted = image->type;  // A typedef hides the kind.
    for (auto [name, type] : IMAGE_TYPES)
        if (name == argument.type_name) wanted = type;
    if (!image->layout || image->type != wanted || image->context != kernel.context)
        refuse(CL_INVALID_MEM_OBJECT, kernel, index,
               "takes an image of that kind, of the kernel's context");
    if (cl_mem_flags flag = image->flags & flags_that_forbid(argument.access))
        refuse(CL_INVALID_ARG_VALUE, kernel, index,
               format("is {}, but the image has {}",
                      words_of(argument.access)[size_t(argument.access)],
                      name_of(names::MemFlag, flag)));
    kernel.set(index, Weak(*image));
}

void set_sampler(Kernel& kernel, cl_uint index, cl_sampler handle) {
    uint64_t bits = find<Sampler>(handle)->bits();
    kernel.set_bytes(index, &bits);
}

bool is_pointer(ArgumentKind kind) {
    return kind == ArgumentKind::global || kind == ArgumentKind::constant;
}

struct ExecutionInfo {
    bool as_flag() const {
        if (size != sizeof(cl_bool) || !value) refuse();
        return load<cl_bool>(value);
    }
    template <class T> std::vector<T> as_list() const {
        if (size % sizeof(T) || (size && !value)) refuse();
        const auto* items = static_cast<const T*>(value);
        return std::vector<T>(items, items + size / sizeof(T));
    }
    [[noreturn]] void refuse() const {
        fail(CL_INVALID_VALUE, "{} cannot be set to these {} bytes",
             name_of(names::KernelExecInfo, name), size);
    }

    cl_uint name;
    size_t size;
    const void* value;
};

void set_execution_info(Arguments& arguments, const Context& context, ExecutionInfo info) {
    switch (info.name) {
        case CL_KERNEL_EXEC_INFO_SVM_PTRS:
            arguments.indirect_pointers = info.as_list<const void*>();
            return;
        case CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL:
            arguments.indirect_unified_pointers = info.as_list<const void*>();
            return;
        case CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT:
            arguments.indirect_device_pointers = info.as_list<uint64_t>();
            return;
        case CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL:
        case CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL:
        case CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL:
            arguments.reaches_unified[info.name - CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL] =
                info.as_flag();
            return;
        // This is on by default, so the compiler looks for the kernels that can make use of it.
        case CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM:
            if (info.as_flag() && std::ranges::none_of(context.devices, [](const auto& device) {
                    return device->has_system_svm();
                }))
                fail(CL_INVALID_OPERATION, "no device of the context has fine-grained system SVM");
            return;
        default: info.refuse();
    }
}

}  // namespace

const protocol::Argument& argument_of(const Kernel& kernel, cl_uint index) {
    const auto& arguments = kernel.description().arguments;
    if (index >= arguments.size())
        fail(CL_INVALID_ARG_INDEX, "arg_index is {}, but {} takes {}", index, kernel.name(),
             arguments.size());
    return arguments[index];
}

cl_kernel clCreateKernel(cl_program handle, const char* name) {
    Ref<Program> program = find<Program>(handle);
    require(name, "kernel_name");
    return hand_out(create<Kernel>(program, name));
}

void clCreateKernelsInProgram(cl_program handle, cl_uint room, cl_kernel* out, cl_uint* count) {
    Ref<Program> program = find<Program>(handle);
    std::vector<Program::Built> builds = program->executables();
    std::vector<std::string_view> everywhere;
    for (const protocol::Kernel& kernel : builds[0].executable->kernels()) {
        auto has_it = [&](const auto& build) {
            return bool(build.executable->index_of(kernel.name));
        };
        if (std::ranges::all_of(builds, has_it)) everywhere.push_back(kernel.name);
    }
    if (out) {
        if (room < everywhere.size())
            fail(CL_INVALID_VALUE, "num_kernels is {}, but the program has {} kernels", room,
                 everywhere.size());
        std::vector<Ref<Kernel>> kernels;  // The program gets all of them or none.
        for (std::string_view name : everywhere) kernels.push_back(create<Kernel>(program, name));
        std::ranges::transform(kernels, out, hand_out<Kernel>);
    }
    if (count) *count = everywhere.size();
}

cl_kernel clCloneKernel(cl_kernel handle) { return hand_out(find<Kernel>(handle)->clone()); }

void clRetainKernel(cl_kernel handle) { retain<Kernel>(handle); }
void clReleaseKernel(cl_kernel handle) { release<Kernel>(handle); }

void clSetKernelArg(cl_kernel handle, cl_uint index, size_t size, const void* value) {
    Ref<Kernel> kernel = find<Kernel>(handle);
    const protocol::Argument& argument = argument_of(*kernel, index);
    ArgumentKind kind = argument.kind;
    if (kind == ArgumentKind::local) {
        if (value) refuse(CL_INVALID_ARG_VALUE, *kernel, index, "takes NULL, and a size");
        return kernel->set(index, argument::Local{size});
    }
    if (size_t wanted = kind == ArgumentKind::value ? argument.size : sizeof(void*); size != wanted)
        refuse(CL_INVALID_ARG_SIZE, *kernel, index,
               format("has {} bytes, but arg_size is {}", wanted, size));
    if (is_pointer(kind)) return set_buffer(*kernel, index, value ? load<cl_mem>(value) : nullptr);
    if (!value)
        refuse(kind == ArgumentKind::sampler ? CL_INVALID_SAMPLER : CL_INVALID_ARG_VALUE, *kernel,
               index, "cannot be NULL");
    if (kind == ArgumentKind::value) return kernel->set_bytes(index, value);
    if (kind == ArgumentKind::sampler) return set_sampler(*kernel, index, load<cl_sampler>(value));
    set_image(*kernel, index, load<cl_mem>(value));
}

void clSetKernelArgSVMPointer(cl_kernel handle, cl_uint index, const void* pointer) {
    Ref<Kernel> kernel = find<Kernel>(handle);
    kernel->context->require_svm();
    if (!is_pointer(argument_of(*kernel, index).kind))
        refuse(CL_INVALID_ARG_VALUE, *kernel, index, "does not take a pointer");
    kernel->set(index, argument::Pointer{pointer});
}

void clSetKernelArgMemPointerINTEL(cl_kernel handle, cl_uint index, const void* pointer) {
    clSetKernelArgSVMPointer(handle, index, pointer);
}

void clSetKernelArgDevicePointerEXT(cl_kernel handle, cl_uint index, cl_ulong address) {
    Ref<Kernel> kernel = find<Kernel>(handle);
    if (!is_pointer(argument_of(*kernel, index).kind))
        refuse(CL_INVALID_ARG_INDEX, *kernel, index, "does not take a pointer");
    kernel->set(index, argument::DevicePointer{address});
}

void clSetKernelExecInfo(cl_kernel handle, cl_uint name, size_t size, const void* value) {
    Ref<Kernel> kernel = find<Kernel>(handle);
    if (name != CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT) kernel->context->require_svm();
    kernel->with_arguments([&](Arguments& arguments) {
        set_execution_info(arguments, *kernel->context, {name, size, value});
    });
}

}  // namespace weftcl::api
