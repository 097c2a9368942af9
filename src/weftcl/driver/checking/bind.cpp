// Gives checked code its hidden arguments: the bounds of each pointer, shadows, and a ledger.
#include "checking/buffer_state.h"
#include "checking/findings.h"
#include "checking/ledger.h"
#include "core/instruments.h"
#include "support/settings.h"
#include "support/text.h"

namespace weftcl::checking {
namespace {

namespace checks = protocol::checks;
namespace layout = protocol::launch;
using protocol::ArgumentKind;
using protocol::Mapping;

/// The offsets in the launch block of a pointer's hidden arguments; see `checks.Extent`.
struct Slots {
    uint64_t before, readable, writable, shadow, watch, record;
};

struct Pointer {
    protocol::Bounds bounds;
    Slots slots;
    /// Null if all of the buffer had been written when the launch was queued.
    std::shared_ptr<WrittenRecord> record;
};

uint64_t shadow_bytes(uint64_t size, const protocol::ShadowNeed& need) {
    return round_up(divide_up(size, need.granule), checks::SHADOW_CELLS) * need.cell_bytes;
}

struct Run final : Equipment {
    void finish() override {
        try {
            findings->close();
        } catch (const std::bad_alloc&) {
            say("findings are lost, because memory has run out");
        }
    }

    std::span<std::byte> ledger() override { return findings->bytes(); }

    void aim_at(Launch& launch, uint64_t address) override {
        findings->move_to(address);
        store(&launch.block[ledger_slot], address);
    }

    Ref<Ledger> findings;
    uint64_t ledger_slot = 0;
    std::deque<SparseMemory> shadows;
};

class CheckedLaunch final : public Equipper {
public:
    explicit CheckedLaunch(const Binding& binding)
        : shared_(binding.shared.begin(), binding.shared.end()) {
        Launch& launch = binding.launch;
        const protocol::Kernel& kernel = launch.routine->code->launched_description();
        size_t next = binding.arguments.size();
        auto hidden = [&] { return kernel.arguments.at(next++).offset; };
        ledger_slot_ = hidden();
        for (size_t index = 0; index < binding.arguments.size(); index++) {
            ArgumentKind kind = kernel.arguments[index].kind;
            Storage* storage = binding.arguments[index].storage;
            if (kind == ArgumentKind::image && storage) count_as_written(*storage);
            if (kind != ArgumentKind::global && kind != ArgumentKind::constant &&
                kind != ArgumentKind::local)
                continue;
            Slots slots{hidden(), hidden(), hidden(), hidden(), hidden(), hidden()};
            Pointer pointer{bounds_of(binding, index), slots};
            write_bounds(launch, pointer);
            if (storage) watch(launch, pointer, *storage, binding.processor.is_host());
            pointers_.emplace(index, pointer);
        }
    }

    bool is_checking() const override { return true; }

    std::unique_ptr<Equipment> equip(Launch& launch, const protocol::Code& code,
                                     const Size& local_size) const override {
        protocol::Scene scene = scene_of(launch, code, local_size);
        auto briefing = briefing_for(scene.kernel, scene.sites);
        auto run = std::make_unique<Run>();
        for (const auto& [_, pointer] : pointers_)  // Earlier launches may have completed a record.
            if (pointer.record && pointer.record->is_complete())
                store(&launch.block[pointer.slots.record], uint64_t{0});
        place_local_shadows(launch, briefing->shadows);
        map_global_shadows(launch, briefing->shadows, *run);
        run->findings = make<Ledger>(std::move(scene), briefing->site_count, shared_);
        run->ledger_slot = ledger_slot_;
        run->aim_at(launch, reinterpret_cast<uint64_t>(run->ledger().data()));
        run->findings->open();
        return run;
    }

private:
    static protocol::Bounds bounds_of(const Binding& binding, size_t index) {
        const protocol::Kernel& kernel = binding.launch.routine->code->description();
        const Binding::Argument& argument = binding.arguments[index];
        if (kernel.arguments[index].kind == ArgumentKind::local) return {argument.local_bytes};
        auto value = load<uint64_t>(&binding.launch.block[kernel.arguments[index].offset]);
        Storage* storage = argument.storage;
        if (!storage && argument.is_svm_pointer)  // It may point just past the end.
            for (const Ref<Storage>& each : binding.shared)
                if (reinterpret_cast<uint64_t>(each->address) + each->size == value)
                    storage = each.get();
        if (!storage) return {.address = value};
        uint64_t start = binding.processor.address_of(*storage);
        // Real programs rely on such writes, and could be checked no further without them.
        bool is_read_only =
            storage->flags & CL_MEM_READ_ONLY && !is_ignored("read-only-write", kernel.name);
        return {storage->size, value - start, start, is_read_only};
    }

