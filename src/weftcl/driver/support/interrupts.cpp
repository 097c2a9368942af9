// During a long wait, a handler of ours stands in front of Python's and notes SIGINT. A wait that
// ends soon after is left alone. Otherwise the program's handler runs here, since only its raising
// tells that the program wants to stop. So nothing takes the GIL unless Ctrl-C has been pressed.
#include "support/interrupts.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "support/sync.h"
#include "support/threads.h"

// These are null unless the process has a Python of its own.
#pragma GCC visibility push(default)
extern "C" {
struct PyObject;
using PyTracer = int (*)(PyObject*, void*, int, PyObject*);
[[gnu::weak]] int Py_IsInitialized();
[[gnu::weak]] void* PyGILState_GetThisThreadState();
[[gnu::weak]] int PyGILState_Ensure();
[[gnu::weak]] void PyGILState_Release(int);
[[gnu::weak]] int PyErr_CheckSignals();
[[gnu::weak]] void PyErr_Fetch(PyObject**, PyObject**, PyObject**);
[[gnu::weak]] void PyErr_Restore(PyObject*, PyObject*, PyObject*);
[[gnu::weak]] int Py_AddPendingCall(int (*)(void*), void*);
[[gnu::weak]] void PyEval_SetTrace(PyTracer, PyObject*);
[[gnu::weak]] PyObject* PySys_GetObject(const char*);
[[gnu::weak]] PyObject* PyObject_CallNoArgs(PyObject*);
[[gnu::weak]] int Py_IsNone(PyObject*);
[[gnu::weak]] void Py_DecRef(PyObject*);
}
#pragma GCC visibility pop

namespace weftcl {
namespace {

constexpr uint64_t GRACE_NS = 1'000'000'000;

struct Exception {
    PyObject *type, *value, *traceback;
};

// Only the main thread changes these, apart from the two flags.
struct sigaction programs_action;
std::atomic<bool> is_heard, was_ever_heard;
Exception undelivered;
bool is_tracing;

void hear(int number, siginfo_t* details, void* context) {
    is_heard = was_ever_heard = true;
    if (programs_action.sa_flags & SA_SIGINFO)
        programs_action.sa_sigaction(number, details, context);
    else
        programs_action.sa_handler(number);
}

void listen() {
    struct sigaction action{};
    sigaction(SIGINT, nullptr, &action);
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN || action.sa_sigaction == hear)
        return;
    programs_action = action;
    action.sa_sigaction = hear;
    action.sa_flags |= SA_SIGINFO;
    is_heard = false;
    sigaction(SIGINT, &action, nullptr);
}

int deliver() {
    if (std::exchange(is_tracing, false)) PyEval_SetTrace(nullptr, nullptr);
    Exception raised = std::exchange(undelivered, {});
    if (!raised.type) return 0;
    PyErr_Restore(raised.type, raised.value, raised.traceback);
    return -1;
}

bool has_tracer() {
    PyObject* get_trace = PySys_GetObject("gettrace");
    PyObject* tracer = get_trace ? PyObject_CallNoArgs(get_trace) : nullptr;
    bool has_one = !tracer || !Py_IsNone(tracer);
    Py_DecRef(tracer);
    return has_one;
}

void run_handlers() {
    int gil = PyGILState_Ensure();
    Exception unwinding{};  // A destructor may be waiting while an exception is on its way up.
    PyErr_Fetch(&unwinding.type, &unwinding.value, &unwinding.traceback);
    if (PyErr_CheckSignals() != 0) {
        PyErr_Fetch(&undelivered.type, &undelivered.value, &undelivered.traceback);
        // Our caller may turn the failed wait into an exception of its own. A trace function sees
        // that before any `except` does, and can replace it.
        if (!has_tracer()) {
            PyEval_SetTrace([](PyObject*, void*, int, PyObject*) { return deliver(); }, nullptr);
            is_tracing = true;
        }
        Py_AddPendingCall([](void*) { return deliver(); }, nullptr);
    }
    PyErr_Restore(unwinding.type, unwinding.value, unwinding.traceback);
    PyGILState_Release(gil);
}

bool is_main_thread() {
    thread_local int32_t known_in = 0;
    thread_local bool is_main = false;
    if (std::exchange(known_in, fork_generation()) != fork_generation())
        is_main = syscall(SYS_gettid) == getpid();
    return is_main;
}

}  // namespace

bool Interrupts::apply() {
    // Py_IsNone is the newest of the functions, from Python 3.10.
    return Py_IsNone && is_main_thread() && Py_IsInitialized() && PyGILState_GetThisThreadState();
}

bool Interrupts::ever_happened() { return was_ever_heard; }

bool Interrupts::happened() {
    if (!is_listening_) {
        if (!apply()) return false;
        listen();
        is_listening_ = true;
    }
    if (!heard_at_ && is_heard) heard_at_ = now_ns();
    if (heard_at_ && !undelivered.type && now_ns() - heard_at_ > GRACE_NS) {
        heard_at_ = 0;
        stop_listening();
        call_program(run_handlers);
    }
    return undelivered.type != nullptr;
}

void Interrupts::stop_listening() {
    is_listening_ = false;
    struct sigaction action{};
    sigaction(SIGINT, nullptr, &action);
    if (action.sa_sigaction == hear) sigaction(SIGINT, &programs_action, nullptr);
}

}  // namespace weftcl
