/* An OpenCL driver that answers from a table. mocks.py writes answers.h, which has the table, the
   slot of each function in the dispatch table, and the fault to show, if any. */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    uint32_t query;
    size_t size;
    const char *bytes;
} Answer;

enum Fault {
    NONE,
    CRASH_ON_LOAD,
    HANG_ON_LOAD,
    CRASH_IN_QUERY,
    CRASH_IN_BUILD,
    BUILD_FAILS,
    WRONG_SUMS,
    CLASHES,
};

#include "answers.h"

enum { DEVICE_NOT_FOUND = -1, BUILD_PROGRAM_FAILURE = -11, INVALID_VALUE = -30 };
enum { DEVICE_PLATFORM = 0x1031, MAX_COMPUTE_UNITS = 0x1002, CONTEXT_NUM_DEVICES = 0x1083 };
enum { TYPE_DEFAULT = 1, MOST_DEVICES = 4 };

typedef struct {
    void **dispatch;
    float *data;
} Object;

static void *dispatch[256];
static Object platform = {dispatch}, other = {dispatch};
static Object devices[MOST_DEVICES] = {{dispatch}, {dispatch}, {dispatch}, {dispatch}};
static Object *device_list[MOST_DEVICES] = {devices, devices + 1, devices + 2, devices + 3};
static Object *arguments[3];

static int give(const void *bytes, size_t length, size_t size, void *value, size_t *size_ret) {
    if (value && size < length) return INVALID_VALUE;
    if (value) memcpy(value, bytes, length);
    if (size_ret) *size_ret = length;
    return 0;
}

static int look_up(uint32_t query, size_t size, void *value, size_t *size_ret) {
    for (const Answer *answer = ANSWERS; answer->bytes; answer++)
        if (answer->query == query) return give(answer->bytes, answer->size, size, value, size_ret);
    return INVALID_VALUE;
}

static Object *created(int *status) {
    if (status) *status = 0;
    return &other;
}

static int platform_info(Object *self, uint32_t query, size_t size, void *value, size_t *ret) {
    return look_up(query, size, value, ret);
}

static int device_info(Object *self, uint32_t query, size_t size, void *value, size_t *ret) {
    Object *owner = &platform;
    if (FAULT == CRASH_IN_QUERY && query == MAX_COMPUTE_UNITS) raise(SIGSEGV);
    if (query == DEVICE_PLATFORM) return give(&owner, sizeof owner, size, value, ret);
    return look_up(query, size, value, ret);
}

static int has_type(uint64_t type) { return DEVICE_COUNT && type & (DEVICE_TYPE | TYPE_DEFAULT); }

static int list_devices(Object *self, uint64_t type, uint32_t room, Object **out, uint32_t *count) {
    if (!has_type(type)) return DEVICE_NOT_FOUND;
    for (uint32_t i = 0; out && i < room && i < DEVICE_COUNT; i++) out[i] = device_list[i];
    if (count) *count = DEVICE_COUNT;
    return 0;
}

static Object *create_context(void *wish, uint32_t n, void *list, void *f, void *user, int *status) {
    return created(status);
}

static Object *create_context_of(void *wish, uint64_t type, void *f, void *user, int *status) {
    if (has_type(type)) return created(status);
    *status = DEVICE_NOT_FOUND;
    return NULL;
}

static int context_info(Object *self, uint32_t query, size_t size, void *value, size_t *ret) {
    uint32_t count = DEVICE_COUNT;
    if (query == CONTEXT_NUM_DEVICES) return give(&count, sizeof count, size, value, ret);
    return give(device_list, count * sizeof *device_list, size, value, ret);
}

static Object *create_program(Object *self, uint32_t n, void *texts, void *lengths, int *status) {
    return created(status);
}

static int build_program(void) {
    if (FAULT == CRASH_IN_BUILD) abort();
    return FAULT == BUILD_FAILS ? BUILD_PROGRAM_FAILURE : 0;
}

