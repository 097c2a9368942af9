/* cl_khr_kernel_clock. */
#include "overloads.h"

#define CLOCK(scope, ticks) \
    BUILTIN ulong clock_read_##scope(void) { return ticks; } \
    BUILTIN uint2 clock_read_hilo_##scope(void) { return as_uint2(clock_read_##scope()); }

/* Each of a GPU's multiprocessors counts its own cycles. The cores of a CPU share one count. */
CLOCK(device, __weft_is_gpu() ? __builtin_readsteadycounter() : __builtin_readcyclecounter())
CLOCK(work_group, __builtin_readcyclecounter())
CLOCK(sub_group, __builtin_readcyclecounter())
