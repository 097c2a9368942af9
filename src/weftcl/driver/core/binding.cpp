#include "core/binding.h"

#include "core/instruments.h"
#include "support/settings.h"

namespace weftcl {
namespace {

namespace layout = protocol::launch;

/// `IMAGE_FORMAT` of protocol/launch.py.
struct ImageSlot {
    uint64_t address, row_pitch, slice_pitch;
    uint32_t width, height, depth, array_size;
    cl_image_format format;
};
static_assert(sizeof(ImageSlot) == layout::IMAGE_BYTES);

bool overlap(const Storage& a, const Storage& b) {
    return a.address < b.address + b.size && b.address < a.address + a.size;
}

class Binder {
public:
    Binder(Launch& launch, Kernel& kernel, Processor& processor)
        : launch_(launch), kernel_(kernel), processor_(processor) {}

    void bind_all(const Arguments& arguments) {
        const protocol::Kernel& description = launch_.routine->code->description();
        launch_.block.append(arguments.block);
        launch_.block.resize(launch_.routine->code->launched_description().launch_bytes);
        bool is_checked = !settings().check.empty();
        for (size_t i = 0; i < arguments.values.size(); i++) {
            Binding::Argument bound = bind(i, description.arguments[i], arguments.values[i]);
            if (is_checked) checked.push_back(bound);
        }
        for (const void* pointer : arguments.indirect_pointers) reach_pointer(pointer);
        for (const void* pointer : arguments.indirect_unified_pointers) reach_pointer(pointer);
        for (uint64_t address : arguments.indirect_device_pointers) reach_address(address);
        if (contains(arguments.reaches_unified, true)) reach_all_shared();
        if (launch_.local_argument_bytes || description.local_bytes)
            check_local_memory(saturating_add(arguments.local_bytes(), description.local_bytes));
    }

    void bind_variables(const Ref<Storage>& variables) {
        store(&launch_.block[layout::PROGRAM_VARIABLES], reach(variables));
        may_load_pointers_ = true;
    }

    void find_promises() {
        const Range& range = launch_.range;
        uint64_t largest =
            saturating_add(std::ranges::max(range.offset), std::ranges::max(range.global_size));
        bool is_disjoint = !has_stray_pointer_ && !may_load_pointers_;
        const auto& storages = launch_.storages;
        for (size_t i = 0; i < storages.size(); i++) {
            largest = std::max(largest, storages[i]->size);
            // Memory may hold pointers into shared memory, which would be second ways to reach it.
            is_disjoint =
                is_disjoint && !storages[i]->is_shared_virtual && !storages[i]->has_public_address;
            for (size_t j = 0; j < i && is_disjoint; j++)
                is_disjoint = !overlap(*storages[i], *storages[j]);
        }
        launch_.is_disjoint = is_disjoint;
        launch_.is_large = largest >= layout::SMALL_LIMIT || has_stray_pointer_ ||
                           kernel_.context->shared.has_large();
    }

    std::vector<Binding::Argument> checked;

private:
    Binding::Argument bind(size_t index, const protocol::Argument& slot,
                           const argument::Value& value) {
        if (std::holds_alternative<argument::InBlock>(value)) return {};
        std::byte* place = &launch_.block[slot.offset];
        if (const auto* weak = std::get_if<Weak<Memory>>(&value)) {
            Ref<Memory> memory = weak->lock();
            if (!memory) refuse(index, "has been released");
            bind_memory(place, *memory);
            Binding::Argument bound{.storage = memory->storage.get()};
            held_.push_back(std::move(memory));
            return bound;
        }
        if (const auto* local = std::get_if<argument::Local>(&value)) {
            store(place, launch_.local_argument_bytes);
            launch_.local_argument_bytes +=
                round_up(std::min(local->bytes, layout::SMALL_LIMIT), ALIGNMENT);
            return {.local_bytes = local->bytes};
        }
        if (const auto* pointer = std::get_if<argument::DevicePointer>(&value)) {
            store(place, pointer->address);
            return {.storage = reach_address(pointer->address)};
        }
        const auto* pointer = std::get_if<argument::Pointer>(&value);
        if (!pointer) refuse(index, "is not set");
        store(place, pointer->address);
        return {.storage = reach_pointer(pointer->address), .is_svm_pointer = true};
    }

