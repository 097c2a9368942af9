#include "gpus.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

#include "calls.h"

/* Our PTX is version 8.1, and its memory model needs compute capability 7.0. */
enum { OLDEST_CUDA = 12010, OLDEST_CAPABILITY = 7 };
enum { CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76 };
enum { ERROR_STUB_LIBRARY = 34, ERROR_NO_DEVICE = 100 };

#define CUDA(name, ...) ((int (*)(__VA_ARGS__))cuda_function(#name))

static void *library;
static Gpu gpus[MAX_GPUS];
static unsigned count;

void *cuda_function(const char *name) { return dlsym(library, name); }

/* `weftcl doctor` looks for these lines. */
__attribute__((format(printf, 1, 2))) static void leave_out(const char *format, ...)
{
    char reason[2 * GPU_NAME_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    if (logs_errors())
        fprintf(stderr, "weftcl: GPU left out: %s\n", reason);
}

static bool start_driver(void)
{
    int version = 0;
    library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (!library || !cuda_function("cuDriverGetVersion") ||
        CUDA(cuDriverGetVersion, int *)(&version) == ERROR_STUB_LIBRARY)
        return false;
    if (version < OLDEST_CUDA) {
        leave_out("NVIDIA's driver is too old: it has CUDA %d.%d, and WeftCL needs 12.1 (driver 530)",
                  version / 1000, version % 1000 / 10);
        return false;
    }
    int status = CUDA(cuInit, unsigned)(0);
    if (status && status != ERROR_NO_DEVICE) {
        const char *text = NULL;
        CUDA(cuGetErrorString, int, const char **)(status, &text);
        leave_out("NVIDIA's driver does not start: %s (error %d)", text ? text : "unknown", status);
    }
    return status == 0;
}

static void examine(int ordinal)
{
    Gpu *gpu = &gpus[count];
    int major = 0, minor = 0;
    int (*attribute)(int *, int, int) = CUDA(cuDeviceGetAttribute, int *, int, int);
    if (CUDA(cuDeviceGet, int *, int)(&gpu->device, ordinal) ||
        CUDA(cuDeviceGetName, char *, int, int)(gpu->name, sizeof gpu->name, gpu->device) ||
        attribute(&major, CAPABILITY_MAJOR, gpu->device) ||
        attribute(&minor, CAPABILITY_MINOR, gpu->device))
        leave_out("NVIDIA's driver does not describe its GPU %d", ordinal);
    else if (major < OLDEST_CAPABILITY)
        leave_out("%s is not supported: it has compute capability %d.%d, and WeftCL needs %d.0",
                  gpu->name, major, minor, OLDEST_CAPABILITY);
    else
        count++;
}

static void find_gpus(void)
{
    int total = 0;
    if (start_driver())
        CUDA(cuDeviceGetCount, int *)(&total);
    for (int ordinal = 0; ordinal < total && count < MAX_GPUS; ordinal++)
        examine(ordinal);
}

unsigned gpu_count(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_gpus);
    return count;
}

const Gpu *gpu_at(unsigned index) { return &gpus[index]; }
