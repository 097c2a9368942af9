// Gives checked code its hidden arguments: the bounds of each pointer, shadows, and a ledger.
#include "checking/findings.h"
#include "checking/ledger.h"
#include "checking/sparse_memory.h"
#include "core/instruments.h"
#include "support/settings.h"
#include "support/text.h"

namespace weftcl::checking {
namespace {

namespace checks = protocol::checks;
namespace layout = protocol::launch;
using protocol::ArgumentKind;

/// The offsets in the launch block of a pointer's hidden arguments; see `checks.Extent`.
struct Slots {
    uint64_t before, readable, writable, shadow;
};

struct Pointer {
    protocol::Bounds bounds;
    Slots slots;
};

uint64_t shadow_bytes(uint64_t size, const protocol::ShadowNeed& need) {
    return round_up(divide_up(size, need.granule), checks::SHADOW_CELLS) * need.cell_bytes;
}

struct Run final : Equipment {
    void finish() override {
        try {
            ledger->close();
        } catch (const std::bad_alloc&) {
            say("findings are lost, because memory has run out");
        }
    }

    Ref<Ledger> ledger;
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
            if (kind != ArgumentKind::global && kind != ArgumentKind::constant &&
                kind != ArgumentKind::local)
                continue;
            Pointer pointer{bounds_of(binding, index), {hidden(), hidden(), hidden(), hidden()}};
            write_bounds(launch, pointer);
            pointers_.emplace(index, pointer);
        }
    }

    std::unique_ptr<Equipment> equip(Launch& launch, const protocol::Code& code,
                                     const Size& local_size) const override {
        protocol::Scene scene = scene_of(launch, code, local_size);
        auto briefing = briefing_for(scene.kernel, scene.sites);
        auto run = std::make_unique<Run>();
        place_local_shadows(launch, briefing->shadows);
        map_global_shadows(launch, briefing->shadows, *run);
        run->ledger = make<Ledger>(std::move(scene), briefing->site_count, shared_);
        store(&launch.block[ledger_slot_], run->ledger->address());
        run->ledger->open();
        return run;
    }

private:
    static protocol::Bounds bounds_of(const Binding& binding, size_t index) {
        const protocol::Kernel& kernel = binding.launch.routine->code->description();
        const Binding::Argument& argument = binding.arguments[index];
        if (kernel.arguments[index].kind == ArgumentKind::local) return {argument.local_bytes};
        auto value = load<uint64_t>(&binding.launch.block[kernel.arguments[index].offset]);
        const Storage* storage = argument.storage;
        if (!storage && argument.is_svm_pointer)  // It may point just past the end.
            for (const Ref<Storage>& each : binding.shared)
                if (reinterpret_cast<uint64_t>(each->address) + each->size == value)
                    storage = each.get();
        if (!storage) return {.address = value};
        auto start = reinterpret_cast<uint64_t>(storage->address);
        // Real programs rely on such writes, and could be checked no further without them.
        bool is_read_only =
            storage->flags & CL_MEM_READ_ONLY && !is_ignored("read-only-write", kernel.name);
        return {storage->size, value - start, start, is_read_only};
    }

    static void write_bounds(Launch& launch, const Pointer& pointer) {
        const auto& [bounds, slots] = pointer;
        uint64_t after = bounds.size - bounds.before;
        store(&launch.block[slots.before], bounds.before);
        store(&launch.block[slots.readable], after);
        store(&launch.block[slots.writable], bounds.is_read_only ? -bounds.before : after);
        store(&launch.block[slots.shadow], uint64_t{0});
        uint64_t factor = settings().check == "races" ? checks::LARGEST_CELL_BYTES : 1;
        if (saturating_multiply(bounds.size, factor) >= layout::SMALL_LIMIT) launch.is_large = true;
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
            const auto& [bounds, slots] = pointers_.at(need.argument);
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
    static std::atomic<bool> has_warned{false};
    if (binding.processor.is_host())
        binding.launch.equipper = make<CheckedLaunch>(binding);
    else if (!has_warned.exchange(true))
        say(format("kernels on {} are not checked; those on the CPU device are",
                   binding.processor.name));
}

}  // namespace weftcl::checking