static int build_log(Object *self, Object *d, uint32_t query, size_t size, void *value, size_t *ret) {
    static const char log[] = "fatal error: cannot open file '/usr/lib/clc/mock.bc'\n";
    return give(log, sizeof log, size, value, ret);
}

static Object *create_kernel(Object *self, const char *name, int *status) { return created(status); }

static int group_info(Object *self, Object *d, uint32_t query, size_t size, void *value, size_t *ret) {
    size_t multiple = 32;
    return give(&multiple, sizeof multiple, size, value, ret);
}

static Object *create_queue(Object *self, Object *device, uint64_t flags, int *status) {
    return created(status);
}

static Object *create_buffer(Object *self, uint64_t flags, size_t size, void *host, int *status) {
    Object *buffer = malloc(sizeof *buffer);
    *buffer = (Object){dispatch, memcpy(malloc(size), host, size)};
    *status = 0;
    return buffer;
}

static int set_argument(Object *self, uint32_t index, size_t size, Object **value) {
    arguments[index] = *value;
    return 0;
}

static int launch(Object *self, Object *kernel, uint32_t dimensions, void *offset, size_t *range) {
    for (size_t i = FAULT == WRONG_SUMS ? 3 : 0; i < *range; i++)
        arguments[0]->data[i] = arguments[1]->data[i] + arguments[2]->data[i];
    return 0;
}

static int read_buffer(Object *self, Object *buffer, uint32_t wait, size_t at, size_t size, void *to) {
    memcpy(to, buffer->data, size);
    return 0;
}

static int release(void) { return 0; }

static void show_load_fault(void) {
    if (FAULT == CRASH_ON_LOAD) {
        fputs("\033[31mLLVM ERROR: mock\033[0m\n", stderr);
        raise(SIGSEGV);
    }
    while (FAULT == HANG_ON_LOAD) pause();
    if (FAULT == CLASHES) {
        const char *first = getenv("MOCK_DRIVER_LOADED");
        if (first && strcmp(first, IDENTITY)) abort();
        setenv("MOCK_DRIVER_LOADED", IDENTITY, 1);
    }
}

static int list_platforms(uint32_t room, Object **out, uint32_t *count) {
    show_load_fault();
    dispatch[SLOT_clGetPlatformInfo] = platform_info;
    dispatch[SLOT_clGetDeviceIDs] = list_devices;
    dispatch[SLOT_clGetDeviceInfo] = device_info;
    dispatch[SLOT_clCreateContext] = create_context;
    dispatch[SLOT_clCreateContextFromType] = create_context_of;
    dispatch[SLOT_clGetContextInfo] = context_info;
    dispatch[SLOT_clCreateProgramWithSource] = create_program;
    dispatch[SLOT_clBuildProgram] = build_program;
    dispatch[SLOT_clGetProgramBuildInfo] = build_log;
    dispatch[SLOT_clCreateKernel] = create_kernel;
    dispatch[SLOT_clGetKernelWorkGroupInfo] = group_info;
    dispatch[SLOT_clCreateCommandQueue] = create_queue;
    dispatch[SLOT_clCreateBuffer] = create_buffer;
    dispatch[SLOT_clSetKernelArg] = set_argument;
    dispatch[SLOT_clEnqueueNDRangeKernel] = launch;
    dispatch[SLOT_clEnqueueReadBuffer] = read_buffer;
    dispatch[SLOT_clReleaseContext] = dispatch[SLOT_clReleaseProgram] = release;
    dispatch[SLOT_clReleaseKernel] = dispatch[SLOT_clReleaseMemObject] = release;
    dispatch[SLOT_clReleaseCommandQueue] = release;
    if (out) *out = &platform;
    if (count) *count = 1;
    return 0;
}

void *clGetExtensionFunctionAddress(const char *name) {
    if (!strcmp(name, "clIcdGetPlatformIDsKHR")) return list_platforms;
    return strcmp(name, "clGetPlatformInfo") ? NULL : platform_info;
}
