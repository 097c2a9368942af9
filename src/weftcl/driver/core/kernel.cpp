#include "core/kernel.h"

namespace weftcl {
namespace {

bool have_same_slots(const protocol::Kernel& a, const protocol::Kernel& b) {
    return std::ranges::equal(a.arguments, b.arguments, [](const auto& x, const auto& y) {
        return x.kind == y.kind && x.offset == y.offset && x.size == y.size;
    });
}

}  // namespace

uint64_t Arguments::local_bytes() const {
    uint64_t bytes = 0;
    for (const argument::Value& value : values)
        if (const auto* local = std::get_if<argument::Local>(&value))
            bytes = saturating_add(bytes, local->bytes);
    return bytes;
}

bool Arguments::are_all_set() const {
    return std::ranges::none_of(values, [](const argument::Value& value) {
        return std::holds_alternative<argument::Unset>(value);
    });
}

Kernel::Kernel(Ref<Program> program, std::string_view name)
    : InContext(program->context), program(std::move(program)) {
    std::vector<Program::Built> executables = this->program->add_kernel();
    try {
        add_builds(executables, name);
        arguments_.block.resize(description().launch_bytes);
        arguments_.values.resize(description().arguments.size());
    } catch (...) {
        this->program->remove_kernel();
        throw;
    }
}

void Kernel::add_builds(std::span<const Program::Built> executables, std::string_view name) {
    for (const auto& [device, executable] : executables)
        if (auto index = executable->index_of(name))
            builds_.push_back(
                {device, executable, make<Routine>(executable->binary->code_of(*index))});
    if (builds_.empty()) fail(CL_INVALID_KERNEL_NAME, "the program has no kernel '{}'", name);
    auto agrees = [&](const OnDevice& on) {
        return have_same_slots(on.description(), description());
    };
    if (builds_.size() < executables.size() || !std::ranges::all_of(builds_, agrees))
        fail(CL_INVALID_KERNEL_DEFINITION, "kernel {} differs between the program's devices", name);
}

const Kernel::OnDevice& Kernel::on(const Device& device) const {
    for (const Device* whole = &device; whole; whole = whole->parent.get())
        for (const OnDevice& build : builds_)
            if (build.device == whole) return build;
    fail(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built for {}", device.name());
}

Ref<Kernel> Kernel::clone() {
    Ref<Kernel> copy = create<Kernel>(program, name());
    Lock lock(mutex_);
    copy->arguments_ = arguments_;
    return copy;
}

void Kernel::require_arguments() {
    if (!with_arguments(std::mem_fn(&Arguments::are_all_set)))
        fail(CL_INVALID_KERNEL_ARGS, "not all arguments of {} are set", name());
}

void Kernel::set(size_t index, argument::Value value) {
    Lock lock(mutex_);
    arguments_.values[index] = value;
}

void Kernel::set_bytes(size_t index, const void* bytes) {
    const protocol::Argument& slot = description().arguments[index];
    Lock lock(mutex_);
    std::memcpy(arguments_.block.data() + slot.offset, bytes, slot.size);
    arguments_.values[index] = argument::InBlock{};
}

}  // namespace weftcl
