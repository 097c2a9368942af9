/* Shorthands for the functions of weftcl.driver._native, which _native.pyi describes.
 * Only the driver calls them, and mypy checks its calls, so they do not check their arguments. */
#pragma once

#include "calls.h"

#define METHOD(name)                                                                               \
    static PyObject *name##_method(__attribute__((unused)) PyObject *self,                         \
                                   __attribute__((unused)) PyObject *const *arguments,             \
                                   __attribute__((unused)) ssize_t count)
#define ENTRY(name) {#name, name##_method, METH_FASTCALL, NULL}

#define NUMBER(index) py.PyLong_AsUnsignedLongLongMask(arguments[index])
#define ADDRESS(index) ((char *)NUMBER(index))

static inline void *contents(PyObject *capsule) { return py.PyCapsule_GetPointer(capsule, NULL); }

static inline PyObject *new_reference(PyObject *object)
{
    py.Py_IncRef(object);
    return object;
}

static inline PyObject *from_address(const void *address)
{
    return py.PyLong_FromUnsignedLongLong((uintptr_t)address);
}
