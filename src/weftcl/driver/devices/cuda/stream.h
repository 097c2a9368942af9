// Queues on a GPU.
//
// A command goes straight into the queue's lane, unless it waits for something that the GPU cannot
// see: a user event, a command of another device, or another command that is waiting so. Then it
// stands in the gate, a queue of the host's scheduler, which issues it when its turn has come.
// An out-of-order queue has a gate that is out of order, and one lane all the same.
#pragma once

#include "devices/cuda/job.h"
#include "devices/cuda/progress.h"

namespace weftcl::cuda {

class GpuStream final : public Stream {
public:
    GpuStream(Card& card, StreamOptions options);
    ~GpuStream() override;

    Ref<Completion> submit(Command&& command, Waits waits, Interest interest) override;
    Ref<Completion> replay(Recording& recording, Waits waits, bool in_order,
                           Interest interest) override;
    cl_int finish() override;

private:
    /// What a command waits for.
    struct Needs {
        std::vector<Ref<Completion>> on_host;
        std::vector<Ref<Issued>> on_gpu;
    };

    Needs sort(Waits waits) const;
    bool is_held_back();
    bool read_at_once(const Command& command);
    /// Issues the command if it `is_free`, and otherwise stands it in the gate.
    Ref<Completion> start(const Job& job, Command&& command, Needs&& needs, bool is_free,
                          Interest interest, bool is_timed);
    void issue(const Job& job, Command& command, const Needs& needs, const Ref<Issued>& issued);
    /// Gives the last command an event, if anyone may yet ask about it. Needs `issuing_`.
    void mark_newest();

    Card& card_;
    Lane& lane_;
    const StreamOptions options_;

    /// Keeps the calls of CUDA that make up a command together.
    Mutex issuing_;
    Ref<Issued> newest_;

    Mutex gate_mutex_;
    std::atomic<bool> has_gate_{false};
    Ref<Stream> gate_;
    /// The newest command of the gate that all later ones must follow.
    Ref<Completion> holding_back_;
};

}  // namespace weftcl::cuda
