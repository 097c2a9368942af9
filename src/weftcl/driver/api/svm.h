// What SVM and unified shared memory share. Both are the context's `SharedMemory`.
#pragma once

#include "api/transfers.h"

namespace weftcl::api {

Ref<Queue> find_svm_queue(cl_command_queue handle);
/// Memory in a shared allocation, or any other of the program's.
Place place_of(const Queue& queue, const void* pointer, uint64_t size, const char* name);
/// It is a part of a larger storage, and is not yet among the context's.
Ref<Storage> allocate_shared(const Context& context, cl_mem_flags flags, uint64_t size,
                             uint64_t alignment);

void copy_pointers(Queue& queue, cl_command_type type, void* to, const void* from, size_t size,
                   EventArguments events, bool is_blocking);
void fill_pointer(Queue& queue, cl_command_type type, void* pointer, const void* pattern,
                  size_t pattern_size, size_t size, EventArguments events);

}  // namespace weftcl::api
