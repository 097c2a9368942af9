// The progress of commands on a GPU.
#pragma once

#include "devices/cuda/card.h"
#include "devices/host/scheduler.h"

namespace weftcl::cuda {

/// Waits as a program's call does: for good, unless Ctrl-C gives INTERRUPTED.
cl_int wait_for_program(Lane& lane, Ticket ticket);

/// Of a command that has been issued to a lane. No one sees it before that.
///
/// It has an event only if someone still holds it when the next command is issued.
class Issued final : public Completion {
public:
    Issued(Lane& lane, bool is_timed) : lane(lane), queued_ns_(is_timed ? now_ns() : 0) {}

    /// These two go around the command's work.
    void begin(Card& card);
    void end();

    cl_int status() override { return lane.status_of(ticket); }
    cl_int wait() override { return wait_for_program(lane, ticket); }
    /// By now it touches no pageable memory.
    void cancel() override {}
    Times times() override;
    Ref<host::Task> on_host() override;

    Lane& lane;
    Ticket ticket = 0;

private:
    /// 0 if the command is not timed.
    const uint64_t queued_ns_;
    uint64_t submitted_ns_ = 0;
    Card::Anchor anchor_;
    Ref<Fence> start_, end_;
    Mutex mutex_;
    Ref<host::Task> stand_in_;
};

/// Of a command that has to wait on the host first. Its `gate` ends once it has been issued.
class Gated final : public Completion {
public:
    Gated(Ref<Completion> gate, Ref<Issued> issued)
        : gate(std::move(gate)), issued(std::move(issued)) {}

    cl_int status() override;
    cl_int wait() override;
    void cancel() override { gate->cancel(); }
    Times times() override { return issued->times(); }
    Ref<host::Task> on_host() override;

    const Ref<Completion> gate;
    const Ref<Issued> issued;

private:
    Mutex mutex_;
    Ref<host::Task> stand_in_;
};

}  // namespace weftcl::cuda
