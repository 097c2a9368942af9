// A command buffer as a CUDA graph, which launches its kernels in a quarter of the time.
#pragma once

#include "devices/cuda/card.h"
#include "devices/stream.h"

namespace weftcl::cuda {

class Graph final : public Counted {
public:
    /// Null if the recording has work for the host, or kernels whose entries are still being timed.
    static Ref<Graph> of(Card& card, Recording& recording);
    ~Graph() override;

    /// Claims the memory of the commands, and issues them.
    void issue(Lane& lane) const;

private:
    explicit Graph(Card& card) : card_(card) {}
    void capture(const Recording& recording);

    Card& card_;
    /// They keep alive the memory and the code that the graph refers to.
    std::vector<Command> commands_;
    /// Null if the commands can never be a graph.
    ExecutableHandle handle_ = nullptr;
    bool is_too_early_ = false;
};

}  // namespace weftcl::cuda
