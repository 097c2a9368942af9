#include "devices/cuda/stream.h"

#include "devices/cuda/graph.h"
#include "devices/cuda/residence.h"
#include "devices/cuda/staging.h"

namespace weftcl::cuda {
namespace {

/// After this long a blocking call hands its work to the gate, which costs little by then, and
/// where Ctrl-C can cancel it.
constexpr uint64_t PATIENCE_NS = 20'000'000;
/// Beyond this, a second copy on the host costs more than a second wait.
constexpr uint64_t LARGEST_SHORT_READ = 64 << 10;

}  // namespace

GpuStream::GpuStream(Card& card, StreamOptions options)
    : card_(card), lane_(card.borrow_lane()), options_(options) {}

GpuStream::~GpuStream() {
    try {
        // No one else may ever ask how far the lane has come, and so release what it holds.
        if (lane_.wait_for(lane_.issued(), 0) > 0) lane_.then(lane_.issued(), true, [](cl_int) {});
    } catch (...) {  // NOLINT(bugprone-empty-catch): the lane's next user will.
    }
    card_.give_back(lane_);
}

Ref<Completion> GpuStream::submit(Command&& command, Waits waits, Interest interest) {
    // Another library's stream goes on when this returns, so its marker must not wait in the gate.
    const auto* given = std::get_if<Marker>(&command);
    bool is_handover = given && (given->awaited_stream || given->signalled_stream);
    if (is_handover && has_gate_.load())
        if (cl_int status = gate_->finish())
            fail(CL_OUT_OF_RESOURCES, "earlier commands did not complete (status {})", status);
    Needs needs = sort(waits);
    bool is_blocking = interest == Interest::BLOCKING || interest == Interest::BLOCKING_EVENT;
    bool awaits_gate =
        !options_.in_order && waits.empty() && has_gate_.load() && given && !is_handover;
    bool is_free = needs.on_host.empty() && !awaits_gate && !is_held_back();
    bool needs_times = interest == Interest::BLOCKING_EVENT && options_.timed;
    if (is_free && is_blocking && !needs_times && waits.empty() && read_at_once(command))
        return interest == Interest::BLOCKING ? nullptr : make<Issued>(lane_, false);

    Job job(card_, command);
    if (job.is_on_host) {
        // The gate's thread serves all queues, so it is not the one to wait for the GPU.
        Command marker = Marker{};
        Ref<Completion> before = start(Job(card_, marker), std::move(marker), std::move(needs),
                                       is_free, Interest::EVENT, false);
        is_free = is_free && !job.may_not_end &&
                  lane_.wait_for(lane_.issued(), is_blocking ? PATIENCE_NS : 0) == CL_COMPLETE;
        needs = {};
        if (!is_free) needs.on_host.push_back(before);
        if (is_free && interest == Interest::BLOCKING) interest = Interest::NONE;
    }
    if (awaits_gate) needs.on_host.push_back(gate_->submit(Marker{}, {}, Interest::EVENT));
    return start(job, std::move(command), std::move(needs), is_free, interest, options_.timed);
}

Ref<Completion> GpuStream::replay(Recording& recording, Waits waits, bool in_order,
                                  Interest interest) {
    Needs needs = sort(waits);
    Ref<Graph> graph = Graph::of(card_, recording);
    if (!graph || !needs.on_host.empty() || is_held_back())
        return Stream::replay(recording, waits, in_order, interest);
    Ref<Issued> issued;
    if (interest != Interest::NONE) issued = make<Issued>(lane_, options_.timed);
    {
        Lock lock(issuing_);
        mark_newest();
        for (const Ref<Issued>& need : needs.on_gpu) lane_.follow(need->lane, need->ticket);
        if (issued) issued->begin(card_);
        graph->issue(lane_);
        if (issued)
            issued->end();
        else
            lane_.advance();
        newest_ = issued;
    }
    lane_.hold(graph);
    lane_.tidy();
    return issued;
}

cl_int GpuStream::finish() {
    if (has_gate_.load())
        if (cl_int status = gate_->finish()) return status;
    return wait_for_program(lane_, lane_.issued());
}

GpuStream::Needs GpuStream::sort(Waits waits) const {
    Needs needs;
    for (const Ref<Completion>& wait : waits) {
        auto* gated = dynamic_cast<Gated*>(wait.get());
        Issued* issued = gated ? gated->issued.get() : dynamic_cast<Issued*>(wait.get());
        Completion* on_host = wait.get();
        if (issued && &issued->lane.context == &card_.context) {
            needs.on_gpu.emplace_back(issued);
            on_host = gated ? gated->gate.get() : nullptr;
        }
        // One that has failed counts too: the gate passes failures on.
        if (on_host && on_host->status() != CL_COMPLETE) needs.on_host.emplace_back(on_host);
    }
    return needs;
}

bool GpuStream::is_held_back() {
    if (!has_gate_.load()) return false;
    Lock lock(gate_mutex_);
    return holding_back_ && holding_back_->status() > 0;
}

/// A short read, as of a sum or a flag, is the end of many a chain of kernels.
bool GpuStream::read_at_once(const Command& command) {
    const auto* copy = std::get_if<Copy>(&command);
    if (!copy || copy->to.storage || !copy->from.storage) return false;
    uint64_t size = copy->extent[0];
    if (!size || size > LARGEST_SHORT_READ || size != volume(copy->extent)) return false;
    if (copy->from.storage->is_shared_virtual) return false;  // Its target may be on a GPU.
    {
        Lock lock(issuing_);
        mark_newest();
    }
    claim({&card_, &lane_}, command);
    Address from = rectangle_of(card_, copy->from).start;
    return read_soon(card_, lane_, copy->to.on_host(), from, size, PATIENCE_NS);
}

Ref<Completion> GpuStream::start(const Job& job, Command&& command, Needs&& needs, bool is_free,
                                 Interest interest, bool is_timed) {
    Ref<Issued> issued;
    if (interest != Interest::NONE) issued = make<Issued>(lane_, is_timed);
    if (is_free) {
        issue(job, command, needs, issued);
        return issued;
    }
    const auto* marker = std::get_if<Marker>(&command);
    bool is_barrier = marker && marker->is_barrier;
    std::vector<Ref<Completion>> waits = std::move(needs.on_host);
    Call step{[self = Ref(this), job, command = std::move(command), needs = std::move(needs),
               issued](cl_int status) mutable {
        if (status == CL_COMPLETE)
            self->issue(job, command, needs, issued);
        else if (auto* call = std::get_if<Call>(&command))
            return call->function(status);
        return status;
    }};

    Lock lock(gate_mutex_);
    if (!gate_) gate_ = host::open_queue({.in_order = options_.in_order});
    has_gate_ = true;
    Ref<Completion> gate = gate_->submit(std::move(step), waits, Interest::EVENT);
    if (options_.in_order)
        holding_back_ = gate;
    else if (is_barrier)
        holding_back_ = gate_->submit(Marker{.is_barrier = true}, {&gate, 1}, Interest::EVENT);
    return issued ? make<Gated>(gate, issued) : nullptr;
}

void GpuStream::issue(const Job& job, Command& command, const Needs& needs,
                      const Ref<Issued>& issued) {
    {
        std::optional<Lock> lock(std::in_place, issuing_);
        mark_newest();
        // Work on the host waits, and what it then releases may run the program's callbacks.
        if (job.is_on_host) lock.reset();
        for (const Ref<Issued>& need : needs.on_gpu) lane_.follow(need->lane, need->ticket);
        if (issued) issued->begin(card_);
        claim({&card_, &lane_}, command);
        job.issue(lane_, command);
        if (issued)
            issued->end();
        else if (!job.is_on_host)
            lane_.advance();
        if (!job.is_on_host) newest_ = issued;
    }
    if (!job.is_on_host) Job::hold(lane_, command);
    lane_.tidy();
}

void GpuStream::mark_newest() {
    Ref<Issued> newest = std::move(newest_);
    if (newest && !newest->is_unshared() && !lane_.has_passed(newest->ticket))
        lane_.fence_after(newest->ticket);
}

}  // namespace weftcl::cuda
