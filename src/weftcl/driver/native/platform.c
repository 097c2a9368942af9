/* What is answered without Python: the platform, and the number and names of its devices.
 *
 * ICD loaders ask these under a lock of their own, where waiting for the GIL would deadlock. And a
 * program that only looks at the list, or picks another platform, pays for no interpreter.
 */
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "calls.h"
#include "gpus.h"
#include "tables.h"

#define EXPORT __attribute__((visibility("default")))

enum { MAX_DEVICES = 1 + MAX_GPUS, MAX_LOADERS = 16, NAME_BYTES = 256 };

typedef struct {
    const void *dispatch;
} Handle;

int clGetKernelSubGroupInfoKHR(void *, void *, unsigned, size_t, void *, size_t, void *, void *);

static const Handle platform = {dispatch_table};
/* The CPU, and then the GPUs. */
static const Handle devices[] = {[0 ... MAX_DEVICES - 1] = {dispatch_table}};

const void *platform_handle(void) { return &platform; }

const void *device_handle(unsigned index) { return &devices[index]; }

static char processor_name[NAME_BYTES];

static void read_processor_name(void)
{
    char line[NAME_BYTES];
    FILE *file = fopen("/proc/cpuinfo", "re");
    while (file && !*processor_name && fgets(line, sizeof line, file))
        sscanf(line, "model name : %255[^\n]", processor_name);
    if (file)
        fclose(file);
    for (size_t n = strlen(processor_name); n > 0 && processor_name[n - 1] == ' ';)
        processor_name[--n] = '\0';
    struct utsname system;
    if (!*processor_name && uname(&system) == 0)
        snprintf(processor_name, sizeof processor_name, "%s CPU", system.machine);
}

const char *cpu_name(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_processor_name);
    return processor_name;
}

bool logs_errors(void)
{
    const char *log = getenv("WEFTCL_LOG");
    return log && strstr(log, "errors");
}

static int fail(const char *call, int status, const char *reason)
{
    if (logs_errors())
        fprintf(stderr, "weftcl: %s: %s (error %d)\n", call, reason, status);
    return status;
}

static int answer(const char *call, const void *data, size_t bytes, size_t room, void *value,
                  size_t *size)
{
    if (value && room < bytes)
        return fail(call, CL_INVALID_VALUE, "param_value_size is too small for the answer");
    if (value)
        memcpy(value, data, bytes);
    if (size)
        *size = bytes;
    return CL_SUCCESS;
}

static int list(const char *call, const void *const *found, unsigned found_count, unsigned room,
                const void **handles, unsigned *count)
{
    if (handles ? room == 0 : !count)
        return fail(call, CL_INVALID_VALUE, "there is nowhere to put the answer");
    for (unsigned i = 0; handles && i < found_count && i < room; i++)
        handles[i] = found[i];
    if (count)
        *count = found_count;
    return CL_SUCCESS;
}

EXPORT int clGetPlatformIDs(unsigned room, const void **platforms, unsigned *count)
{
    const void *found = &platform;
    return list(__func__, &found, 1, room, platforms, count);
}

static int find_first_shim(struct dl_phdr_info *object, size_t size, void *name)
{
    (void)size;
    const char *file = strrchr(object->dlpi_name, '/');
    if (!file || strcmp(file, "/libweftcl.so") != 0)
        return 0;
    *(const char **)name = object->dlpi_name;
    return 1;
}

/* Two installations would fight over one Python package, so the first to be loaded serves. */
static bool is_second_copy(void)
{
    const char *first = NULL;
    Dl_info self;
    return dl_iterate_phdr(find_first_shim, &first) && dladdr(&platform, &self) &&
           strcmp(first, self.dli_fname) != 0;
}

