"""How a launch reaches a kernel on a GPU.

The kernel's parameters are the header of the launch block, then three 64-bit numbers, then the slot
of each argument. The numbers are the id of the grid's first work-group. A range takes several grids
if it is past CUDA's limits, or has smaller groups at its edges.

The arena is the block's dynamic shared memory: local arguments, then `Code.item_bytes` an item.

Code that has a `free_tile` takes blocks of any size up to `MAX_FREE_THREADS`; threads beyond the
range do nothing. The tile is `REPEATED` in the last dimension whose id the kernel uses, and in
later ones a block must be one thread thick. In that dimension the grid starts at 0 and may be
smaller than the range: each thread then goes on to the work-item a whole grid further.
"""

WARP_SIZE = 32
MAX_THREADS = 1024
MAX_FREE_THREADS = 256
MAX_BLOCKS = (2**31 - 1, 65535, 65535)
FIRST_GROUP_BYTES = 24
REPEATED = 2
