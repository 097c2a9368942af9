// Programs: creating, building, compiling and linking.
#include "api/checks.h"
#include "api/entry.h"
#include "core/program.h"
#include "generated/layouts.h"

namespace weftcl::api {
namespace {

constexpr Step BUILD{CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE};
constexpr Step COMPILE{CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE};
constexpr Step LINK{CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE};

/// The arguments that building, compiling and linking share.
struct Order {
    const char* options_or_null;
    ProgramNotify notify;
    void* user_data;

    std::string options() const { return options_or_null ? options_or_null : ""; }
};

/// A build always ends before the call returns, so its callback is called from here.
void run(Program& program, Step step, std::span<const size_t> indices, const Order& order,
         const Program::Maker& make_binary) {
    require_callback(order.notify, order.user_data);
    std::optional<Error> failure = program.run(step, indices, order.options(), make_binary);
    if (order.notify) call_program(order.notify, handle_of(&program), order.user_data);
    if (failure) throw Error(*failure);
}

const protocol::Target& target_at(const Program& program, size_t index) {
    return program.devices[index]->processor->target();
}

/// What a program that has no source is built from.
client::BinaryRef input_at(const Program& program, size_t index) {
    return program.il ? program.il->specialize(target_at(program, index)) : program.given[index];
}

Devices read_devices(const Context& context, cl_uint count, const cl_device_id* handles) {
    Devices devices = read_objects<Device>(count, handles, "device_list");
    for (const Ref<Device>& device : devices) context.require_device(*device);
    return devices;
}

/// The indices of the program's devices that a list names. An empty list names all.
std::vector<size_t> chosen_devices(const Program& program, cl_uint count,
                                   const cl_device_id* list) {
    std::vector<size_t> indices;
    for (cl_device_id handle : read_list(count, list, "device_list"))
        for (size_t index : program.indices_of(*find<Device>(handle))) indices.push_back(index);
    for (size_t index = 0; !count && index < program.devices.size(); index++)
        indices.push_back(index);
    return without_repeats(indices);
}

client::BinaryRef read_binary(Device& device, const unsigned char* bytes, size_t size) {
    if (!bytes || !size) fail(CL_INVALID_VALUE, "a binary is NULL or has length 0");
    client::Outcome outcome = client::read_binary({reinterpret_cast<const char*>(bytes), size},
                                                  device.processor->target());
    if (!outcome.binary) fail(CL_INVALID_BINARY, "{}", outcome.log);
    return outcome.binary;
}

std::vector<protocol::Header> read_headers(cl_uint count, const cl_program* list,
                                           const char** names) {
    read_list(count, list, "input_headers");
    read_list(count, names, "header_include_names");
    std::vector<protocol::Header> headers;
    for (size_t i = 0; i < count; i++) {
        require(names[i], "an entry of header_include_names");
        Ref<Program> header = find<Program>(list[i]);
        if (!header->source) fail(CL_INVALID_OPERATION, "header {} has no source", names[i]);
        headers.push_back({names[i], *header->source});
    }
    return headers;
}

/// Empty if none of the programs has been compiled for the device.
std::vector<client::BinaryRef> link_inputs(std::span<const Ref<Program>> programs,
                                           const Device& device) {
    std::vector<client::BinaryRef> usable;
    for (const Ref<Program>& program : programs) {
        auto holds_device = [&](const Ref<Device>& whole) { return device.is_within(*whole); };
        if (std::ranges::none_of(program->devices, holds_device)) continue;
        client::BinaryRef binary = program->build_at(program->index_of(device)).binary;
        if (binary && binary->kind() != protocol::Kind::executable) usable.push_back(binary);
    }
    if (!usable.empty() && usable.size() < programs.size())
        fail(CL_INVALID_OPERATION, "only some of the programs are objects or libraries for {}",
             device.name());
    return usable;
}

}  // namespace

cl_program clCreateProgramWithSource(cl_context handle, cl_uint count, const char** strings,
                                     const size_t* lengths) {
    Ref<Context> context = find<Context>(handle);
    require(strings, "strings");
    read_list(count, strings, "strings");
    std::string source;
    for (size_t i = 0; i < count; i++) {
        require(strings[i], "an entry of strings");
        // Many programs count the terminator, or give the size of a buffer that holds the text.
        bool has_length = lengths && lengths[i];
        source.append(strings[i],
                      has_length ? strnlen(strings[i], lengths[i]) : std::strlen(strings[i]));
    }
    return hand_out(create<Program>(context, context->devices, std::move(source)));
}

cl_program clCreateProgramWithBinary(cl_context handle, cl_uint count, const cl_device_id* list,
                                     const size_t* lengths, const unsigned char** pointers,
                                     cl_int* statuses) {
    Ref<Context> context = find<Context>(handle);
    Devices devices = read_devices(*context, count, list);
    require(lengths, "lengths");
    require(pointers, "binaries");
    std::vector<client::BinaryRef> binaries;
    std::optional<Error> first_failure;
    for (size_t i = 0; i < count; i++) {
        cl_int status = CL_SUCCESS;
        try {
            binaries.push_back(read_binary(*devices[i], pointers[i], lengths[i]));
        } catch (const Error& error) {
            status = error.status;
            if (!first_failure) first_failure = error;
        }
        if (statuses) statuses[i] = status;
    }
    if (first_failure) throw Error(*first_failure);
    return hand_out(create<Program>(context, devices, std::nullopt, binaries));
}

cl_program clCreateProgramWithIL(cl_context handle, const void* bytes, size_t length) {
    Ref<Context> context = find<Context>(handle);
    require(bytes, "il");
    if (!length || length > protocol::spirv::MAX_MODULE_BYTES)
        fail(CL_INVALID_VALUE, "length is {}, not from 1 to {}", length,
             protocol::spirv::MAX_MODULE_BYTES);
    auto il =
        std::make_unique<IntermediateLanguage>(std::string(static_cast<const char*>(bytes), length),
                                               context->devices[0]->processor->target());
    return hand_out(create<Program>(context, context->devices, std::nullopt,
                                    std::vector<client::BinaryRef>(), std::move(il)));
}

cl_program clCreateProgramWithILKHR(cl_context handle, const void* bytes, size_t length) {
    return clCreateProgramWithIL(handle, bytes, length);
}

void clSetProgramSpecializationConstant(cl_program handle, cl_uint id, size_t size,
                                        const void* value) {
    Ref<Program> program = find<Program>(handle);
    if (!program->il) fail(CL_INVALID_PROGRAM, "the program was not made from SPIR-V");
    require(value, "spec_value");
    program->il->set_constant(id, {static_cast<const char*>(value), size});
}

cl_program clCreateProgramWithBuiltInKernels(cl_context context, cl_uint count,
                                             const cl_device_id* list, const char* names) {
    read_devices(*find<Context>(context), count, list);
    require(names, "kernel_names");
    fail(CL_INVALID_VALUE, "no device has built-in kernels");
}

void clRetainProgram(cl_program handle) { retain<Program>(handle); }
void clReleaseProgram(cl_program handle) { release<Program>(handle); }

void clBuildProgram(cl_program handle, cl_uint count, const cl_device_id* list, const char* options,
                    ProgramNotify notify, void* user_data) {
    Ref<Program> program = find<Program>(handle);
    std::vector<size_t> indices = chosen_devices(*program, count, list);
    if (!program->source && !program->il && program->given.empty())
        fail(CL_INVALID_OPERATION, "the program was made by linking");
    Order order{options, notify, user_data};
    run(*program, BUILD, indices, order, [&](size_t index) {
        if (!program->source) return client::build(*input_at(*program, index), order.options());
        return client::build(*program->source, order.options(), target_at(*program, index));
    });
}

void clCompileProgram(cl_program handle, cl_uint count, const cl_device_id* list,
                      const char* options, cl_uint header_count, const cl_program* header_list,
                      const char** header_names, ProgramNotify notify, void* user_data) {
    Ref<Program> program = find<Program>(handle);
    std::vector<size_t> indices = chosen_devices(*program, count, list);
    std::vector<protocol::Header> headers = read_headers(header_count, header_list, header_names);
    auto is_il = [](const auto& binary) { return binary->kind() == protocol::Kind::intermediate; };
    if (!program->source && !program->il &&
        (program->given.empty() || !std::ranges::all_of(program->given, is_il)))
        fail(CL_INVALID_OPERATION, "the program has no source");
    Order order{options, notify, user_data};
    run(*program, COMPILE, indices, order, [&](size_t index) {
        if (!program->source) return client::compile(*input_at(*program, index), order.options());
        return client::compile(*program->source, headers, order.options(),
                               target_at(*program, index));
    });
}

cl_program clLinkProgram(cl_context handle, cl_uint count, const cl_device_id* list,
                         const char* options, cl_uint input_count, const cl_program* input_list,
                         ProgramNotify notify, void* user_data) {
    Ref<Context> context = find<Context>(handle);
    Devices devices =
        count || list ? without_repeats(read_devices(*context, count, list)) : context->devices;
    auto programs = read_objects<Program>(input_count, input_list, "input_programs");
    require_callback(notify, user_data);
    std::vector<std::vector<client::BinaryRef>> inputs;
    std::vector<size_t> indices;
    for (const Ref<Device>& device : devices)
        if (!inputs.emplace_back(link_inputs(programs, *device)).empty())
            indices.push_back(inputs.size() - 1);
    if (indices.empty())
        fail(CL_INVALID_OPERATION, "the programs are not compiled objects or libraries");

    Ref<Program> program = create<Program>(context, devices);
    cl_program result = hand_out(program);  // The callback may retain or release it.
    Order order{options, notify, user_data};
    try {
        run(*program, LINK, indices, order, [&](size_t index) {
            return client::link(inputs[index], order.options(), target_at(*program, index));
        });
    } catch (const Error& error) {
        if (error.status == LINK.failure) throw ErrorWithResult{error, result};
        program->release(Program::KIND);
        throw;
    }
    return result;
}

}  // namespace weftcl::api
