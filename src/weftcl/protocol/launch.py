"""The launch block: the bytes that describe one launch to generated code.

It holds the header below and then each argument in its slot. It is aligned to 128 bytes, and
kernels never write it. On the CPU a kernel is the C function

    void entry(const void *launch, uint64_t first_group, uint64_t end_group, void *arena);

which runs work-groups `first_group <= n < end_group`, numbered with dimension 0 fastest. The last
group of a dimension is smaller if the local size does not divide the global size. `arena` is the
calling thread's scratch memory: `arena_bytes` long, aligned to 128, with any contents.

| kind of argument | its slot holds |
|---|---|
| value | the value |
| global, constant | a 64-bit address |
| local | a 64-bit offset into the arena, a multiple of 128 below `LOCAL_ARGUMENT_BYTES` |
| sampler | the CLK_* bits, as a 64-bit number |
| image | `IMAGE_FORMAT` |
"""

from struct import Struct

from weftcl.protocol.kernel import Code, Size

# Offsets of 64-bit fields. The first four are followed by dimensions 1 and 2; dimensions that a
# launch does not use have size 1 and offset 0.
GLOBAL_SIZE = 0
LOCAL_SIZE = 24
GLOBAL_OFFSET = 48
GROUP_COUNT = 72
WORK_DIM = 96
LOCAL_ARGUMENT_BYTES = 104
PRINTF_BUFFER = 112
PROGRAM_VARIABLES = 120
CACHE_BYTES = 128
"""What the caches of the launch's threads hold together. A larger output is written past them."""
HEADER_BYTES = 144

IMAGE_FORMAT = "=Q2Q6i"
"""Address; row and slice pitch; width, height, depth, array size; channel order and type."""
IMAGE_BYTES = 48

STRUCT_ALIGN = 8
"""The least for the slot of a struct. With less, LLVM would keep each work-item's copy of it."""
WORD_INDEX_STEP = 2**16
"""More than a kernel has arguments; see `Variant.integers`."""

SMALL_LIMIT = 2**31 - 2**24
"""Code is faster if every global id, and the size of every allocation in reach, is below this."""

MAX_GROUP_ITEMS = 8192
WIDEST_VECTOR = 32
"""The most lanes that a CPU's code has."""
SUB_GROUP_SIZE = 16
"""On the CPU, unless a kernel requires another. Sub-groups are runs of linear local ids."""
MAX_SUB_GROUP_SIZE = 32
STACK_BYTES = 256 * 1024
"""The stack that a kernel may need. Larger private data goes into the arena."""


_SIZES = Struct("=13Q")


def write_sizes(block: bytearray, size: Size, local: Size, offset: Size, dimensions: int) -> int:
    """Fill in the header from GLOBAL_SIZE to WORK_DIM. Gives the number of work-groups."""
    x, y, z = -(-size[0] // local[0]), -(-size[1] // local[1]), -(-size[2] // local[2])
    _SIZES.pack_into(block, GLOBAL_SIZE, *size, *local, *offset, x, y, z, dimensions)
    return x * y * z


def arena_bytes(code: Code, local_size: Size, local_argument_bytes: int) -> int:
    """The arena holds local arguments, then what a group needs, then what each item needs."""
    x, y, z = local_size
    padded_x = -(-x // code.width) * code.width
    return local_argument_bytes + code.group_bytes + code.item_bytes * padded_x * y * z