    void bind_memory(std::byte* place, const Memory& memory) {
        uint64_t address = reach(memory.storage);
        if (!memory.layout) return store(place, address);
        const ImageLayout& image = *memory.layout;
        store(place, ImageSlot{address, image.row_pitch, image.slice_pitch, uint32_t(image.width),
                               uint32_t(image.height), uint32_t(image.depth),
                               uint32_t(image.array_size), image.format});
    }

    uint64_t reach(const Ref<Storage>& storage) {
        launch_.storages.push_back(storage);
        return processor_.address_of(*storage);
    }

    Storage* reach_pointer(const void* pointer) {
        if (!pointer) return nullptr;
        if (!processor_.facts().svm_capabilities)
            fail(CL_INVALID_OPERATION, "{} has no SVM", processor_.name);
        return reach_found(kernel_.context->shared.find(pointer));
    }

    Storage* reach_address(uint64_t address) {
        return address ? reach_found(kernel_.context->addressed.find(address)) : nullptr;
    }

    Storage* reach_found(const Ref<Storage>& storage) {
        if (storage) launch_.storages.push_back(storage);
        has_stray_pointer_ |= !storage;
        return storage.get();
    }

    /// The launch holds what the allocations are parts of. So their bytes outlive it, and yet a
    /// blocking free does not wait for every kernel that SYCL has enqueued.
    void reach_all_shared() {
        may_load_pointers_ = true;
        for (const Ref<Storage>& storage : kernel_.context->shared.all())
            launch_.storages.push_back(Ref(&storage->whole()));
    }

    void check_local_memory(uint64_t needed) const {
        if (uint64_t room = processor_.facts().local_bytes; needed > room)
            fail(CL_OUT_OF_RESOURCES, "{} needs {} bytes of local memory, and the device has {}",
                 kernel_.name(), needed, room);
    }

    [[noreturn]] void refuse(size_t index, const char* problem) const {
        fail(CL_INVALID_KERNEL_ARGS, "argument {} ({}) of {} {}", index,
             kernel_.description().arguments[index].name, kernel_.name(), problem);
    }

    Launch& launch_;
    Kernel& kernel_;
    Processor& processor_;
    /// If one of these holds is the last, the object must not be destroyed under the kernel's lock.
    SmallVector<Ref<Memory>, 8> held_;
    bool has_stray_pointer_ = false, may_load_pointers_ = false;
};

/// What a pointer that the kernel loads may point into, by address.
std::vector<Ref<Storage>> reached_by_pointers(const Launch& launch, Context& context,
                                              const Processor& processor) {
    std::vector<Ref<Storage>> storages = context.shared.all();
    for (const Ref<Storage>& storage : launch.storages)
        if (storage->has_public_address && processor.is_host() && !contains(storages, storage))
            storages.insert(
                std::ranges::upper_bound(storages, storage->address, {},
                                         [](const auto& each) { return each->address; }),
                storage);
    return storages;
}

}  // namespace

Command launch_command(Kernel& kernel, const Kernel::OnDevice& on, Processor& processor,
                       const Range& range) {
    Command command(std::in_place_type<Launch>);
    Launch& launch = std::get<Launch>(command);
    launch.range = range;
    launch.routine = on.routine;
    Binder binder(launch, kernel, processor);
    kernel.with_arguments([&](const Arguments& arguments) { binder.bind_all(arguments); });
    if (on.executable->variables) binder.bind_variables(on.executable->variables);
    binder.find_promises();
    if (!settings().check.empty())
        checking::bind({launch, processor, binder.checked,
                        reached_by_pointers(launch, *kernel.context, processor)});
    if (!volume(range.global_size)) command = Share{CL_COMMAND_NDRANGE_KERNEL};
    return command;
}

}  // namespace weftcl
