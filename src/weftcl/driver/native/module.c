/* weftcl.driver._native: the program's memory and functions, and what the shim knows. */
#include "module.h"

#include <string.h>

#include "commands.h"
#include "memory.h"

METHOD(read) { return py.PyBytes_FromStringAndSize(ADDRESS(0), (ssize_t)NUMBER(1)); }

METHOD(read_string)
{
    const char *text = ADDRESS(0);
    return py.PyBytes_FromStringAndSize(text, (ssize_t)strlen(text));
}

static PyObject *word_at(const char *address)
{
    uint64_t word;
    memcpy(&word, address, sizeof word);
    return py.PyLong_FromUnsignedLongLong(word);
}

static PyObject *words_at(const char *address, ssize_t length)
{
    PyObject *words = py.PyTuple_New(length);
    for (ssize_t i = 0; words && i < length; i++)
        py.PyTuple_SetItem(words, i, word_at(address + i * sizeof(uint64_t)));
    return words;
}

METHOD(read_word) { return word_at(ADDRESS(0)); }

METHOD(read_words) { return words_at(ADDRESS(0), (ssize_t)NUMBER(1)); }

/* One call, and one cheap comparison, tell whether a launch has the range of the last. */
METHOD(read_range)
{
    struct {
        uint32_t dimensions;
        bool given[4];
        uint64_t sizes[3][3];
    } range = {(uint32_t)NUMBER(0)};
    for (int i = 0; i < 3; i++) {
        const char *sizes = ADDRESS(1 + i);
        range.given[i] = sizes != NULL;
        if (sizes && range.dimensions <= 3)
            memcpy(range.sizes[i], sizes, range.dimensions * sizeof(size_t));
    }
    return py.PyBytes_FromStringAndSize((char *)&range, sizeof range);
}

METHOD(write)
{
    char *data;
    ssize_t bytes;
    if (py.PyBytes_AsStringAndSize(arguments[1], &data, &bytes) < 0)
        return NULL;
    memcpy(ADDRESS(0), data, (size_t)bytes);
    return new_reference(py.none);
}

METHOD(write_word)
{
    uint64_t word = NUMBER(1);
    memcpy(ADDRESS(0), &word, sizeof word);
    return new_reference(py.none);
}

METHOD(view) { return py.PyMemoryView_FromMemory(ADDRESS(0), (ssize_t)NUMBER(1), PY_BUFFER_WRITE); }

static void free_block(PyObject *capsule) { block_free(contents(capsule)); }

METHOD(allocate)
{
    Block *block = block_new(NUMBER(0));
    if (!block)
        return py.PyErr_NoMemory();
    return py.Py_BuildValue("NN", from_address(block->start),
                            py.PyCapsule_New(block, NULL, free_block));
}

/* Both ABIs pass these in registers, so a function that takes fewer ignores the rest. */
METHOD(call)
{
    uint64_t words[5] = {0};
    for (ssize_t i = 0; i < count && i < 5; i++)
        words[i] = NUMBER(i);
    void *state = py.PyEval_SaveThread();
    ((void (*)(uint64_t, uint64_t, uint64_t, uint64_t))words[0])(words[1], words[2], words[3],
                                                                 words[4]);
    py.PyEval_RestoreThread(state);
    return new_reference(py.none);
}

METHOD(dispatch_table) { return from_address(dispatch_table); }

METHOD(platform_handle) { return from_address(platform_handle()); }

METHOD(device_handle) { return from_address(device_handle((unsigned)NUMBER(0))); }

METHOD(cpu_name) { return py.Py_BuildValue("y", cpu_name()); }

METHOD(reopen_after_fork)
{
    reopen_after_fork();
    return new_reference(py.none);
}

METHOD(commit)
{
    note_commitment();
    return new_reference(py.none);
}

METHOD(drain)
{
    void *state = py.PyEval_SaveThread();
    drain_at_exit();
    py.PyEval_RestoreThread(state);
    return new_reference(py.none);
}

PyMethodDef memory_methods[] = {
    ENTRY(read),          ENTRY(read_string), ENTRY(read_word),      ENTRY(read_words),
    ENTRY(read_range),    ENTRY(write),       ENTRY(write_word),     ENTRY(view),
    ENTRY(allocate),      ENTRY(call),        ENTRY(dispatch_table), ENTRY(platform_handle),
    ENTRY(device_handle), ENTRY(cpu_name),    ENTRY(drain),          ENTRY(reopen_after_fork),
    ENTRY(commit),        {0},
};
