#include "devices/cuda/launches.h"

#include "devices/cuda/grids.h"
#include "devices/cuda/transfers.h"
#include "devices/printf.h"
#include "generated/layouts.h"

namespace weftcl::cuda {
namespace {

/// The least that a launch takes.
constexpr uint64_t LAUNCH_NS = 2000;
/// Events around a launch cost more than a short kernel, so its time is seldom measured anew.
constexpr uint64_t MEASURE_EVERY = 256;

constexpr uint64_t COUNTER_BYTES = protocol::printf::SLOT_BYTES;

/// Memory on the GPU for the length of one launch.
class Scratch : Pinned {
public:
    Scratch(Card& card, Lane& lane, uint64_t size)
        : card_(card), lane_(lane), block_(card.pool.take(size)) {
        block_.prepare(lane);
    }
    ~Scratch() { card_.pool.give_back(std::move(block_), std::array{&lane_}); }

    Address address() const { return block_.address; }
    void read(std::span<std::byte> to) { copy(Address(to.data()), address(), to.size()); }
    void write(Bytes from) { copy(address(), Address(from.data()), from.size()); }

private:
    void copy(Address to, Address from, uint64_t size) {
        copy_and_wait(card_, lane_, {to}, {from}, {size, 1, 1});
    }

    Card& card_;
    Lane& lane_;
    Block block_;
};

GpuUsage usage_of(const Context& context, FunctionHandle function, const Layout& layout,
                  uint64_t shared_bytes) {
    int registers = 0, local_bytes = 0, blocks = 0;
    uint64_t threads = volume(layout.grids[0].threads);
    context.call(cu::kernel_attribute, &registers, KernelAttribute::REGISTERS, function);
    context.call(cu::kernel_attribute, &local_bytes, KernelAttribute::LOCAL_BYTES, function);
    context.call(cu::resident_blocks, &blocks, function, int(threads), shared_bytes);
    return {.registers = uint64_t(registers),
            .local_bytes = uint64_t(local_bytes),
            .items_per_thread = volume(layout.local_size) / threads,
            .occupancy_percent = 100 * blocks * round_up(threads, protocol::grid::WARP_SIZE) /
                                 context.ask(Attribute::THREADS_PER_MULTIPROCESSOR)};
}

bool has_misaligned_pointer(const Launch& launch) {
    for (const protocol::Argument& argument : launch.routine->code->description().arguments) {
        bool is_pointer = argument.kind == protocol::ArgumentKind::global ||
                          argument.kind == protocol::ArgumentKind::constant;
        if (is_pointer &&
            load<Address>(&launch.block[argument.offset]) % protocol::grid::ARGUMENT_ALIGNMENT)
            return true;
    }
    return false;
}

void issue_grids(Card& card, Lane& lane, Launch& launch, const Chosen& chosen, size_t entry,
                 Layout& layout) {
    const protocol::Code& code = *chosen.code;
    const protocol::Kernel& kernel = launch.routine->code->launched_description();
    launch.write_sizes(layout.local_size);
    uint64_t shared_bytes = code.group_bytes + launch.local_argument_bytes +
                            code.item_bytes * volume(layout.local_size);
    FunctionHandle function = chosen.module->function(entry, shared_bytes);
    if (launch.equipper)
        launch.equipper->note(usage_of(card.context, function, layout, shared_bytes));
    SmallVector<void*, 32> parameters{launch.block.data(), nullptr};
    for (const protocol::Argument& argument : kernel.arguments)
        parameters.push_back(&launch.block[argument.offset]);
    for (Grid& grid : layout.grids) {
        LaunchConfiguration configuration{.shared_bytes = unsigned(shared_bytes),
                                          .stream = lane.handle,
                                          .attributes = &OVERLAPS,
                                          .attribute_count = card.capability >= OLDEST_TO_OVERLAP};
        std::copy(grid.blocks.begin(), grid.blocks.end(), configuration.blocks);
        std::copy(grid.threads.begin(), grid.threads.end(), configuration.threads);
        parameters[1] = grid.first_group.data();
        if (Result result = card.context.attempt(cu::launch, &configuration, function,
                                                 parameters.data(), nullptr))
            throw card.context.error(format("launching {}", kernel.name), result);
    }
}

}  // namespace

Chosen choose_code(Card& card, Launch& launch) {
    client::KernelCode& kernel = *launch.routine->code;
    launch.is_large |= has_misaligned_pointer(launch);
    Loader loader(card);
    client::Choice choice = kernel.choose(launch.facts(), &loader);
    if (!choice.code) throw Error{CL_OUT_OF_RESOURCES, kernel.failure()};
    Module& module = loader.module_of(*choice.code);
    if (choice.is_timed()) choice.record(std::max(module.recent_ns.load(), LAUNCH_NS));
    return {&choice.code->code, &module, choice.is_timed()};
}

void issue_launch(Card& card, Lane& lane, Launch& launch, const Chosen& chosen, bool may_time) {
    Module& module = *chosen.module;
    uint64_t items = items_in(launch.range.global_size);
    if (!items) return;
    Tuner::Pick pick = module.tuner.pick(items);
    Layout layout =
        lay_out(launch.range, *chosen.code, chosen.code->entries[pick.entry], card.multiprocessors);
    bool is_sampled = may_time && chosen.wants_time && module.timed_launches++ % MEASURE_EVERY == 0;
    if (!pick.is_trial && !is_sampled) {
        issue_grids(card, lane, launch, chosen, pick.entry, layout);
        auto is_shared = [](const Ref<Storage>& storage) { return storage->is_shared_virtual; };
        if (!launch.is_large &&
            std::none_of(launch.storages.begin(), launch.storages.end(), is_shared))
            lane.note_kernel();
        return;
    }

    Ref<Fence> start = lane.fence(true);
    issue_grids(card, lane, launch, chosen, pick.entry, layout);
    Ref<Fence> end = lane.fence(true);
    lane.then(lane.advance(), false, [=, module = Ref(&module)](cl_int status) {
        if (status != CL_COMPLETE) return;
        uint64_t nanoseconds = module->recent_ns = end->nanoseconds_since(*start);
        if (pick.is_trial) module->tuner.record(items, pick.entry, nanoseconds);
    });
}

void launch_and_conclude(Card& card, Lane& lane, Launch& launch, const Chosen& chosen) {
    const protocol::Code& code = *chosen.code;
    std::optional<Scratch> output, ledger;
    if (!code.printf_calls.empty()) {
        output.emplace(card, lane, protocol::features::PRINTF_BUFFER_BYTES);
        card.context.call(cu::fill_8, output->address(), uint8_t(0), COUNTER_BYTES, lane.handle);
        store(&launch.block[protocol::launch::PRINTF_BUFFER], output->address());
    }
    std::unique_ptr<Equipment> equipment;
    if (launch.equipper && launch.equipper->is_checking()) {
        Layout layout = lay_out(launch.range, code, code.entries.back(), card.multiprocessors);
        equipment = launch.equipper->equip(launch, code, layout.local_size);
    }
    AtExit finish([&] {
        if (equipment) equipment->finish();
    });
    if (equipment) {
        ledger.emplace(card, lane, equipment->ledger().size());
        equipment->aim_at(launch, ledger->address());
        ledger->write(equipment->ledger());
    }
    issue_launch(card, lane, launch, chosen, true);
    lane.drain();

    if (ledger) ledger->read(equipment->ledger());
    if (!output) return;
    std::vector<std::byte> records(COUNTER_BYTES);
    output->read(records);
    uint64_t wanted = saturating_add(COUNTER_BYTES, load<uint64_t>(records.data()));
    records.resize(std::min(wanted, protocol::features::PRINTF_BUFFER_BYTES));
    output->read(records);
    print_records(code, records);
}

}  // namespace weftcl::cuda
