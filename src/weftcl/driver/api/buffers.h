// Checks that buffers, images and SVM share.
#pragma once

#include "api/checks.h"
#include "core/memory.h"

namespace weftcl::api {

inline constexpr cl_mem_flags KERNEL_ACCESS =
    CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;

void check_memory_flags(cl_mem_flags flags, cl_mem_flags also_allowed = 0);
void check_host_pointer(cl_mem_flags flags, const void* pointer);
/// The flags of a sub-buffer, or of an image on a buffer, which may only narrow its parent's.
cl_mem_flags inherit_flags(cl_mem_flags flags, const Memory& parent);

Ref<Memory> find_buffer(const Context& context, cl_mem handle);
void check_bounds(const Memory& buffer, uint64_t offset, uint64_t size);

}  // namespace weftcl::api
