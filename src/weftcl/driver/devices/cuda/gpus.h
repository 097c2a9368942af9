// Where NVIDIA's GPUs enter the core.
#pragma once

#include "devices/processor.h"

namespace weftcl::cuda {

/// Called once, when a program first asks for devices that may be GPUs. It makes no CUDA context.
std::vector<Ref<Processor>> find_gpus();

/// For a queue of the CPU in a context that also holds a GPU.
Ref<Stream> beside_gpus(Ref<Stream> inner);

}  // namespace weftcl::cuda
