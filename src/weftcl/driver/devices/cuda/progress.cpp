#include "devices/cuda/progress.h"

#include "support/threads.h"

namespace weftcl::cuda {
namespace {

void end_with(const Ref<host::Task>& task, Lane& lane, Ticket ticket) try {
    lane.then(ticket, true, [task](cl_int status) { task->end(status); });
} catch (...) {
    task->end(current_error().status);
}

}  // namespace

cl_int wait_for_program(Lane& lane, Ticket ticket) {
    constexpr uint64_t BRIEF_NS = 1'000'000;  // Listening for Ctrl-C takes system calls.
    uint64_t start = now_ns();
    cl_int status = lane.wait_for(ticket, BRIEF_NS, start);
    for (Interrupts interrupts; status > 0;) {
        if (interrupts.happened()) return INTERRUPTED;
        status = lane.wait_for(ticket, now_ns() - start + Interrupts::SLICE_NS, start);
    }
    return status;
}

void Issued::begin(Card& card) {
    if (!queued_ns_) return;
    anchor_ = card.recent_anchor();
    submitted_ns_ = now_ns();
    start_ = lane.fence(true);
}

void Issued::end() {
    if (queued_ns_) end_ = lane.fence(true);
    ticket = lane.advance();
}

Times Issued::times() {
    uint64_t started = anchor_.host_ns + start_->nanoseconds_since(*anchor_.fence);
    started = std::max(started, submitted_ns_);
    return {queued_ns_, submitted_ns_, started, started + end_->nanoseconds_since(*start_)};
}

Ref<host::Task> Issued::on_host() {
    Ref<host::Task> made;
    {
        Lock lock(mutex_);
        if (stand_in_) return stand_in_;
        made = stand_in_ = host::manual_task();
    }
    end_with(made, lane, ticket);
    return made;
}

cl_int Gated::status() {
    cl_int status = gate->status();
    return status > 0 ? std::max(status, PENDING) : status ? status : issued->status();
}

cl_int Gated::wait() {
    cl_int status = gate->wait();
    return status ? status : issued->wait();
}

Ref<host::Task> Gated::on_host() {
    Ref<host::Task> made;
    {
        Lock lock(mutex_);
        if (stand_in_) return stand_in_;
        made = stand_in_ = host::manual_task();
    }
    gate->on_host()->watch(CL_COMPLETE, [made, issued = issued](cl_int status) {
        if (status == CL_COMPLETE)
            end_with(made, issued->lane, issued->ticket);
        else
            made->end(status);
    });
    return made;
}

}  // namespace weftcl::cuda
