/* The work-group collectives of OpenCL C 2.0, and broadcasts of the narrow types of SPIR-V. */
#include "work_group_collectives.h"

FOR_TYPES(BROADCASTS)
FOR_REDUCTIONS(SCANS)

SHARED int work_group_all(int predicate) { return work_group_reduce_min(predicate != 0); }
SHARED int work_group_any(int predicate) { return work_group_reduce_max(predicate != 0); }
