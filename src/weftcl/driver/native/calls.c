#include "calls.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "commands.h"
#include "tables.h"

enum { DRAIN_PATIENCE_NS = 2000000000 };

extern int __cxa_thread_atexit_impl(void (*)(void *), void *, void *);
extern void *__dso_handle;

/* Loads the package from its folder: the program's sys.path is not ours to change. */
static const char BOOTSTRAP[] =
    "import _frozen_importlib as machinery, _frozen_importlib_external as files, sys\n"
    "if 'weftcl' not in sys.modules:\n"
    "    folder = folder.decode(sys.getfilesystemencoding(), 'surrogateescape')\n"
    "    spec = files.spec_from_file_location('weftcl', folder + '/__init__.py')\n"
    "    package = machinery.module_from_spec(spec)\n"
    "    spec.loader.exec_module(package)\n"
    "    sys.modules.setdefault('weftcl', package)\n"
    "if sys.modules['weftcl'].__version__ != '" WEFTCL_VERSION "':\n"
    "    raise ImportError('this program has imported a weftcl other than " WEFTCL_VERSION "')\n"
    "import weftcl.driver.api.dispatch as dispatch\n";

static _Atomic enum { NOT_STARTED, OPEN, FORKED } gate;
static PyObject *dispatch;

static _Thread_local struct {
    int depth;
    bool known, committed;
    enum { UNKNOWN, MAIN, OTHER } role;
} thread;

typedef struct {
    PyObject *type, *value, *traceback;
} Exception;

/* What a signal handler of the program raised while we were running. Guarded by the GIL. */
static Exception interruption;
static bool ever_interrupted;

bool handles_signals(void)
{
    if (thread.role == UNKNOWN)
        thread.role = !python_is_ours() && syscall(SYS_gettid) == getpid() ? MAIN : OTHER;
    return thread.role == MAIN;
}

static Exception catch_exception(void)
{
    Exception caught;
    py.PyErr_Fetch(&caught.type, &caught.value, &caught.traceback);
    py.PyErr_NormalizeException(&caught.type, &caught.value, &caught.traceback);
    if (caught.traceback)
        py.PyException_SetTraceback(caught.value, caught.traceback);
    return caught;
}

static void discard(Exception exception)
{
    py.Py_DecRef(exception.type);
    py.Py_DecRef(exception.value);
    py.Py_DecRef(exception.traceback);
}

static void keep_for_program(Exception exception)
{
    Exception earlier = interruption;
    interruption = exception;
    ever_interrupted = true;
    discard(earlier);
}

/* Python calls this between two bytecodes. If those are ours, the next return asks again. */
static int raise_interruption(void *unused)
{
    (void)unused;
    if (!interruption.type || thread.depth > 0)
        return 0;
    py.PyErr_Restore(interruption.type, interruption.value, interruption.traceback);
    interruption = (Exception){0};
    return -1;
}

bool was_interrupted(void)
{
    if (py.PyErr_CheckSignals() == 0)
        return false;
    keep_for_program(catch_exception());
    return true;
}

void note_commitment(void) { thread.committed = true; }

void drain_at_exit(void) { pool_drain(ever_interrupted ? 0 : DRAIN_PATIENCE_NS); }

static bool python_is_usable(void) { return gate == OPEN && py.Py_IsInitialized(); }

static void forget_thread(void *unused)
{
    (void)unused;
    if (python_is_usable()) {
        enum { WAS_HELD, WAS_FREE };
        py.PyGILState_Ensure();
        py.PyGILState_Release(WAS_HELD);
        py.PyGILState_Release(WAS_FREE);
    }
}

bool enter_python(int *gil)
{
    if (!python_is_usable())
        return false;
    /* A thread state costs 13 us to make, so a foreign thread keeps one until it ends. */
    if (!thread.known && !py.PyGILState_GetThisThreadState()) {
        py.PyGILState_Ensure();
        py.PyEval_SaveThread();
        __cxa_thread_atexit_impl(forget_thread, NULL, &__dso_handle);
    }
    thread.known = true;
    *gil = py.PyGILState_Ensure();
    thread.depth++;
    return true;
}

void leave_python(int gil)
{
    if (--thread.depth == 0 && interruption.type && handles_signals())
        py.Py_AddPendingCall(raise_interruption, NULL);
    py.PyGILState_Release(gil);
}

/* An interpreter of our own is told about the fork here. The program's own is told by os.fork,
 * and stays shut to us in a child that was made behind its back. */
static _Thread_local struct {
    bool told;
    int gil;
} forking;

static void before_fork(void)
{
    forking.told = python_is_ours() && enter_python(&forking.gil);
    if (forking.told)
        py.PyOS_BeforeFork();
    pool_lock();
}

static void after_fork_in_parent(void)
{
    pool_unlock();
    if (forking.told) {
        py.PyOS_AfterFork_Parent();
        leave_python(forking.gil);
    }
}

static void after_fork_in_child(void)
{
    gate = FORKED;
    thread.role = UNKNOWN;
    pool_restart();
    if (forking.told) {
        py.PyOS_AfterFork_Child();
        leave_python(forking.gil);
    }
}

void reopen_after_fork(void) { gate = OPEN; }

/* Our own interpreter is never finalized, so the program's destructors can still call us. */
static void run_exit_functions(void)
{
    int gil;
    bool from_signal_handler = thread.depth > 0; /* and then we may hold any lock */
    if (from_signal_handler || !enter_python(&gil))
        return;
    if (dispatch)
        py.Py_DecRef(py.PyObject_CallMethod(dispatch, "run_exit_functions", NULL));
    if (py.PyErr_Occurred())
        py.PyErr_WriteUnraisable(NULL);
    leave_python(gil);
}

