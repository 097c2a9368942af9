"""What each instruction becomes, but for those of control flow, which `function` writes."""

from weftcl.compiler.frontend.spirv.body import Handler
from weftcl.compiler.frontend.spirv.instructions import (
    arithmetic,
    atomics,
    composites,
    conversions,
    groups,
    images,
    memory,
    opencl_std,
    work_items,
)

HANDLERS: dict[str, Handler] = {
    **arithmetic.HANDLERS,
    **atomics.HANDLERS,
    **composites.HANDLERS,
    **conversions.HANDLERS,
    **groups.HANDLERS,
    **images.HANDLERS,
    **memory.HANDLERS,
    **opencl_std.HANDLERS,
    **work_items.HANDLERS,
}
WITHOUT_RESULT = frozenset(
    {
        *("Store", "CopyMemory", "CopyMemorySized", "ImageWrite", "GroupWaitEvents"),
        *("ControlBarrier", "MemoryBarrier", "AtomicStore", "AtomicFlagClear"),
        *("SubgroupBlockWriteINTEL", "SubgroupImageBlockWriteINTEL"),
    }
)