/* Whether the loader at `address` has the platform already, from another .icd file. */
static bool loader_has_platform(const void *address, bool gets_it_now)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static const void *served[MAX_LOADERS];
    Dl_info loader;
    /* A loader that was unloaded and loaded again would look the same, so it has to stay. */
    if (!dladdr(address, &loader) || !strstr(loader.dli_fname, "libOpenCL") ||
        !dlopen(loader.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
        return false;
    pthread_mutex_lock(&lock);
    const void **slot = served;
    while (slot < served + MAX_LOADERS - 1 && *slot && *slot != loader.dli_fbase)
        slot++;
    bool has_it = *slot == loader.dli_fbase;
    if (gets_it_now)
        *slot = loader.dli_fbase;
    pthread_mutex_unlock(&lock);
    return has_it;
}

EXPORT int clIcdGetPlatformIDsKHR(unsigned room, const void **platforms, unsigned *count)
{
    if (is_second_copy() || loader_has_platform(__builtin_return_address(0), platforms != NULL)) {
        if (count)
            *count = 0;
        return CL_PLATFORM_NOT_FOUND_KHR;
    }
    return clGetPlatformIDs(room, platforms, count);
}

static bool is_our_platform(const void *handle) { return !handle || handle == &platform; }

EXPORT int clGetPlatformInfo(const void *handle, unsigned name, size_t room, void *value,
                             size_t *size)
{
    if (!is_our_platform(handle))
        return fail(__func__, CL_INVALID_PLATFORM, "platform is not WeftCL");
    for (const PlatformFact *fact = platform_facts; fact->name; fact++)
        if (fact->name == name)
            return answer(__func__, fact->data, fact->bytes, room, value, size);
    return fail(__func__, CL_INVALID_VALUE, "param_name is not a platform query");
}

EXPORT int clGetDeviceIDs(const void *handle, uint64_t type, unsigned room, const void **handles,
                          unsigned *count)
{
    if (!is_our_platform(handle))
        return fail(__func__, CL_INVALID_PLATFORM, "platform is not WeftCL");
    if (type == 0 || (type != CL_DEVICE_TYPE_ALL && type >= 2 * CL_DEVICE_TYPE_CUSTOM))
        return fail(__func__, CL_INVALID_DEVICE_TYPE, "device_type is not a set of device types");
    const void *found[MAX_DEVICES];
    unsigned found_count = 0;
    if (type & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_DEFAULT) && python_is_available())
        found[found_count++] = &devices[0];
    if (type & CL_DEVICE_TYPE_GPU && python_is_available())
        for (unsigned i = 0; i < gpu_count(); i++)
            found[found_count++] = &devices[1 + i];
    int status = list(__func__, found, found_count, room, handles, count);
    return status == CL_SUCCESS && found_count == 0 ? CL_DEVICE_NOT_FOUND : status;
}

/* NULL for a sub-device, or for what is no device. */
static const char *device_name(const void *handle)
{
    uintptr_t index = ((uintptr_t)handle - (uintptr_t)devices) / sizeof *devices;
    if (index >= MAX_DEVICES || handle != &devices[index])
        return NULL;
    return index == 0 ? cpu_name() : index <= gpu_count() ? gpu_at(index - 1)->name : NULL;
}

EXPORT int clGetDeviceInfo(const void *handle, unsigned name, size_t room, void *value,
                           size_t *size)
{
    const char *text = name == CL_DEVICE_NAME ? device_name(handle) : NULL;
    if (text)
        return answer(__func__, text, strlen(text) + 1, room, value, size);
    static Function function = {.name = "clGetDeviceInfo", .parameter_count = 5};
    uint64_t arguments[] = {(uint64_t)handle, name, room, (uint64_t)value, (uint64_t)size};
    return (int)call_driver(&function, arguments, NULL);
}

EXPORT void *clGetExtensionFunctionAddress(const char *name)
{
    if (name && strcmp(name, "clIcdGetPlatformIDsKHR") == 0)
        return clIcdGetPlatformIDsKHR;
    if (name && strcmp(name, "clGetPlatformInfo") == 0) /* ocl-icd asks for it in this way */
        return clGetPlatformInfo;
    if (name && strcmp(name, "clGetKernelSubGroupInfoKHR") == 0)
        return clGetKernelSubGroupInfoKHR;
    return NULL;
}

EXPORT void *clGetExtensionFunctionAddressForPlatform(const void *handle, const char *name)
{
    return handle == &platform ? clGetExtensionFunctionAddress(name) : NULL;
}