static void open_gate(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    if (python_is_ours())
        atexit(run_exit_functions);
    gate = OPEN;
}

/* Threads may run this at the same time: Python's import lock keeps them in step. */
static PyObject *import_dispatch(void)
{
    PyObject *native = py.PyImport_AddModule("weftcl.driver._native");
    if (!native || py.PyModule_AddFunctions(native, memory_methods) < 0 ||
        py.PyModule_AddFunctions(native, command_methods) < 0 ||
        py.PyModule_AddFunctions(native, cuda_methods) < 0)
        return NULL;
    PyObject *names = py.Py_BuildValue("{sOsy}", "__builtins__", py.PyEval_GetBuiltins(), "folder",
                                       package_folder());
    PyObject *code = names ? py.Py_CompileString(BOOTSTRAP, "<weftcl>", PY_FILE_INPUT) : NULL;
    PyObject *done = code ? py.PyEval_EvalCode(code, names, names) : NULL;
    PyObject *module = done ? py.PyDict_GetItemString(names, "dispatch") : NULL;
    py.Py_IncRef(module);
    py.Py_DecRef(done);
    py.Py_DecRef(code);
    py.Py_DecRef(names);
    return module;
}

static PyObject *invoke(Function *function, PyObject *arguments)
{
    if (!function->implementation) {
        PyObject *module = dispatch ? dispatch : import_dispatch();
        if (!module)
            return NULL;
        dispatch = module;
        PyObject *found = py.PyObject_CallMethod(module, "find", "s", function->name);
        if (!found)
            return NULL;
        function->implementation = found;
    }
    return py.PyObject_CallObject(function->implementation, arguments);
}

typedef struct {
    int status;
    uint64_t result;
    bool interrupted;
} Outcome;

static uint64_t item(PyObject *tuple, int index)
{
    return py.PyLong_AsUnsignedLongLongMask(py.PyTuple_GetItem(tuple, index));
}

/* Turns the exception that is set into an outcome. */
static Outcome explain(Function *function, PyObject *arguments)
{
    Outcome outcome = {.status = CL_OUT_OF_HOST_MEMORY};
    Exception caught = catch_exception();
    PyObject *verdict = NULL;
    if (dispatch && arguments) {
        verdict = py.PyObject_CallMethod(dispatch, "explain", "sOO", function->name, caught.value,
                                         arguments);
        if (!verdict) {
            discard(caught);
            caught = catch_exception();
        }
    }
    if (verdict) {
        outcome = (Outcome){(int)item(verdict, 0), item(verdict, 1), item(verdict, 2) != 0};
        py.Py_DecRef(verdict);
    } else {
        outcome.interrupted = caught.type == *py.keyboard_interrupt;
    }
    if (outcome.interrupted) {
        keep_for_program(caught);
    } else if (verdict) {
        discard(caught);
    } else {
        py.PyErr_Restore(caught.type, caught.value, caught.traceback);
        py.PyErr_WriteUnraisable(NULL);
    }
    return outcome;
}

static Outcome attempt(Function *function, const uint64_t *words)
{
    PyObject *arguments = py.PyTuple_New(function->parameter_count);
    for (int i = 0; arguments && i < function->parameter_count; i++)
        py.PyTuple_SetItem(arguments, i, py.PyLong_FromUnsignedLongLong(words[i]));
    PyObject *result = arguments ? invoke(function, arguments) : NULL;
    Outcome outcome = {CL_SUCCESS};
    if (!result)
        outcome = explain(function, arguments);
    else if (function->returns_pointer)
        outcome.result = py.PyLong_AsUnsignedLongLongMask(result);
    py.Py_DecRef(result);
    py.Py_DecRef(arguments);
    return outcome;
}

/* A signal handler that raises stops our Python wherever it is. The program should see that
 * exception and no error of ours, so the call is made again unless it has had its effect. */
static Outcome call(Function *function, const uint64_t *words)
{
    bool outer_committed = thread.committed;
    thread.committed = false;
    /* A destructor may call us while an exception of the program's is on its way up. */
    Exception unwinding = {0};
    if (py.PyErr_Occurred())
        py.PyErr_Fetch(&unwinding.type, &unwinding.value, &unwinding.traceback);
    Outcome outcome = attempt(function, words);
    if (outcome.interrupted && !thread.committed && !function->is_release)
        outcome = attempt(function, words);
    else if (outcome.interrupted && !function->returns_pointer)
        outcome.status = CL_SUCCESS;
    thread.committed = outer_committed;
    if (unwinding.type)
        py.PyErr_Restore(unwinding.type, unwinding.value, unwinding.traceback);
    return outcome;
}

uint64_t call_driver(Function *function, const uint64_t *arguments, int *errcode)
{
    static pthread_once_t opening = PTHREAD_ONCE_INIT;
    if (gate == NOT_STARTED && python_start())
        pthread_once(&opening, open_gate);

    Outcome outcome = {function->is_cleanup ? CL_SUCCESS : CL_INVALID_OPERATION};
    int gil;
    if (enter_python(&gil)) {
        outcome = call(function, arguments);
        leave_python(gil);
    } else if (gate == FORKED && !function->is_cleanup) {
        fprintf(stderr, "weftcl: %s: this process was forked without telling its Python\n",
                function->name);
    }
    if (errcode)
        *errcode = outcome.status;
    return function->returns_pointer ? outcome.result : (uint64_t)outcome.status;
}
