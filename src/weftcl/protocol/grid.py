"""How a launch reaches a kernel on a GPU.

The kernel's parameters are the header of the launch block, then three 64-bit numbers, then the slot
of each argument. The numbers are the id of the grid's first work-group. A range takes several grids
if it is past CUDA's limits, or has smaller groups at its edges.

The arena is the block's dynamic shared memory: local arguments, then `Code.item_bytes` an item.

Code that has a `free_tile` takes blocks of any size up to `MAX_FREE_THREADS`. In each dimension:

| the tile is | meaning |
|---|---|
| 0 | The kernel uses no id of this or a later dimension. Blocks must be one thread thick. |
| 1 | Threads beyond the range do nothing. |
| more | As for 1, and each thread goes on to the work-item a whole grid further. |

In the last case there is one grid across, which may be short: code runs best if each thread gets up
to that many work-items.
"""

WARP_SIZE = 32
MAX_THREADS = 1024
MAX_FREE_THREADS = 256
MAX_BLOCKS = (2**31 - 1, 65535, 65535)
FIRST_GROUP_BYTES = 24
