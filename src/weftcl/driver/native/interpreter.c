/* Get a running Python: the program's own, or else the installation's libpython. */
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#include "python.h"

enum { OLDEST_MINOR_VERSION = 10 };

struct PythonApi py;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *library; /* set once a usable Python is found */
static bool ours, started;
static Installation installation;

#define FUNCTION(name, result, ...) ((result (*)(__VA_ARGS__))dlsym(library, #name))

__attribute__((format(printf, 1, 2))) static void *refuse(const char *format, ...)
{
    static bool said;
    if (!said) {
        char reason[2 * PATH_BYTES];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(reason, sizeof reason, format, arguments);
        va_end(arguments);
        fprintf(stderr, "weftcl: no device is offered, because %s\n", reason);
    }
    said = true;
    return NULL;
}

static int note_libpython(struct dl_phdr_info *object, size_t size, void *path)
{
    (void)size;
    const char *name = strrchr(object->dlpi_name, '/');
    if (!name || strncmp(name, "/libpython", 10) != 0)
        return 0;
    return snprintf(path, PATH_BYTES, "%s", object->dlpi_name);
}

/* A libpython that was loaded RTLD_LOCAL is made global, as its own extension modules need. */
static void *loaded_python(void)
{
    void *program = dlopen(NULL, RTLD_NOW);
    if (dlsym(program, "Py_IsInitialized"))
        return program;
    char path[PATH_BYTES];
    if (!dl_iterate_phdr(note_libpython, path))
        return NULL;
    return dlopen(path, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
}

static void *accept_programs_python(void *library)
{
    int major = 0, minor = 0;
    sscanf(FUNCTION(Py_GetVersion, const char *, void)(), "%d.%d", &major, &minor);
    if (major != 3 || minor < OLDEST_MINOR_VERSION)
        return refuse("this program holds Python %d.%d, and WeftCL needs 3.%d or later", major,
                      minor, OLDEST_MINOR_VERSION);
    /* If we started it, the program would later think that it had, and run without the GIL. */
    if (!FUNCTION(Py_IsInitialized, int, void)())
        return refuse("this program holds a Python that it has not started");
    return library;
}

static void *load_our_python(void)
{
    if (!find_installation(&installation))
        return refuse("the Python of %s was not found; name it in WEFTCL_PYTHON", package_folder());
    const char *prefix = installation.prefix, *folders[] = {"lib", "lib64"};
    int minor = installation.minor_version;
    char name[32], path[2 * PATH_BYTES];
    snprintf(name, sizeof name, "libpython3.%d.so.1.0", minor);
    void *found = NULL;
    bool has_standard_library = false;
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        snprintf(path, sizeof path, "%s/%s/python3.%d/os.py", prefix, folders[i], minor);
        has_standard_library |= access(path, R_OK) == 0;
    }
    if (!has_standard_library) /* Python would abort the program */
        return refuse("%s has no standard library in %s/lib/python3.%d", installation.executable,
                      prefix, minor);
    for (size_t i = 0; i < sizeof folders / sizeof *folders && !found; i++) {
        snprintf(path, sizeof path, "%s/%s/%s", prefix, folders[i], name);
        found = dlopen(path, RTLD_LAZY | RTLD_GLOBAL);
    }
    if (!found && strcmp(prefix, "/usr") == 0) /* Debian's is in a folder for the architecture */
        found = dlopen(name, RTLD_LAZY | RTLD_GLOBAL);
    if (!found)
        return refuse("%s has no shared library %s (apt install libpython3.%d, or conda install "
                      "libpython)",
                      installation.executable, name, minor);
    ours = true;
    return found;
}

static bool find_library(void)
{
    if (!library) {
        void *loaded = loaded_python();
        library = loaded ? accept_programs_python(loaded) : load_our_python();
    }
    return library != NULL;
}

/* Both ways to start leave alone the program's locale, signals and PYTHON* variables. */
static bool initialize_since_3_14(void)
{
    int (*set)(void *, const char *, int64_t) =
        FUNCTION(PyInitConfig_SetInt, int, void *, const char *, int64_t);
    void *config = FUNCTION(PyInitConfig_Create, void *, void)(); /* isolated */
    bool done = config && set(config, "utf8_mode", 1) == 0 && set(config, "site_import", 0) == 0 &&
                FUNCTION(PyInitConfig_SetStr, int, void *, const char *, const char *)(
                    config, "program_name", installation.executable) == 0 &&
                FUNCTION(Py_InitializeFromInitConfig, int, void *)(config) == 0;
    FUNCTION(PyInitConfig_Free, void, void *)(config);
    return done;
}

typedef struct {
    int kind, parse_argv, isolated, use_environment, configure_locale, coerce_c_locale,
        coerce_c_locale_warn, utf8_mode, dev_mode, allocator;
} PyPreConfig;

typedef struct {
    int type;
    const char *function, *message;
    int exit_code;
} PyStatus;

static bool initialize_before_3_14(void)
{
    PyPreConfig config;
    FUNCTION(PyPreConfig_InitIsolatedConfig, void, PyPreConfig *)(&config);
    config.utf8_mode = 1;
    if (FUNCTION(Py_PreInitialize, PyStatus, const PyPreConfig *)(&config).type != 0)
        return false;
    *(int *)dlsym(library, "Py_IsolatedFlag") = 1;
    *(int *)dlsym(library, "Py_IgnoreEnvironmentFlag") = 1;
    *(int *)dlsym(library, "Py_NoSiteFlag") = 1;
    wchar_t *name =
        FUNCTION(Py_DecodeLocale, wchar_t *, const char *, size_t *)(installation.executable, NULL);
    FUNCTION(Py_SetProgramName, void, const wchar_t *)(name);
    FUNCTION(Py_InitializeEx, void, int)(0);
    return true;
}

static bool start(void)
{
#define BIND(name, result, ...)                                                                    \
    if (!(py.name = FUNCTION(name, result, __VA_ARGS__)))                                          \
        return refuse("this Python has no " #name);
    PYTHON_FUNCTIONS(BIND)
    py.none = dlsym(library, "_Py_NoneStruct");
    py.keyboard_interrupt = dlsym(library, "PyExc_KeyboardInterrupt");
    if (!ours)
        return true;
    if (!(installation.minor_version >= 14 ? initialize_since_3_14() : initialize_before_3_14()))
        return refuse("%s did not start", installation.executable);
    py.PyEval_SaveThread();
    return true;
}

/* Nobody waits for the GIL under this lock, so its holder may wait for the lock. */
bool python_is_available(void)
{
    pthread_mutex_lock(&lock);
    bool found = find_library();
    pthread_mutex_unlock(&lock);
    return found;
}

bool python_start(void)
{
    pthread_mutex_lock(&lock);
    started = started || (find_library() && start());
    bool running = started;
    pthread_mutex_unlock(&lock);
    return running;
}

bool python_is_ours(void) { return ours; }
