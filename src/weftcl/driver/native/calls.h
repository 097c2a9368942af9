/* The way from an OpenCL call into the driver's Python. */
#pragma once

#include "python.h"

typedef struct {
    const char *name;
    int parameter_count;
    bool returns_pointer;
    bool is_cleanup; /* succeeds when Python has gone: the program is only tidying up */
    bool is_release;
    PyObject *implementation;
} Function;

/* Returns the status, or for a function that returns a pointer, that. Never raises or crashes. */
uint64_t call_driver(Function *function, const uint64_t *arguments, int *errcode);

/* Takes the GIL, on any thread. False if Python has gone. */
bool enter_python(int *gil);
void leave_python(int gil);

/* The call in progress has had an effect, so it must not be repeated. */
void note_commitment(void);
/* Whether the calling thread is the one on which the program's signal handlers run. */
bool handles_signals(void);
/* Runs those handlers. If one raises, the program gets the exception when our call has returned. */
bool was_interrupted(void);
/* Lets the work in flight end, since the program is about to free what it uses. */
void drain_at_exit(void);
/* Python has made itself whole in a forked child. */
void reopen_after_fork(void);

/* module*.c: the functions of weftcl.driver._native. */
extern PyMethodDef memory_methods[], command_methods[], cuda_methods[];

/* platform.c */
extern const void *const dispatch_table[];
const void *platform_handle(void);
const void *device_handle(unsigned index);
const char *cpu_name(void);
bool logs_errors(void);
