"""How a launch reaches a kernel on a GPU.

The kernel's parameters are the header of the launch block, then three 64-bit numbers, then the slot
of each argument. The numbers are the id of the grid's first work-group. A range takes several grids
if it is past CUDA's limits, or has smaller groups at its edges.

A work-group is a block. It has an `Entry`'s threads times its items, and the header says so.

The arena is the block's dynamic shared memory: `Code.group_bytes`, then the local arguments, then
`Code.item_bytes` for each work-item.

Code that has a `free_tile` skips the work-items beyond the range, and its last entry takes blocks
of any size up to `MAX_FREE_THREADS`. Where the tile is 0, the kernel uses no id, and blocks must be
one thread thick.

Code for `sm_90` touches no memory until the kernel before it in its stream has ended.
"""

WARP_SIZE = 32
MAX_THREADS = 1024
MAX_FREE_THREADS = 256
MAX_BLOCKS = (2**31 - 1, 65535, 65535)
MAX_PRIVATE_BYTES = 500_000
"""CUDA gives a thread 512 KB, which must also hold what the assembler spills."""
FIRST_GROUP_BYTES = 24
ARGUMENT_ALIGNMENT = 16
"""Of pointer arguments. A launch with one that lacks it counts as `large`."""
FEWEST_TUNED_ITEMS = 2**15
"""A smaller launch leaves much of a GPU idle as it is, and runs its code's last entry."""
