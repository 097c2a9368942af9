/* Host memory for buffers, laid out for speed. Call these with the GIL. */
#pragma once

#include <stddef.h>

typedef struct {
    char *start; /* aligned to ALIGNMENT */
    char *base;
    size_t mapped_bytes; /* 0 if it came from malloc */
} Block;

/* NULL if there is no memory. */
Block *block_new(size_t bytes);
void block_free(Block *block);
