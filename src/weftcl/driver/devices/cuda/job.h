// A command as work for a GPU.
#pragma once

#include "devices/command.h"
#include "devices/cuda/launches.h"
#include "devices/cuda/transfers.h"

namespace weftcl::cuda {

Rectangle rectangle_of(Card& card, const Place& place);

/// What is settled when a command is queued, so that the call can still fail.
class Job {
public:
    /// Allocates the command's memory on the GPU, and finds its code.
    Job(Card& card, Command& command);

    /// The command's memory has been claimed. `may_time` allows events around it.
    void issue(Lane& lane, Command& command, bool may_time = true) const;
    bool is_being_tuned(const Command& command) const;
    /// Has the lane keep alive what the issued command uses. Buffers see to that themselves.
    static void hold(Lane& lane, Command& command);

    /// It needs earlier work to have ended, and has itself ended when it has been issued.
    bool is_on_host = false;
    /// It may take any time, so the call that queues it must not run it.
    bool may_not_end = false;

private:
    Card* card_;
    Chosen chosen_;
};

}  // namespace weftcl::cuda
