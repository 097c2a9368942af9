#include "devices/cuda/card.h"

namespace weftcl::cuda {
namespace {

/// CUDA gives the time between events as a float, so the distance has to stay short.
constexpr uint64_t ANCHOR_NS = 1'000'000'000;
/// A thread that sees its fence late would put all times into the future, so the promptest counts.
constexpr int ANCHOR_SAMPLES = 4;

}  // namespace

Card::Card(unsigned index, int device, std::string name, bool is_default)
    : index(index),
      context(device, std::move(name), is_default),
      capability(10 * context.ask(Attribute::MAJOR) + context.ask(Attribute::MINOR)),
      multiprocessors(context.ask(Attribute::MULTIPROCESSORS)) {}

Lane& Card::borrow_lane() {
    {
        Lock lock(mutex_);
        for (auto each = spare_lanes_.begin(); each != spare_lanes_.end(); ++each) {
            Lane& lane = **each;
            if (context.attempt(cu::query_stream, lane.handle) == NOT_READY) continue;
            spare_lanes_.erase(each);
            return lane;
        }
    }
    return add_lane();
}

void Card::give_back(Lane& lane) {
    Lock lock(mutex_);
    spare_lanes_.push_back(&lane);
}

std::byte* Card::borrow_staging() {
    {
        Lock lock(mutex_);
        if (!spare_staging_.empty()) {
            std::byte* staging = spare_staging_.back();
            spare_staging_.pop_back();
            return staging;
        }
    }
    void* staging = nullptr;
    context.call(cu::allocate_pinned, &staging, STAGING_BYTES, 0u);
    return static_cast<std::byte*>(staging);
}

void Card::give_back(std::byte* staging) {
    Lock lock(mutex_);
    spare_staging_.push_back(staging);
}

Card::Anchor Card::recent_anchor() {
    {
        Lock lock(mutex_);
        if (anchor_.fence && now_ns() - anchor_.host_ns < ANCHOR_NS) return anchor_;
    }
    SideLane side(*this);
    Anchor best;
    for (int n = 0; n < ANCHOR_SAMPLES; n++) {
        Ref<Fence> fence = side->fence(true);
        side->drain();
        uint64_t now = now_ns();
        if (!best.fence || now < best.host_ns + fence->nanoseconds_since(*best.fence))
            best = {fence, now};
    }
    Lock lock(mutex_);
    return anchor_ = best;
}

}  // namespace weftcl::cuda
