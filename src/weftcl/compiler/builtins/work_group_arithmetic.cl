/* cl_khr_work_group_uniform_arithmetic, and collectives of the narrow types of SPIR-V. */
#include "work_group_collectives.h"

FOR_NARROW_REDUCTIONS(SCANS)
FOR_PRODUCTS_AND_BITS(SCANS)
LOGICAL(work_group_, and)
LOGICAL(work_group_, or)
LOGICAL(work_group_, xor)
