/* What a command does, and how a thread does a piece of it. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { ALIGNMENT = 128 };

typedef enum { WORK_NONE, WORK_KERNEL, WORK_COPY, WORK_FILL, WORK_CALL } WorkKind;

typedef struct {
    char *start;
    uint64_t row_pitch, slice_pitch;
} Place;

/* How long work can take. What is immediate costs less than telling another thread about it. */
typedef enum { UNBOUNDED, BOUNDED, IMMEDIATE } Duration;

/* Packed by devices/cpu/work.py, and followed by a payload: the launch block, ALIGNMENT bytes of
 * fill pattern, or the arguments of a native kernel. */
typedef struct {
    uint32_t kind, duration;
    uint64_t units; /* independent pieces: work-groups, or runs of `unit_bytes` */
    uint64_t max_threads;
    union {
        struct {
            void (*entry)(const void *launch, uint64_t first, uint64_t end, void *arena);
            uint64_t arena_bytes;
            _Atomic uint64_t *meter; /* the run time is added here, in nanoseconds */
            bool flushes_denormals;
        } kernel;
        struct {
            Place to, from;
            uint64_t width, rows, slices, unit_bytes;
        } transfer;
        void (*function)(void *arguments);
    };
} Work;

/* Readies the calling thread for `work`. False if its scratch memory cannot be had. */
bool work_begin(const Work *work);
void work_run(const Work *work, void *payload, uint64_t first, uint64_t end);
void work_end(const Work *work);

/* Whether the calling thread, which is the program's, has the stack that `work` may need. */
bool has_stack_for(const Work *work);
/* Gives the calling thread's scratch memory back, if it is large. */
void trim_arena(void);
