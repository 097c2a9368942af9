// Where NVIDIA's GPUs enter the core.
#pragma once

#include "devices/processor.h"

namespace weftcl::cuda {

/// Called once, when a program first asks for devices that may be GPUs. It makes no CUDA context.
std::vector<Ref<Processor>> find_gpus();

/// CUDA's number for a GPU.
int ordinal_of(Processor& gpu);

/// Makes memory that someone else owns the GPU's copy of a buffer that has not been used yet.
void place_at(Processor& gpu, Storage& storage, uint64_t address);

/// For a queue of the CPU in a context that also holds a GPU.
Ref<Stream> beside_gpus(Ref<Stream> inner);

}  // namespace weftcl::cuda
