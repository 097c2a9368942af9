// Issues a kernel's grids.
#pragma once

#include "devices/cuda/module.h"
#include "devices/launch.h"

namespace weftcl::cuda {

/// The code of a launch. It lives as long as the launch's routine.
struct Chosen {
    const protocol::Code* code = nullptr;
    Module* module = nullptr;
    /// The service would like to know how long such launches take.
    bool wants_time = false;
};

/// Waits for the compiler if the launch has no code yet. Throws if it can have none.
Chosen choose_code(Card& card, Launch& launch);

/// The launch's storages have been claimed. `may_time` allows events around it.
void issue_launch(Card& card, Lane& lane, Launch& launch, const Chosen& chosen, bool may_time);

/// Issues a launch that has an aftermath, waits for it, and deals with what it has left.
void launch_and_conclude(Card& card, Lane& lane, Launch& launch, const Chosen& chosen);

}  // namespace weftcl::cuda