    static void write_bounds(Launch& launch, const Pointer& pointer) {
        const auto& [bounds, slots, _] = pointer;
        uint64_t after = bounds.size - bounds.before;
        store(&launch.block[slots.before], bounds.before);
        store(&launch.block[slots.readable], after);
        store(&launch.block[slots.writable], bounds.is_read_only ? -bounds.before : after);
        uint64_t factor = settings().check == "races" ? checks::LARGEST_CELL_BYTES : 1;
        if (saturating_multiply(bounds.size, factor) >= layout::SMALL_LIMIT) launch.is_large = true;
    }

    static void watch(Launch& launch, Pointer& pointer, Storage& storage, bool is_on_host) {
        auto wants = [&](std::string_view kind) {
            return !is_ignored(kind, launch.routine->code->description().name);
        };
        protocol::Bounds& bounds = pointer.bounds;
        bounds.is_write_only = storage.flags & CL_MEM_WRITE_ONLY && wants("write-only-read");
        if (cl_bitfield flags = map_flags_of(storage); flags && wants("mapped-access"))
            bounds.mapping = flags == CL_MAP_READ ? Mapping::reading : Mapping::writing;
        if (is_on_host) pointer.record = record_of(storage);

        uint64_t bits = pointer.record ? checks::HAS_RECORD : 0;
        if (bounds.is_write_only || bounds.mapping == Mapping::writing) bits |= checks::BARS_READS;
        if (bounds.mapping != Mapping::none) bits |= checks::BARS_WRITES;
        store(&launch.block[pointer.slots.watch], bits);
        if (pointer.record)
            store(&launch.block[pointer.slots.record],
                  pointer.record->bytes.data() + storage.offset + bounds.before);
    }

    protocol::Scene scene_of(const Launch& launch, const protocol::Code& code,
                             const Size& local_size) const {
        const protocol::Kernel& kernel = launch.routine->code->description();
        const Range& range = launch.range;
        protocol::Scene scene{.kernel = kernel.name,
                              .sites = code.check_sites,
                              .dimensions = range.dimensions,
                              .offset = range.offset,
                              .global_size = range.global_size,
                              .local_size = local_size};
        for (const auto& [index, pointer] : pointers_)
            scene.bounds.emplace_back(index, pointer.bounds);
        for (size_t index = 0; index < kernel.arguments.size(); index++) {
            if (kernel.arguments[index].kind != ArgumentKind::image) continue;
            // In `launch.IMAGE_FORMAT`, the sizes follow the address and the two pitches.
            auto sizes = load<std::array<uint32_t, 4>>(
                &launch.block[kernel.arguments[index].offset + 3 * sizeof(uint64_t)]);
            scene.images.push_back({index, {sizes[0], sizes[1], sizes[2], sizes[3]}});
        }
        return scene;
    }

    void place_local_shadows(Launch& launch, std::span<const protocol::ShadowNeed> needs) const {
        for (const protocol::ShadowNeed& need : needs) {
            const auto& [bounds, slots, _] = pointers_.at(need.argument);
            if (bounds.address) continue;
            store(&launch.block[slots.shadow], launch.local_argument_bytes);
            launch.local_argument_bytes += round_up(shadow_bytes(bounds.size, need), ALIGNMENT);
        }
    }

    /// Arguments that are the same buffer share a shadow. A buffer that none writes needs none.
    void map_global_shadows(Launch& launch, std::span<const protocol::ShadowNeed> needs,
                            Run& run) const {
        auto key_of = [&](const protocol::ShadowNeed& need) {
            const protocol::Bounds& bounds = pointers_.at(need.argument).bounds;
            return Size{bounds.address.value_or(0), bounds.size, need.granule};
        };
        std::map<Size, std::byte*> shadows;
        for (const protocol::ShadowNeed& need : needs) {
            Size key = key_of(need);
            if (need.is_written && key[0] && key[1] && !shadows.contains(key))
                shadows[key] = run.shadows.emplace_back(shadow_bytes(key[1], need)).data();
        }
        for (const protocol::ShadowNeed& need : needs)
            if (auto found = shadows.find(key_of(need)); found != shadows.end())
                store(&launch.block[pointers_.at(need.argument).slots.shadow], found->second);
    }

    const std::vector<Ref<Storage>> shared_;
    uint64_t ledger_slot_;
    /// By argument.
    std::map<uint64_t, Pointer> pointers_;
};

}  // namespace

void bind(const Binding& binding) {
    // A GPU cannot reach the records of what has been written.
    if (!binding.processor.is_host())
        for (const Ref<Storage>& storage : binding.launch.storages) count_as_written(*storage);
    binding.launch.equipper = make<CheckedLaunch>(binding);
}

}  // namespace weftcl::checking
