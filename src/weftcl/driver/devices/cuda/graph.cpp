#include "devices/cuda/graph.h"

#include "devices/cuda/job.h"
#include "devices/cuda/residence.h"

namespace weftcl::cuda {
namespace {

/// The program's other threads may go on using CUDA meanwhile.
constexpr int CAPTURE_ON_THIS_THREAD = 1;

/// A graph would keep the address of host memory, and not its bytes.
bool reads_host_memory(const Command& command) {
    if (const auto* copy = std::get_if<Copy>(&command)) return !copy->from.storage;
    const auto* fill = std::get_if<Fill>(&command);
    return fill && fill->pattern.size() > sizeof(uint32_t);
}

}  // namespace

Ref<Graph> Graph::of(Card& card, Recording& recording) {
    Lock lock(card.capturing);
    if (!recording.compiled) {
        auto made = Ref<Graph>::adopt(new Graph(card));
        made->capture(recording);
        if (made->is_too_early_) return nullptr;
        recording.compiled = made;
    }
    auto* graph = static_cast<Graph*>(recording.compiled.get());
    return graph->handle_ ? Ref(graph) : nullptr;
}

Graph::~Graph() {
    if (handle_) card_.context.attempt(cu::destroy_executable, handle_);
}

void Graph::capture(const Recording& recording) {
    commands_ = recording.commands;
    std::vector<Job> jobs;
    for (Command& command : commands_) {
        const Job& job = jobs.emplace_back(card_, command);
        is_too_early_ = job.is_being_tuned(command);
        if (is_too_early_ || job.is_on_host || reads_host_memory(command)) return;
    }
    const Context& context = card_.context;
    if (!card_.capture_lane) card_.capture_lane = &card_.add_lane();
    Lane& lane = *card_.capture_lane;
    GraphHandle graph = nullptr;
    AtExit destroy([&] {
        if (graph) context.attempt(cu::destroy_graph, graph);
    });
    {
        context.call(cu::begin_capture, lane.handle, CAPTURE_ON_THIS_THREAD);
        AtExit end([&] { context.attempt(cu::end_capture, lane.handle, &graph); });
        for (size_t i = 0; i < jobs.size(); i++) jobs[i].issue(lane, commands_[i], false);
    }
    if (graph) context.attempt(cu::instantiate, &handle_, graph, uint64_t(0));
}

void Graph::issue(Lane& lane) const {
    for (const Command& command : commands_) claim({&card_, &lane}, command);
    card_.context.call(cu::launch_graph, handle_, lane.handle);
}

}  // namespace weftcl::cuda
