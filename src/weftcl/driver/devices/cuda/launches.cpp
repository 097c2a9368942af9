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

/// CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION: the GPU may set the kernel up while the
/// one before it ends. Our code for these cards waits for that one by itself.
constexpr LaunchAttribute OVERLAPS{.id = 6, .value = 1};
constexpr int OLDEST_TO_OVERLAP = 90;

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
    auto [x, y, z] = launch.range.global_size;
    uint64_t items = saturating_multiply(saturating_multiply(x, y), z);
    if (!items) return;
    Tuner::Pick pick = may_time ? module.tuner.pick(items) : Tuner::Pick{module.tuner.best(items)};
    Layout layout =
        lay_out(launch.range, *chosen.code, chosen.code->entries[pick.entry], card.multiprocessors);
    bool is_sampled = may_time && chosen.wants_time && module.timed_launches++ % MEASURE_EVERY == 0;
    if (!pick.is_trial && !is_sampled)
        return issue_grids(card, lane, launch, chosen, pick.entry, layout);

    Ref<Fence> start = lane.fence(true);
    issue_grids(card, lane, launch, chosen, pick.entry, layout);
    Ref<Fence> end = lane.fence(true);
    lane.then(lane.advance(), false, [=, module = Ref(&module)](cl_int status) {
        if (status != CL_COMPLETE) return;
        uint64_t nanoseconds = module->recent_ns = end->nanoseconds_since(*start);
        if (pick.is_trial) module->tuner.record(items, pick.entry, nanoseconds);
    });
}

void launch_and_print(Card& card, Lane& lane, Launch& launch, const Chosen& chosen) {
    constexpr uint64_t SIZE = protocol::features::PRINTF_BUFFER_BYTES;
    constexpr uint64_t COUNTER_BYTES = protocol::printf::SLOT_BYTES;
    Block buffer = card.pool.take(SIZE);
    AtExit give_back([&] { card.pool.give_back(std::move(buffer), std::array{&lane}); });
    buffer.prepare(lane);
    card.context.call(cu::fill_8, buffer.address, uint8_t(0), COUNTER_BYTES, lane.handle);
    store(&launch.block[protocol::launch::PRINTF_BUFFER], buffer.address);
    issue_launch(card, lane, launch, chosen, true);
    lane.drain();

    std::vector<std::byte> records(COUNTER_BYTES);
    auto fetch = [&] {
        copy_and_wait(card, lane, {reinterpret_cast<Address>(records.data())}, {buffer.address},
                      {records.size(), 1, 1});
    };
    fetch();
    records.resize(std::min(saturating_add(COUNTER_BYTES, load<uint64_t>(records.data())), SIZE));
    fetch();
    print_records(*chosen.code, records);
}

}  // namespace weftcl::cuda
