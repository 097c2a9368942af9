#include "work.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

#include "tables.h"

enum { SMALLEST_ARENA = 1 << 20, LARGEST_IDLE_ARENA = 16 << 20 };

typedef struct {
    char *arena;
    size_t arena_bytes;
    char *stack_low, *stack_high;
    uint64_t saved_fp_control;
} Thread;

static _Thread_local Thread thread;

/* Kernels round to nearest and never trap, whatever the program has chosen for its own code. */
#if defined(__x86_64__)
enum { KERNEL_FP_CONTROL = 0x1F80, FLUSH_DENORMALS = 0x8040 /* MXCSR.FTZ and DAZ */ };
static uint64_t fp_control(void) { return __builtin_ia32_stmxcsr(); }
static void set_fp_control(uint64_t bits) { __builtin_ia32_ldmxcsr((unsigned)bits); }
#elif defined(__aarch64__)
enum { KERNEL_FP_CONTROL = 0, FLUSH_DENORMALS = 1 << 24 /* FPCR.FZ */ };
static uint64_t fp_control(void)
{
    uint64_t bits;
    __asm__ volatile("mrs %0, fpcr" : "=r"(bits));
    return bits;
}
static void set_fp_control(uint64_t bits) { __asm__ volatile("msr fpcr, %0" : : "r"(bits)); }
#else
#error "WeftCL runs on x86-64 and AArch64"
#endif

static void drop_arena(void *owner)
{
    Thread *self = owner;
    if (self->arena)
        munmap(self->arena, self->arena_bytes);
    self->arena = NULL;
    self->arena_bytes = 0;
}

static pthread_key_t arena_owner;

__attribute__((constructor)) static void free_arenas_with_their_threads(void)
{
    pthread_key_create(&arena_owner, drop_arena);
}

static bool grow_arena(size_t bytes)
{
    drop_arena(&thread);
    if (bytes < SMALLEST_ARENA)
        bytes = SMALLEST_ARENA;
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    char *arena = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (arena == MAP_FAILED)
        return false;
    thread.arena = arena;
    thread.arena_bytes = bytes;
    pthread_setspecific(arena_owner, &thread);
    return true;
}

void trim_arena(void)
{
    if (thread.arena_bytes > LARGEST_IDLE_ARENA)
        drop_arena(&thread);
}

bool has_stack_for(const Work *work)
{
    if (work->kind == WORK_COPY || work->kind == WORK_FILL)
        return true;
    pthread_attr_t attributes;
    if (!thread.stack_low && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        size_t bytes;
        pthread_attr_getstack(&attributes, (void **)&thread.stack_low, &bytes);
        thread.stack_high = thread.stack_low + bytes;
        pthread_attr_destroy(&attributes);
    }
    /* A coroutine's stack, whose size we cannot know, lies outside these bounds. */
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    return here > (uintptr_t)thread.stack_low + 2 * KERNEL_STACK_BYTES &&
           here < (uintptr_t)thread.stack_high;
}

bool work_begin(const Work *work)
{
    if (work->kind != WORK_KERNEL)
        return true;
    if (work->kernel.arena_bytes > thread.arena_bytes && !grow_arena(work->kernel.arena_bytes))
        return false;
    thread.saved_fp_control = fp_control();
    set_fp_control(KERNEL_FP_CONTROL | (work->kernel.flushes_denormals ? FLUSH_DENORMALS : 0));
    return true;
}

void work_end(const Work *work)
{
    if (work->kind == WORK_KERNEL)
        set_fp_control(thread.saved_fp_control);
}

static char *address_in(const Place *place, uint64_t x, uint64_t y, uint64_t z)
{
    return place->start + x + y * place->row_pitch + z * place->slice_pitch;
}

static void fill(char *to, const char *pattern, size_t bytes)
{
    if (memcmp(pattern, pattern + 1, ALIGNMENT - 1) == 0) {
        memset(to, *pattern, bytes);
        return;
    }
    for (; bytes >= ALIGNMENT; to += ALIGNMENT, bytes -= ALIGNMENT)
        memcpy(to, pattern, ALIGNMENT);
    memcpy(to, pattern, bytes);
}

/* Units count through the region's bytes as if its rows lay end to end. */
static void transfer(const Work *work, const char *pattern, uint64_t first, uint64_t end)
{
    uint64_t width = work->transfer.width, rows = work->transfer.rows;
    uint64_t done = first * work->transfer.unit_bytes;
    uint64_t stop = end == work->units ? width * rows * work->transfer.slices
                                       : end * work->transfer.unit_bytes;
    uint64_t x = done % width, y = done / width % rows, z = done / width / rows;
    while (done < stop) {
        uint64_t bytes = width - x < stop - done ? width - x : stop - done;
        char *to = address_in(&work->transfer.to, x, y, z);
        if (work->kind == WORK_FILL)
            fill(to, pattern, bytes);
        else
            memmove(to, address_in(&work->transfer.from, x, y, z), bytes);
        done += bytes;
        x = 0;
        if (++y == rows)
            y = 0, z++;
    }
}

void work_run(const Work *work, void *payload, uint64_t first, uint64_t end)
{
    if (work->kind == WORK_KERNEL)
        work->kernel.entry(payload, first, end, thread.arena);
    else if (work->kind == WORK_CALL)
        work->function(payload);
    else
        transfer(work, payload, first, end);
}
