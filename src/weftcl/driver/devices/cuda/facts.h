// What clGetDeviceInfo tells of a GPU. Finding it out needs no CUDA context.
#pragma once

#include "devices/cuda/card.h"
#include "devices/processor.h"

namespace weftcl::cuda {

Facts facts_of(const Card& card);
protocol::Target target_of(const Card& card);

}  // namespace weftcl::cuda
