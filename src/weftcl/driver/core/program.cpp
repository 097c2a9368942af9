#include "core/program.h"

namespace weftcl {
namespace {

/// The line of a log that says most.
std::string gist(std::string_view log) {
    std::vector<std::string_view> lines = split(log, '\n');
    for (std::string_view line : lines)
        if (line.find("error") != std::string_view::npos) return std::string(line);
    return std::string(lines.empty() ? "the build failed" : lines[0]);
}

}  // namespace

Executable::Executable(client::BinaryRef binary, Processor& processor) : binary(std::move(binary)) {
    for (size_t i = 0; i < kernels().size(); i++) indices_[kernels()[i].name] = i;
    if (uint64_t bytes = this->binary->variable_bytes()) {
        variables = Storage::allocate(bytes);
        this->binary->initialize_variables(variables->address, processor.address_of(*variables));
    }
}

std::optional<size_t> Executable::index_of(std::string_view kernel) const {
    auto found = indices_.find(kernel);
    return found == indices_.end() ? std::nullopt : std::optional(found->second);
}

IntermediateLanguage::IntermediateLanguage(std::string bytes, const protocol::Target& target)
    : bytes(std::move(bytes)) {
    for (auto [id, size] : read(target).constants) sizes_[id] = size;
}

void IntermediateLanguage::set_constant(cl_uint id, std::string_view value) {
    auto found = sizes_.find(id);
    if (found == sizes_.end())
        fail(CL_INVALID_SPEC_ID, "the module has no specialization constant {}", id);
    if (found->second != value.size())
        fail(CL_INVALID_VALUE, "constant {} has {} bytes, but spec_size is {}", id, found->second,
             value.size());
    Lock lock(mutex_);
    values_[id] = value;
}

client::BinaryRef IntermediateLanguage::specialize(const protocol::Target& target) {
    return read(target).binary;
}

client::Outcome IntermediateLanguage::read(const protocol::Target& target) {
    std::vector<protocol::Constant> constants;
    {
        Lock lock(mutex_);
        for (const auto& [id, value] : values_) constants.push_back({id, {value}});
    }
    client::Outcome outcome = client::read_il(bytes, constants, target);
    if (!outcome.binary) fail(CL_INVALID_VALUE, "{}", gist(outcome.log));
    return outcome;
}

Program::Program(Ref<Context> context, Devices devices, std::optional<std::string> source,
                 std::vector<client::BinaryRef> given, std::unique_ptr<IntermediateLanguage> il)
    : InContext(std::move(context)),
      devices(std::move(devices)),
      source(std::move(source)),
      given(std::move(given)),
      il(std::move(il)),
      builds_(this->devices.size()) {
    for (size_t i = 0; i < this->given.size(); i++) builds_[i] = build_of(this->given[i], i);
}

Build Program::build_of(client::BinaryRef binary, size_t index) const {
    Build build{.binary = std::move(binary)};
    if (build.binary && build.binary->kind() == protocol::Kind::executable)
        build.executable = make<Executable>(build.binary, *devices[index]->processor);
    return build;
}

std::optional<size_t> Program::nearest(const Device* device, bool must_be_built) const {
    for (; device; device = device->parent.get())
        for (size_t i = 0; i < devices.size(); i++)
            if (devices[i] == device && (!must_be_built || builds_[i].status != CL_BUILD_NONE))
                return i;
    return std::nullopt;
}

size_t Program::index_of(const Device& device) const {
    if (auto index = nearest(&device, false)) return *index;
    fail(CL_INVALID_DEVICE, "{} is not a device of the program", device.name());
}

std::vector<size_t> Program::indices_of(const Device& device) const {
    std::vector<size_t> parts;
    if (!nearest(&device, false))
        for (size_t i = 0; i < devices.size(); i++)
            if (devices[i]->is_within(device)) parts.push_back(i);
    return parts.empty() ? std::vector{index_of(device)} : parts;
}

Build Program::build_at(size_t index) {
    Lock lock(mutex_);
    return builds_[nearest(devices[index].get(), true).value_or(index)];
}

std::vector<Program::Built> Program::list_executables() const {
    std::vector<Built> found;
    for (size_t i = 0; i < devices.size(); i++)
        if (const Build& build = builds_[nearest(devices[i].get(), true).value_or(i)];
            build.executable)
            found.push_back({devices[i], build.executable});
    if (found.empty()) fail(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built");
    return found;
}

std::vector<Program::Built> Program::executables() {
    Lock lock(mutex_);
    return list_executables();
}

std::vector<Program::Built> Program::add_kernel() {
    Lock lock(mutex_);
    std::vector<Built> found = list_executables();
    kernel_count_++;
    return found;
}

std::optional<Error> Program::run(Step step, std::span<const size_t> indices,
                                  const std::string& options, const Maker& make_binary) {
    {
        Lock lock(mutex_);
        if (kernel_count_) fail(CL_INVALID_OPERATION, "the program still has kernels");
        for (size_t i : indices)
            if (builds_[i].status == CL_BUILD_IN_PROGRESS)
                fail(CL_INVALID_OPERATION, "the program is being built");
        for (size_t i : indices) builds_[i] = {CL_BUILD_IN_PROGRESS, options};
    }
    std::optional<Error> failure;
    for (size_t i : indices) {
        Build build;
        try {
            client::Outcome outcome = make_binary(i);
            build = build_of(outcome.binary, i);
            build.log = outcome.log;
            bool are_options_bad = outcome.refusal == protocol::Refusal::options;
            if (!outcome.binary && !failure)
                failure = {are_options_bad ? step.bad_options : step.failure, gist(outcome.log)};
        } catch (...) {
            build.log = current_error().sentence;
            if (!failure) failure = current_error();
        }
        build.status = build.binary ? CL_BUILD_SUCCESS : CL_BUILD_ERROR;
        build.options = options;
        Lock lock(mutex_);
        builds_[i] = std::move(build);
    }
    return failure;
}

}  // namespace weftcl
