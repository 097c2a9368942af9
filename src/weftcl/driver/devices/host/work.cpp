#include "devices/host/work.h"

#include "debugging/crashes.h"
#include "debugging/watched_kernel.h"
#include "devices/host/grouping.h"
#include "devices/host/kernel_thread.h"
#include "devices/host/pace.h"
#include "devices/host/transfers.h"
#include "devices/printf.h"
#include "generated/layouts.h"
#include "support/error.h"
#include "support/machine.h"
#include "support/sync.h"
#include "support/threads.h"

namespace weftcl::host {
namespace {

/// A unit of a transfer is worth waking a thread for, and is a multiple of every fill pattern.
constexpr uint64_t UNIT_BYTES = 256 << 10;
constexpr uint64_t IMMEDIATE_BYTES = 32 << 10;
constexpr uint64_t IMMEDIATE_ITEMS = 1024, BOUNDED_ITEMS = 1 << 26;
/// More work-items run at once too, if they have taken less time than handing them over would.
/// Their number limits the harm when that no longer holds.
constexpr uint64_t MOST_LIGHT_ITEMS = 1 << 16, LIGHT_NS = 2 * JOINING_NS;
using protocol::launch::WIDEST_VECTOR;
constexpr uint64_t LONG_ROW = 8 * WIDEST_VECTOR;
/// Arenas up to this size are not weighed against the machine's memory.
constexpr uint64_t MODEST_ARENA = 1 << 20;
/// A launch that has taken less than this is not worth a look at the processor's clock.
constexpr uint64_t BRIEF_NS = 1'000'000;
/// How often a long launch asks whether better code has arrived.
constexpr uint64_t LOOK_FOR_CODE_NS = 1'000'000;
/// A launch is taken to have done at least this share of its work. Its first chunks also wait for
/// threads and new pages, and would make a launch of 2 ms look like one of 60.
constexpr double LEAST_SHARE_DONE = 0.25;

using protocol::features::PRINTF_BUFFER_BYTES;

/// An arena holds the local arguments, then the group's variables, then each work-item's.
uint64_t arena_bytes(const protocol::Code& code, const Size& local, uint64_t local_argument_bytes) {
    uint64_t bytes = local_argument_bytes + code.group_bytes;
    if (!code.item_bytes) return bytes;
    return bytes + code.item_bytes * round_up(local[0], code.width) * local[1] * local[2];
}

Size flattened(Size local, const protocol::Code& code) {
    for (uint64_t d : code.flat_dimensions) local[d % local.size()] = 1;
    return local;
}

unsigned threads_with_room(const Launch& launch, uint64_t arena, unsigned threads) {
    static const uint64_t memory = usable_memory();
    if (arena > memory)
        fail(CL_OUT_OF_RESOURCES,
             "a work-group of {} needs {} bytes of private memory, and the device has {}",
             launch.routine->code->description().name, arena, memory);
    return std::min<uint64_t>(threads, memory / arena);
}

bool is_watched() {
    static const bool is_wanted = debugging::WatchedKernel::is_wanted();
    return is_wanted;
}

class AllUnits final : public Units {
public:
    explicit AllUnits(uint64_t count) : count_(count) {}
    bool next(uint64_t& first, uint64_t& end) override {
        first = 0;
        end = std::exchange(count_, 0);
        return end != 0;
    }

private:
    uint64_t count_;
};

}  // namespace

Work::Work(const Command& command, unsigned threads) : threads(threads) {
    if (const auto* launch = std::get_if<Launch>(&command))
        has_code_ = launch->routine->code->expect(launch->facts());
}

void Work::prepare(Command& command, bool is_starting) {
    if (is_prepared) return;
    if (auto* launch = std::get_if<Launch>(&command)) return prepare_launch(*launch, is_starting);
    is_prepared = true;
    if (auto* copy = std::get_if<Copy>(&command))
        prepare_transfer(copy->extent);
    else if (auto* fill = std::get_if<Fill>(&command))
        prepare_transfer(fill->extent);
    else if (std::holds_alternative<Marker>(command) || std::holds_alternative<Share>(command))
        prepare_transfer({0, 0, 0});
}

void Work::prepare_transfer(const Size& extent) {
    units = divide_up(volume(extent), UNIT_BYTES);
    duration = volume(extent) <= IMMEDIATE_BYTES ? Duration::IMMEDIATE : Duration::BOUNDED;
}

void Work::prepare_launch(Launch& launch, bool is_starting) {
    if (!has_code_ && !is_starting) return;
    if (!choice_.code && launch.routine->code->calls_for_pause()) {
        if (!is_starting) return;
        launch.routine->code->pause();
    }
    if (!choice_.code) choice_ = launch.routine->code->choose(launch.facts());
    if (!choice_.code) throw Error{CL_OUT_OF_RESOURCES, {}};  // `choose` has printed why.
    const protocol::Code& code = choice_.code->code;
    bool is_plain = code.printf_calls.empty() && !launch.equipper;
    if (!is_plain && !is_starting) return;
    // Both codes must suit the same work-groups.
    if (choice_.rival &&
        (launch.has_aftermath(code) || !code.free_tile != !choice_.rival->code.free_tile))
        choice_.rival = nullptr;

    items_ = volume(launch.range.global_size);
    std::optional<float> work_ns = expected_ns(*choice_.code, items_);
    bool is_light =
        items_ <= IMMEDIATE_ITEMS || (items_ <= MOST_LIGHT_ITEMS && work_ns && *work_ns < LIGHT_NS);
    if (code.is_loop_free && items_ <= BOUNDED_ITEMS)
        duration = is_plain && is_light ? Duration::IMMEDIATE : Duration::BOUNDED;
    Size local = local_size_for(launch.range);
    if (launch.equipper) equipment_ = launch.equipper->equip(launch, code, local);
    if (!code.printf_calls.empty()) {
        printf_buffer_ = Allocation(PRINTF_BUFFER_BYTES);
        if (!printf_buffer_.data()) fail(CL_OUT_OF_RESOURCES, "the system refused a printf buffer");
        store(printf_buffer_.data(), uint64_t(0));
        store(&launch.block[protocol::launch::PRINTF_BUFFER], printf_buffer_.data());
    }
    units = launch.write_sizes(local);
    store(&launch.block[protocol::launch::CACHE_BYTES], last_cache().bytes_for(threads));
    arena_bytes_ = arena_bytes(code, local, launch.local_argument_bytes);
    if (choice_.rival)
        arena_bytes_ = std::max(arena_bytes_, arena_for(choice_.rival->code, launch));
    if (arena_bytes_ > MODEST_ARENA) {
        threads = threads_with_room(launch, arena_bytes_, threads);
        duration = std::min(duration, Duration::BOUNDED);
    }
    // Groups that are as few as the threads may wait for each other, and must all run at once.
    if (work_ns && (code.is_loop_free || (code.free_tile ? items_ : units) > threads))
        first_threads = threads_worth(*work_ns, threads);
    is_prepared = true;
}

Size Work::local_size_for(const Range& range) const {
    const protocol::Code& code = choice_.code->code;
    if (!code.free_tile) {
        if (range.has_local_size()) return range.local_size;
        // The kernel can tell, so all its variants get the size that the program may have asked
        // for.
        return dividing_local_size(range.global_size, protocol::launch::SUB_GROUP_SIZE, threads);
    }
    // One thread runs all of an immediate launch.
    Size local = duration == Duration::IMMEDIATE ? range.global_size : shared_local_size(range);
    for (const client::LoadedCode* each : {choice_.code, choice_.rival})
        if (each) local = flattened(local, each->code);
    return local;
}

/// For free code, whose groups the threads share out.
Size Work::shared_local_size(const Range& range) const {
    const protocol::Code& code = choice_.code->code;
    auto choose = code.is_loop_free ? free_local_size : spread_local_size;
    // Both make groups longest in dimension 0.
    auto turn = [&](Size size) {
        std::swap(size[0], size[code.inner_dimension % size.size()]);
        return size;
    };
    Size tile = *code.free_tile;
    for (size_t d = 0; choice_.rival && d < tile.size(); d++)
        tile[d] = std::max(tile[d], choice_.rival->code.free_tile.value_or(tile)[d]);
    Size local = turn(choose(turn(range.global_size), turn(tile), threads));
    // Long rows will then also suit the better code that may arrive during the launch.
    for (uint64_t& size : local) size = size < LONG_ROW ? size : round_up(size, WIDEST_VECTOR);
    for (const client::LoadedCode* each : {choice_.code, choice_.rival}) {
        if (!each) continue;
        uint64_t& size = local[each->code.inner_dimension % local.size()];
        size = round_up(size, each->code.start_step);
    }
    for (size_t d = 0; d < local.size(); d++) local[d] = std::min(local[d], range.global_size[d]);
    return local;
}

bool Work::suits_caller(const Command& command) {
    bool runs_code =
        std::holds_alternative<Launch>(command) || std::holds_alternative<NativeKernel>(command);
    return !runs_code || has_stack_for_kernels();
}

void Work::start() {
    if (!choice_.code || !choice_.is_timed()) return;
    std::optional<float> work_ns = expected_ns(*choice_.code, items_);
    bool is_brief =
        duration == Duration::IMMEDIATE || choice_.weight > 1 || (work_ns && *work_ns < BRIEF_NS);
    stopwatch_.emplace(!is_brief);
}

void Work::run(Command& command, Units& source) const {
    uint64_t first = 0, end = 0;
    if (auto* launch = std::get_if<Launch>(&command)) {
        const auto* loaded = choice_.rival ? hold_contest(*launch, source) : choice_.code;
        while (loaded) loaded = run_groups(*loaded, *launch, source);
    } else if (auto* copy = std::get_if<Copy>(&command)) {
        std::optional<debugging::WatchedTransfer> watched;
        if (is_watched() && !(copy->to.storage && copy->from.storage)) watched.emplace();
        while (source.next(first, end))
            copy_bytes(*copy, first * UNIT_BYTES, std::min(end * UNIT_BYTES, volume(copy->extent)));
    } else if (auto* fill = std::get_if<Fill>(&command)) {
        while (source.next(first, end))
            fill_bytes(*fill, first * UNIT_BYTES, std::min(end * UNIT_BYTES, volume(fill->extent)));
    } else if (auto* native = std::get_if<NativeKernel>(&command)) {
        call_program(native->function, native->arguments.data());
    }
}

const client::LoadedCode* Work::hold_contest(const Launch& launch, Units& source) const {
    KernelScope scope(launch.block, arena_bytes_, choice_.code->code.flushes_denormals);
    uint64_t group_items = divide_up(volume(launch.range.global_size), units);
    for (uint64_t first = 0, end = 0; choice_.is_contested();) {
        if (!source.next(first, end)) return nullptr;
        client::Trial trial = choice_.begin_trial();
        std::optional<debugging::WatchedKernel> watched;
        if (is_watched()) watched.emplace(launch.routine->code->description().name, *trial.code);
        uint64_t began = now_ns();
        trial.code->entry(scope.block, first, end, scope.arena);
        choice_.end_trial(trial, (end - first) * group_items, now_ns() - began);
    }
    return choice_.begin_trial().code;
}

const client::LoadedCode* Work::run_groups(const client::LoadedCode& loaded, const Launch& launch,
                                           Units& source) const {
    bool is_first = &loaded == choice_.code;
    KernelScope scope(launch.block, is_first ? arena_bytes_ : arena_for(loaded.code, launch),
                      loaded.code.flushes_denormals);
    std::optional<debugging::WatchedKernel> watched;
    if (is_watched()) watched.emplace(launch.routine->code->description().name, loaded);
    // A printf buffer or a checker's shadow fits only the code that it was set up for.
    bool may_change =
        is_first && stopwatch_ && choice_.may_improve() && !equipment_ && !printf_buffer_.data();
    uint64_t done = 0, last_look = may_change ? now_ns() : 0;
    for (uint64_t first = 0, end = 0; source.next(first, end);) {
        loaded.entry(scope.block, first, end, scope.arena);
        done += end - first;
        if (!may_change || now_ns() - last_look < LOOK_FOR_CODE_NS) continue;
        last_look = now_ns();
        double share = double(done * std::min<uint64_t>(threads, units)) / double(units);
        share = std::clamp(share, LEAST_SHARE_DONE, 1.0);
        const client::LoadedCode& best =
            choice_.reconsider(launch.facts(), stopwatch_->elapsed_ns(), share);
        if (&best != &loaded && can_go_on_with(best.code, launch)) return &best;
    }
    return nullptr;
}

uint64_t Work::arena_for(const protocol::Code& code, const Launch& launch) const {
    auto local = load<Size>(&launch.block[protocol::launch::LOCAL_SIZE]);
    return arena_bytes(code, local, launch.local_argument_bytes);
}

/// The work-groups, and the number of threads that memory allows, were settled for the first code.
bool Work::can_go_on_with(const protocol::Code& code, const Launch& launch) const {
    auto local = load<Size>(&launch.block[protocol::launch::LOCAL_SIZE]);
    size_t inner = code.inner_dimension % local.size();
    bool starts_right =
        local[inner] % code.start_step == 0 || local[inner] >= launch.range.global_size[inner];
    return (code.free_tile || !choice_.code->code.free_tile) && starts_right &&
           flattened(local, code) == local &&
           arena_for(code, launch) <= std::max(arena_bytes_, MODEST_ARENA);
}

uint64_t Work::run_all(Command& command) const {
    AllUnits all(units);
    bool relies_on_pace = duration == Duration::IMMEDIATE && items_ > IMMEDIATE_ITEMS;
    uint64_t began = relies_on_pace ? now_ns() : 0;
    run(command, all);
    return relies_on_pace ? now_ns() - began : 0;
}

void Work::finish(uint64_t work_ns) {
    if (work_ns && choice_.code) note_pace(*choice_.code, items_, work_ns);
    if (stopwatch_) choice_.record(stopwatch_->elapsed_ns());
    if (auto equipment = std::move(equipment_)) equipment->finish();
    if (printf_buffer_.data()) {
        Allocation buffer = std::move(printf_buffer_);
        print_records(choice_.code->code, {buffer.data(), PRINTF_BUFFER_BYTES});
    }
}

}  // namespace weftcl::host
