/* The part of CPython's stable ABI that we use. It is looked up at run time, so that one shim
 * serves every version, and programs that have no Python in them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct PyObject PyObject;

typedef struct {
    const char *name;
    PyObject *(*function)(PyObject *self, PyObject *const *arguments, ssize_t count);
    int flags;
    const char *doc;
} PyMethodDef;

enum { METH_FASTCALL = 0x80, PY_FILE_INPUT = 257, PY_BUFFER_WRITE = 0x200 };

#define PYTHON_FUNCTIONS(X)                                                                        \
    X(PyBytes_AsStringAndSize, int, PyObject *, char **, ssize_t *)                                \
    X(PyBytes_FromStringAndSize, PyObject *, const char *, ssize_t)                                \
    X(PyCapsule_GetPointer, void *, PyObject *, const char *)                                      \
    X(PyCapsule_New, PyObject *, void *, const char *, void (*)(PyObject *))                       \
    X(PyDict_GetItemString, PyObject *, PyObject *, const char *)                                  \
    X(PyErr_CheckSignals, int, void)                                                               \
    X(PyErr_Fetch, void, PyObject **, PyObject **, PyObject **)                                    \
    X(PyErr_NoMemory, PyObject *, void)                                                            \
    X(PyErr_NormalizeException, void, PyObject **, PyObject **, PyObject **)                       \
    X(PyErr_Occurred, PyObject *, void)                                                            \
    X(PyErr_Restore, void, PyObject *, PyObject *, PyObject *)                                     \
    X(PyErr_WriteUnraisable, void, PyObject *)                                                     \
    X(PyEval_EvalCode, PyObject *, PyObject *, PyObject *, PyObject *)                             \
    X(PyEval_GetBuiltins, PyObject *, void)                                                        \
    X(PyEval_RestoreThread, void, void *)                                                          \
    X(PyEval_SaveThread, void *, void)                                                             \
    X(PyException_SetTraceback, int, PyObject *, PyObject *)                                       \
    X(PyGILState_Ensure, int, void)                                                                \
    X(PyGILState_GetThisThreadState, void *, void)                                                 \
    X(PyGILState_Release, void, int)                                                               \
    X(PyImport_AddModule, PyObject *, const char *)                                                \
    X(PyLong_AsUnsignedLongLongMask, uint64_t, PyObject *)                                         \
    X(PyLong_FromLongLong, PyObject *, long long)                                                  \
    X(PyLong_FromUnsignedLongLong, PyObject *, unsigned long long)                                 \
    X(PyMemoryView_FromMemory, PyObject *, char *, ssize_t, int)                                   \
    X(PyModule_AddFunctions, int, PyObject *, PyMethodDef *)                                       \
    X(PyOS_AfterFork_Child, void, void)                                                            \
    X(PyOS_AfterFork_Parent, void, void)                                                           \
    X(PyOS_BeforeFork, void, void)                                                                 \
    X(PyObject_CallFunction, PyObject *, PyObject *, const char *, ...)                            \
    X(PyObject_CallMethod, PyObject *, PyObject *, const char *, const char *, ...)                \
    X(PyObject_CallObject, PyObject *, PyObject *, PyObject *)                                     \
    X(PyTuple_GetItem, PyObject *, PyObject *, ssize_t)                                            \
    X(PyTuple_New, PyObject *, ssize_t)                                                            \
    X(PyTuple_SetItem, int, PyObject *, ssize_t, PyObject *)                                       \
    X(PyTuple_Size, ssize_t, PyObject *)                                                           \
    X(Py_AddPendingCall, int, int (*)(void *), void *)                                             \
    X(Py_BuildValue, PyObject *, const char *, ...)                                                \
    X(Py_CompileString, PyObject *, const char *, const char *, int)                               \
    X(Py_DecRef, void, PyObject *)                                                                 \
    X(Py_IncRef, void, PyObject *)                                                                 \
    X(Py_IsInitialized, int, void)

#define DECLARE(name, result, ...) result (*name)(__VA_ARGS__);
extern struct PythonApi {
    PYTHON_FUNCTIONS(DECLARE)
    PyObject *none, **keyboard_interrupt;
} py;
#undef DECLARE

/* interpreter.c */

/* Whether there is a Python to run the driver. If not, it says why on stderr, once. */
bool python_is_available(void);
/* Fills `py`, and starts an interpreter if the program is not one. Leaves the GIL free. */
bool python_start(void);
bool python_is_ours(void);

/* locate.c */

enum { PATH_BYTES = 4096 };

typedef struct {
    char executable[PATH_BYTES];
    char prefix[PATH_BYTES]; /* of the base installation, if the executable is in a venv */
    int minor_version;
} Installation;

/* The folder of the weftcl package. */
const char *package_folder(void);
/* The Python that WeftCL was installed with. */
bool find_installation(Installation *found);
