#include "memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "work.h"

enum {
    /* Kernels written on GPUs get away with small overruns. Here those would hit malloc's data. */
    SLACK_BYTES = 256,
    SMALLEST_MAPPING = 128 << 10,
    HUGE_PAGE = 2 << 20,
    /* Arrays that start at the same place in their pages compete for the same cache sets, and a
     * load from one seems to depend on a store to another. So each starts a step further in. */
    STAGGER_STEP = 37 * ALIGNMENT,
    STAGGER_COUNT = 16,
    /* Programs free and allocate the same sizes in a loop, and fresh pages cost more than most
     * kernels. So a few mappings are kept. */
    SPARE_COUNT = 16,
    SPARE_BYTES = 256 << 20,
};

static Block *spares[SPARE_COUNT]; /* oldest first */
static size_t spare_count, spare_bytes;

static size_t round_up(size_t value, size_t step) { return (value + step - 1) / step * step; }

static Block *take_spare(size_t index)
{
    Block *block = spares[index];
    memmove(&spares[index], &spares[index + 1], (--spare_count - index) * sizeof *spares);
    spare_bytes -= block->mapped_bytes;
    return block;
}

static void unmap(Block *block)
{
    munmap(block->base, block->mapped_bytes);
    free(block);
}

static char *map(size_t bytes, size_t alignment)
{
    int protection = PROT_READ | PROT_WRITE;
    char *wide = mmap(NULL, bytes + alignment, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (wide == MAP_FAILED)
        return NULL;
    size_t before = -(uintptr_t)wide % alignment;
    if (before)
        munmap(wide, before);
    munmap(wide + before + bytes, alignment - before);
    if (alignment == HUGE_PAGE)
        madvise(wide + before, bytes, MADV_HUGEPAGE);
    return wide + before;
}

static Block *mapped_block(size_t bytes)
{
    static unsigned made;
    size_t alignment = bytes >= HUGE_PAGE ? HUGE_PAGE : SMALLEST_MAPPING;
    /* What reaches past the last whole huge page gets small pages, and wastes nothing. */
    bytes = round_up(bytes + STAGGER_COUNT * STAGGER_STEP, SMALLEST_MAPPING);
    for (size_t i = spare_count; i-- > 0;)
        if (spares[i]->mapped_bytes == bytes)
            return take_spare(i);

    char *base = map(bytes, alignment);
    while (!base && spare_count) {
        unmap(take_spare(0));
        base = map(bytes, alignment);
    }
    Block *block = base ? malloc(sizeof *block) : NULL;
    if (block)
        *block = (Block){base + made++ % STAGGER_COUNT * STAGGER_STEP, base, bytes};
    else if (base)
        munmap(base, bytes);
    return block;
}

Block *block_new(size_t bytes)
{
    if (bytes >= SMALLEST_MAPPING)
        return mapped_block(bytes);
    Block *block = malloc(sizeof *block + ALIGNMENT + bytes + SLACK_BYTES);
    if (block) {
        char *after = (char *)(block + 1);
        *block = (Block){after + -(uintptr_t)after % ALIGNMENT, NULL, 0};
    }
    return block;
}

void block_free(Block *block)
{
    if (!block->mapped_bytes) {
        free(block);
    } else if (block->mapped_bytes > SPARE_BYTES) {
        unmap(block);
    } else {
        while (spare_count == SPARE_COUNT || spare_bytes + block->mapped_bytes > SPARE_BYTES)
            unmap(take_spare(0));
        spares[spare_count++] = block;
        spare_bytes += block->mapped_bytes;
    }
}
