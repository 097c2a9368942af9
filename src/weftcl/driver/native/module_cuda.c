/* weftcl.driver._native: calls of NVIDIA's driver.
 *
 * Each runs in the context that it names, and gives the thread its own context back, since the
 * program may use CUDA too.
 */
#include <string.h>
#include <time.h>

#include "commands.h"
#include "gpus.h"
#include "module.h"

enum { ERROR_NOT_READY = 600, INTERRUPTED = -1, MOST_ARGUMENTS = 6 };

/* A wait spins at first. Then it sleeps for a small share of the time that it has taken so far. */
enum { SPIN_NS = 10000000, SLEEP_SHARE = 128, LONGEST_SLEEP_NS = 1000000, SIGNALS_NS = 50000000 };

/* The least that a kernel takes. Time spent waiting for it is added to its meter later. */
enum { LAUNCH_NS = 4000 };

/* Both ABIs pass these in registers, so a function that takes fewer ignores the rest. */
typedef int (*AnyFunction)(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);

/* Packed by devices/cuda/launches.py, and followed by the kernel's parameters. */
typedef struct {
    void *function;
    uint64_t *meter;
    unsigned blocks[3], threads[3], shared_bytes;
} Grid;

static struct {
    int (*get_context)(void **), (*set_context)(void *);
    int (*push_context)(void *), (*pop_context)(void **);
    int (*launch)(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                  void *, void **, void **);
} cuda;

/* Whether the context had to be pushed. */
static bool enter(void *context)
{
    void *current = NULL;
    if (!context || (cuda.get_context(&current) == 0 && current == context))
        return false;
    /* CUDA's runtime would give this thread the same context, so it may as well keep it. */
    if (!current && gpu_count() == 1 && gpu_at(0)->device == 0 && cuda.set_context(context) == 0)
        return false;
    return cuda.push_context(context) == 0;
}

static void leave(bool pushed)
{
    void *context;
    if (pushed)
        cuda.pop_context(&context);
}

METHOD(gpus)
{
    void *state = py.PyEval_SaveThread();
    unsigned total = gpu_count();
    py.PyEval_RestoreThread(state);
    if (total) {
        cuda.get_context = cuda_function("cuCtxGetCurrent");
        cuda.set_context = cuda_function("cuCtxSetCurrent");
        cuda.push_context = cuda_function("cuCtxPushCurrent_v2");
        cuda.pop_context = cuda_function("cuCtxPopCurrent_v2");
        cuda.launch = cuda_function("cuLaunchKernel");
    }
    PyObject *found = py.PyTuple_New(total);
    for (unsigned i = 0; found && i < total; i++)
        py.PyTuple_SetItem(found, i, py.Py_BuildValue("iy", gpu_at(i)->device, gpu_at(i)->name));
    return found;
}

static char *bytes_of(PyObject *bytes, ssize_t *size)
{
    char *data = NULL;
    py.PyBytes_AsStringAndSize(bytes, &data, size);
    return data;
}

METHOD(locate)
{
    ssize_t size;
    char *data = bytes_of(arguments[0], &size);
    return data ? from_address(data) : NULL;
}

METHOD(cuda_function) { return from_address(cuda_function(ADDRESS(0))); }

/* cuda_call(context, function, blocks, *arguments) */
METHOD(cuda_call)
{
    void *context = ADDRESS(0);
    AnyFunction function = (AnyFunction)NUMBER(1);
    uint64_t words[MOST_ARGUMENTS] = {0}, result = 0;
    for (ssize_t i = 3; i < count && i < 3 + MOST_ARGUMENTS; i++)
        words[i - 3] = arguments[i] == py.none ? (uintptr_t)&result : NUMBER(i);
    void *state = NUMBER(2) ? py.PyEval_SaveThread() : NULL;
    bool pushed = enter(context);
    int status = function(words[0], words[1], words[2], words[3], words[4], words[5]);
    leave(pushed);
    if (state)
        py.PyEval_RestoreThread(state);
    return py.PyLong_FromLongLong(status ? -status : (long long)result);
}

/* cuda_launch(context, stream, grid, offsets) */
METHOD(cuda_launch)
{
    ssize_t size, offset_bytes;
    char *data = bytes_of(arguments[2], &size), *offsets = bytes_of(arguments[3], &offset_bytes);
    if (!data || !offsets)
        return NULL;
    void *parameters[offset_bytes / sizeof(uint32_t)];
    for (size_t i = 0; i < sizeof parameters / sizeof *parameters; i++) {
        uint32_t offset;
        memcpy(&offset, offsets + i * sizeof offset, sizeof offset);
        parameters[i] = data + offset;
    }
    Grid grid;
    memcpy(&grid, data, sizeof grid);
    bool pushed = enter(ADDRESS(0));
    int status = cuda.launch(grid.function, grid.blocks[0], grid.blocks[1], grid.blocks[2],
                             grid.threads[0], grid.threads[1], grid.threads[2], grid.shared_bytes,
                             ADDRESS(1), parameters, NULL);
    leave(pushed);
    note_commitment();
    *grid.meter += LAUNCH_NS;
    return py.PyLong_FromLongLong(status);
}

static int poll_until(int (*query)(void *), void *handle, uint64_t start, uint64_t end)
{
    int status;
    for (uint64_t now; (status = query(handle)) == ERROR_NOT_READY && (now = now_ns()) < end;) {
        uint64_t pause = (now - start) / SLEEP_SHARE;
        if (now - start > SPIN_NS)
            nanosleep(&(struct timespec){0, pause < LONGEST_SLEEP_NS ? pause : LONGEST_SLEEP_NS}, NULL);
    }
    return status;
}

/* cuda_wait(context, query, handle, patience) */
METHOD(cuda_wait)
{
    void *context = ADDRESS(0), *handle = ADDRESS(2);
    int (*query)(void *) = (int (*)(void *))NUMBER(1);
    uint64_t patience = NUMBER(3), start = now_ns();
    for (;;) {
        void *state = py.PyEval_SaveThread();
        bool pushed = enter(context);
        int status = poll_until(query, handle, start, now_ns() + (patience ? patience : SIGNALS_NS));
        leave(pushed);
        py.PyEval_RestoreThread(state);
        if (status != ERROR_NOT_READY || patience)
            return py.PyLong_FromLongLong(status);
        if (handles_signals() && was_interrupted())
            return py.PyLong_FromLongLong(INTERRUPTED);
    }
}

PyMethodDef cuda_methods[] = {
    ENTRY(gpus),        ENTRY(locate),    ENTRY(cuda_function), ENTRY(cuda_call),
    ENTRY(cuda_launch), ENTRY(cuda_wait), {0},
};
