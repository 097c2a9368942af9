// What a process has of one GPU: its context, its memory, its lanes and its clock.
#pragma once

#include "devices/cuda/pool.h"

namespace weftcl::cuda {

/// Pinned host memory, through which transfers of the program's own memory pass.
inline constexpr uint64_t STAGING_BYTES = 1 << 20;

/// It lives as long as the process.
class Card : Pinned {
public:
    /// A timed fence that has been passed, and when that was by the host's clock.
    struct Anchor {
        Ref<Fence> fence;
        uint64_t host_ns = 0;
    };

    Card(unsigned index, int device, std::string name, bool is_default);

    Lane& add_lane() { return *new Lane(context, beacons_); }
    /// An idle lane, to be given back. It may then still have work.
    Lane& borrow_lane();
    void give_back(Lane& lane);
    std::byte* borrow_staging();
    void give_back(std::byte* staging);
    Anchor recent_anchor();

    /// Among the listed GPUs.
    const unsigned index;
    Context context;
    Pool pool{context};
    /// 90 for compute capability 9.0.
    const int capability;
    const uint64_t multiprocessors;
    /// Held while a graph is made, on a lane that runs nothing.
    Mutex capturing;
    Lane* capture_lane = nullptr;

private:
    Beacons beacons_{context, capability >= OLDEST_TO_OVERLAP};
    Mutex mutex_;
    std::deque<Lane*> spare_lanes_;
    std::vector<std::byte*> spare_staging_;
    Anchor anchor_;
};

/// A lane for work outside any queue, which the borrower waits for.
class SideLane : Pinned {
public:
    explicit SideLane(Card& card) : lane_(card.borrow_lane()), card_(card) {}
    ~SideLane() { card_.give_back(lane_); }

    Lane& operator*() const { return lane_; }
    Lane* operator->() const { return &lane_; }

private:
    Lane& lane_;
    Card& card_;
};

}  // namespace weftcl::cuda
