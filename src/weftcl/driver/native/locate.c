/* Find our Python from the shim's own path. The one that is first on PATH may be another. */
#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "python.h"

static char package[PATH_BYTES];

__attribute__((format(printf, 2, 3))) static char *make_path(char *path, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (vsnprintf(path, PATH_BYTES, format, arguments) >= PATH_BYTES)
        *path = '\0';
    va_end(arguments);
    return path;
}

static void go_up(char *path, int levels)
{
    for (char *slash; levels-- > 0 && (slash = strrchr(path, '/'));)
        *slash = '\0';
}

/* At load time, while a relative name still means what it meant to the loader. */
__attribute__((constructor)) static void find_package(void)
{
    Dl_info library;
    if (dladdr(package, &library) && realpath(library.dli_fname, package))
        go_up(package, 2);
}

const char *package_folder(void) { return package; }

/* The rest of the first line that starts with `key`, less any " = " before it. */
static bool read_setting(const char *path, const char *key, char *value)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char line[PATH_BYTES];
    bool found = false;
    while (!found && fgets(line, sizeof line, file))
        found = strncmp(line, key, strlen(key)) == 0;
    fclose(file);
    if (found) {
        line[strcspn(line, "\r\n")] = '\0';
        const char *rest = line + strlen(key);
        make_path(value, "%s", rest + strspn(rest, " ="));
    }
    return found;
}

static bool is_program(const char *path) { return access(path, X_OK) == 0; }

/* <prefix>/lib/python3.N/site-packages/weftcl belongs to <prefix>/bin/python3.N. A folder of the
 * user's or of the system's administrator has no such file, and belongs to the system's. */
static bool find_by_layout(char *executable)
{
    char prefix[PATH_BYTES], name[PATH_BYTES];
    go_up(make_path(prefix, "%s", package), 2);
    const char *slash = strrchr(prefix, '/');
    if (!slash || strncmp(slash, "/python3", 8) != 0)
        return false;
    make_path(name, "%s", slash + 1);
    go_up(prefix, 2);
    const char *prefixes[] = {prefix, "/usr/local", "/usr"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (is_program(make_path(executable, "%s/bin/%s", prefixes[i], name)))
            return true;
    return false;
}

static bool find_executable(char *executable)
{
    const char *chosen = getenv("WEFTCL_PYTHON");
    if (chosen && *chosen)
        return is_program(make_path(executable, "%s", chosen));
    char note[PATH_BYTES];
    if (read_setting(make_path(note, "%s/_built/python", package), "", executable) &&
        is_program(executable))
        return true;
    return find_by_layout(executable);
}

/* A venv made with --copies names its base installation in pyvenv.cfg alone. */
static bool leave_venv(char *program)
{
    char folder[PATH_BYTES], config[PATH_BYTES], home[PATH_BYTES], version[PATH_BYTES];
    go_up(make_path(folder, "%s", program), 2);
    if (!read_setting(make_path(config, "%s/pyvenv.cfg", folder), "home", home))
        return true;
    int minor;
    return (read_setting(config, "version_info", version) ||
            read_setting(config, "version", version)) &&
           sscanf(version, "3.%d", &minor) == 1 &&
           realpath(make_path(folder, "%s/python3.%d", home, minor), program);
}

bool find_installation(Installation *found)
{
    if (!find_executable(found->executable) || !realpath(found->executable, found->prefix) ||
        !leave_venv(found->prefix) ||
        sscanf(strrchr(found->prefix, '/'), "/python3.%d", &found->minor_version) != 1)
        return false;
    go_up(found->prefix, 2);
    return true;
}
