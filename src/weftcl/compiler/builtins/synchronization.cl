/* Barriers and fences. */
#include "overloads.h"

/* Within a work-group the barrier orders everything; a wider scope takes a fence too. */
HELPER bool beyond_group(memory_scope scope) {
    return scope == memory_scope_device || scope == memory_scope_all_svm_devices;
}

BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order,
                                    memory_scope scope) {
    /* One thread of a CPU runs the whole group, and sees its own accesses in order. */
    bool is_for_one_thread = !__weft_is_gpu() && !beyond_group(scope);
    __atomic_thread_fence(is_for_one_thread ? __ATOMIC_ACQ_REL : order);
}

/* Programs for OpenCL 1.x count on these to publish global memory to other work-groups. */
BUILTIN void mem_fence(cl_mem_fence_flags flags) { __atomic_thread_fence(__ATOMIC_ACQ_REL); }
BUILTIN void read_mem_fence(cl_mem_fence_flags flags) { __atomic_thread_fence(__ATOMIC_ACQUIRE); }
BUILTIN void write_mem_fence(cl_mem_fence_flags flags) { __atomic_thread_fence(__ATOMIC_RELEASE); }

COLLECTIVE BUILTIN void barrier(cl_mem_fence_flags flags) { __weft_barrier(); }
COLLECTIVE BUILTIN void work_group_barrier(cl_mem_fence_flags flags) { __weft_barrier(); }

COLLECTIVE BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    if (beyond_group(scope)) __atomic_thread_fence(__ATOMIC_RELEASE);
    __weft_barrier();
    if (beyond_group(scope)) __atomic_thread_fence(__ATOMIC_ACQUIRE);
}

COLLECTIVE BUILTIN void sub_group_barrier(cl_mem_fence_flags flags) { __weft_sub_group_barrier(); }

COLLECTIVE BUILTIN void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    if (beyond_group(scope)) __atomic_thread_fence(__ATOMIC_RELEASE);
    __weft_sub_group_barrier();
    if (beyond_group(scope)) __atomic_thread_fence(__ATOMIC_ACQUIRE);
}
