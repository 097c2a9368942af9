#include "devices/cuda/lane.h"

#include <ctime>

#include "support/small_vector.h"
#include "support/threads.h"

namespace weftcl::cuda {
namespace {

constexpr unsigned NON_BLOCKING_STREAM = 1, UNTIMED_EVENT = 2;
constexpr uint64_t TIDY_EVERY = 256;

/// Only CUDA tells of a fault, so a wait watches its beacon for no longer than this.
constexpr uint64_t BEACON_NS = 1'000'000;
constexpr uint64_t LONG_WAIT_NS = 20'000;
// A wait spins at first. Then it sleeps for a small share of the time that it has taken so far.
constexpr uint64_t SPIN_NS = 10'000'000, SLEEP_SHARE = 128, LONGEST_SLEEP_NS = 1'000'000;

StreamHandle create_stream(const Context& context) {
    StreamHandle handle = nullptr;
    context.call(cu::create_stream, &handle, NON_BLOCKING_STREAM);
    return handle;
}

void pause_after(uint64_t waited_ns) {
    if (waited_ns < SPIN_NS) return;
    timespec pause{0, long(std::min(waited_ns / SLEEP_SHARE, LONGEST_SLEEP_NS))};
    nanosleep(&pause, nullptr);
}

}  // namespace

Fence::Fence(Lane& lane, bool is_timed) : lane(lane), is_timed(is_timed), ticket(lane.issued()) {
    {
        Lock lock(lane.spares_mutex_);
        if (auto& spares = lane.spare_events_[is_timed]; !spares.empty()) {
            handle = spares.back();
            spares.pop_back();
        }
    }
    if (!handle) lane.context.call(cu::create_event, &handle, is_timed ? 0 : UNTIMED_EVENT);
    lane.context.call(cu::record_event, handle, lane.handle);
}

Fence::~Fence() {
    Lock lock(lane.spares_mutex_);
    lane.spare_events_[is_timed].push_back(handle);
}

uint64_t Fence::nanoseconds_since(const Fence& earlier) const {
    float milliseconds = 0;
    // A beacon may be lit a moment before CUDA has noted the event in front of it.
    while (lane.context.attempt(cu::elapsed_time, &milliseconds, earlier.handle, handle) ==
           NOT_READY)
        relax();
    return uint64_t(std::max(double(milliseconds), 0.0) * 1e6);
}

Lane::Lane(const Context& context, Beacons& beacons)
    : context(context), handle(create_stream(context)), beacons_(beacons), beacon_(beacons.add()) {}

Ref<Fence> Lane::fence(bool is_timed) {
    Lock lock(mutex_);
    if (++additions_ % TIDY_EVERY == 0) is_cluttered_ = true;
    return fences_.emplace_back(make<Fence>(*this, is_timed));
}

Ref<Fence> Lane::find_fence(Ticket ticket) {
    Lock lock(mutex_);
    auto is_earlier = [&](const Ref<Fence>& each) { return each->ticket < ticket; };
    auto found = std::partition_point(fences_.begin(), fences_.end(), is_earlier);
    return found == fences_.end() ? nullptr : *found;
}

Ref<Fence> Lane::fence_after(Ticket ticket) {
    Ref<Fence> found = find_fence(ticket);
    return found ? found : fence();
}

void Lane::follow(Lane& other, Ticket ticket) {
    if (&other != this && !other.has_passed(ticket))
        context.call(cu::follow_event, handle, other.fence_after(ticket)->handle, 0u);
}

void Lane::order(StreamHandle leader, StreamHandle follower) {
    // A wait is for the recording that the event has at that moment, so one event serves all.
    if (!handover_) context.call(cu::create_event, &handover_, UNTIMED_EVENT);
    context.call(cu::record_event, handover_, leader);
    context.call(cu::follow_event, follower, handover_, 0u);
}

void Lane::hold(Ref<const Counted> object) {
    Lock lock(mutex_);
    if (!held_.empty() && held_.back().second == object) {
        held_.back().first = issued();
        return;
    }
    held_.emplace_back(issued(), std::move(object));
    if (++additions_ % TIDY_EVERY == 0) is_cluttered_ = true;
}

void Lane::tidy() {
    if (!is_cluttered_.load(std::memory_order_relaxed) || !is_cluttered_.exchange(false)) return;
    // The GPU seldom has reached the newest fence, so ever older ones are tried.
    Ticket newest = issued(), passed = passed_.load();
    for (Ticket ahead = newest - std::min(passed, newest); ahead; ahead /= 2)
        if (status_of(passed + ahead) <= 0) return;
}

void Lane::then(Ticket ticket, bool is_urgent, std::function<void(cl_int)> function) {
    {
        Lock lock(mutex_);
        if (!has_passed(ticket)) {
            if (is_urgent && !has_watcher_ && !start_thread("weftcl-gpu", [this] { watch(); }))
                fail(CL_OUT_OF_HOST_MEMORY, "the system refused to start a thread");
            sequels_.emplace(ticket, Sequel{is_urgent, std::move(function)});
            has_watcher_ |= is_urgent;
            urgent_count_ += is_urgent;
            if (is_urgent) has_urgent_.notify_all();
            return;
        }
    }
    function(CL_COMPLETE);
}

void Lane::watch() {
    Lock lock(mutex_);
    for (uint64_t since = now_ns(); urgent_count_ || now_ns() - since < IDLE_THREAD_NS;) {
        if (!urgent_count_) {
            has_urgent_.wait(mutex_, IDLE_THREAD_NS);
            if (urgent_count_) since = now_ns();
            continue;
        }
        Ticket earliest = sequels_.begin()->first;
        Unlock unlock(mutex_);
        if (status_of(earliest) > 0)
            pause_after(now_ns() - since);
        else
            since = now_ns();
    }
    has_watcher_ = false;
}

cl_int Lane::status_of(Ticket ticket) try {
    if (has_passed(ticket)) return CL_COMPLETE;
    Ref<Fence> fence = fence_after(ticket);
    return conclude(fence->ticket, context.attempt(cu::query_event, fence->handle));
} catch (const Error&) {
    // No event could be recorded. The stream tells why, if the fault is the GPU's.
    Ticket newest = issued();
    return conclude(newest, context.attempt(cu::query_stream, handle));
}

cl_int Lane::ask(Ticket ticket) {
    // While nothing follows the work, the stream can be asked, which spares an event.
    if (ticket != issued() || has_passed(ticket)) return status_of(ticket);
    return conclude(ticket, context.attempt(cu::query_stream, handle));
}

cl_int Lane::wait_for(Ticket ticket, uint64_t patience_ns, uint64_t start_ns) {
    if (has_passed(ticket) || !patience_ns) return ask(ticket);
    bool is_kernel = ticket == kernel_ticket_.load(std::memory_order_relaxed);
    if (ticket == issued() && now_ns() - start_ns < BEACON_NS &&
        beacons_.light(beacon_, ticket, handle, is_kernel && was_last_wait_long_.load())) {
        uint64_t waited = 0;
        while (beacon_.load() < ticket && waited < std::min(patience_ns, BEACON_NS))
            waited = now_ns() - start_ns;
        if (is_kernel) was_last_wait_long_ = waited > LONG_WAIT_NS;
        if (beacon_.load() >= ticket) return conclude(ticket, 0);
    }
    for (;;) {
        cl_int status = ask(ticket);
        uint64_t waited = now_ns() - start_ns;
        if (status <= 0 || waited >= patience_ns) return status;
        pause_after(waited);
    }
}

void Lane::drain() {
    if (wait_for(advance()) < 0) context.call(cu::wait_for_stream, handle);
}

cl_int Lane::conclude(Ticket ticket, Result result) {
    if (result == NOT_READY) return PENDING;
    cl_int status = result ? context.error("waiting", result).status : CL_COMPLETE;
    SmallVector<Ref<const Counted>, 4> released;
    std::vector<Sequel> due;
    {
        Lock lock(mutex_);
        if (!result && ticket > passed_.load()) passed_ = ticket;
        for (; !fences_.empty() && fences_.front()->ticket <= ticket; fences_.pop_front())
            released.push_back(std::move(fences_.front()));
        for (; !held_.empty() && held_.front().first <= ticket; held_.pop_front())
            released.push_back(std::move(held_.front().second));
        while (!sequels_.empty() && sequels_.begin()->first <= ticket) {
            due.push_back(std::move(sequels_.extract(sequels_.begin()).mapped()));
            urgent_count_ -= due.back().is_urgent;
        }
    }
    for (Sequel& sequel : due) sequel.function(status);
    return status;
}

}  // namespace weftcl::cuda
