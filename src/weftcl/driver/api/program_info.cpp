// Queries about programs and their builds.
#include "api/answer.h"
#include "core/program.h"

namespace weftcl::api {
namespace {

Answer binary_sizes(Program& program) {
    std::vector<uint64_t> sizes;
    for (size_t i = 0; i < program.devices.size(); i++) {
        client::BinaryRef binary = program.build_at(i).binary;
        sizes.push_back(binary ? binary->stored().size() : 0);
    }
    return as_words(sizes);
}

/// Here `value` holds the program's own pointers, through which the binaries are written.
void write_binaries(Program& program, size_t room, void* value, size_t* size) {
    size_t bytes = program.devices.size() * sizeof(char*);
    Answer pointers{std::string(bytes, '\0')};
    if (value && room >= bytes) pointers.bytes.assign(static_cast<const char*>(value), bytes);
    pointers.deliver(room, value, size);
    for (size_t i = 0; i < program.devices.size(); i++) {
        auto* to = load<char*>(&pointers.bytes[i * sizeof(char*)]);
        if (client::BinaryRef binary = to ? program.build_at(i).binary : nullptr)
            std::ranges::copy(binary->stored(), to);
    }
}

Answer kernel_names(const Executable& executable) {
    std::string list;
    for (const protocol::Kernel& kernel : executable.kernels())
        list.append(list.empty() ? "" : ";").append(kernel.name);
    return as_string(list);
}

Answer program_info(Program& program, cl_uint name) {
    switch (name) {
        case CL_PROGRAM_REFERENCE_COUNT: return as_uint(program.reference_count());
        case CL_PROGRAM_CONTEXT: return as_handle(program.context);
        case CL_PROGRAM_NUM_DEVICES: return as_uint(program.devices.size());
        case CL_PROGRAM_DEVICES: return as_handles(program.devices);
        case CL_PROGRAM_SOURCE: return as_string(program.source.value_or(""));
        case CL_PROGRAM_IL: return {program.il ? program.il->bytes : ""};
        case CL_PROGRAM_BINARY_SIZES: return binary_sizes(program);
        case CL_PROGRAM_NUM_KERNELS:
            return as_word(program.executables()[0].executable->kernels().size());
        case CL_PROGRAM_KERNEL_NAMES: return kernel_names(*program.executables()[0].executable);
        case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
        case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
            program.executables();  // Only a program that has been built can be asked.
            return as_bool(false);
        default: refuse_query(names::ProgramInfo, name);
    }
}

cl_uint binary_type(const client::BinaryRef& binary) {
    using enum protocol::Kind;
    if (!binary) return CL_PROGRAM_BINARY_TYPE_NONE;
    if (binary->kind() == object) return CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
    if (binary->kind() == library) return CL_PROGRAM_BINARY_TYPE_LIBRARY;
    if (binary->kind() == executable) return CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    return CL_PROGRAM_BINARY_TYPE_INTERMEDIATE;
}

Answer build_info(const Build& build, cl_uint name) {
    switch (name) {
        case CL_PROGRAM_BUILD_STATUS: return as_uint(build.status);
        case CL_PROGRAM_BUILD_OPTIONS: return as_string(build.options);
        case CL_PROGRAM_BUILD_LOG: return as_string(build.log);
        case CL_PROGRAM_BINARY_TYPE: return as_uint(binary_type(build.binary));
        case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
            return as_word(build.binary ? build.binary->variable_bytes() : 0);
        default: refuse_query(names::BuildInfo, name);
    }
}

}  // namespace

void clGetProgramInfo(cl_program handle, cl_uint name, size_t room, void* value, size_t* size) {
    Ref<Program> program = find<Program>(handle);
    if (name == CL_PROGRAM_BINARIES) return write_binaries(*program, room, value, size);
    program_info(*program, name).deliver(room, value, size);
}

void clGetProgramBuildInfo(cl_program handle, cl_device_id device, cl_uint name, size_t room,
                           void* value, size_t* size) {
    Ref<Program> program = find<Program>(handle);
    size_t index = program->indices_of(*find<Device>(device))[0];
    build_info(program->build_at(index), name).deliver(room, value, size);
}

}  // namespace weftcl::api
