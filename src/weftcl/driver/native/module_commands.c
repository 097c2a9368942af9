/* weftcl.driver._native: queues and commands.
 *
 * A command keeps a Python object alive until it ends: the buffers and code that it uses. Workers
 * cannot drop that reference, so the next thread that passes here with the GIL does.
 */
#include <stdlib.h>

#include "commands.h"
#include "module.h"
#include "tables.h"

enum { TRACKED = 8, INTERRUPTED = 1 };

static void release(Command *command)
{
    if (--command->references == 0)
        free(command);
}

static void release_capsule(PyObject *capsule) { release(contents(capsule)); }

static PyObject *wrap(Command *command)
{
    command->references++;
    return py.PyCapsule_New(command, NULL, release_capsule);
}

static void collect_retired(void)
{
    for (Command *command = take_retired(), *next; command; command = next) {
        next = command->next;
        py.Py_DecRef(command->keep);
        py.Py_DecRef(command->queue_owner);
        release(command);
    }
}

/* An epilogue's result is the status of its command. */
static void call_notice(Notice *notice)
{
    int gil, status = CL_OUT_OF_HOST_MEMORY;
    if (!enter_python(&gil))
        return;
    collect_retired();
    PyObject *result = py.PyObject_CallFunction(notice->function, "i", notice->status);
    if (!result)
        py.PyErr_WriteUnraisable(notice->function);
    else if (notice->command)
        status = (int)py.PyLong_AsUnsignedLongLongMask(result);
    py.Py_DecRef(result);
    py.Py_DecRef(notice->function);
    if (notice->command)
        command_end(notice->command, status);
    notice->command = NULL;
    leave_python(gil);
}

static Notice *notice_new(MailboxName mailbox, PyObject *function)
{
    Notice *notice = mailbox_open(mailbox) ? calloc(1, sizeof *notice) : NULL;
    if (notice) {
        notice->deliver = call_notice;
        notice->mailbox = mailbox;
        notice->function = new_reference(function);
    }
    return notice;
}

static void free_queue(PyObject *capsule) { free(contents(capsule)); }

METHOD(new_queue)
{
    Queue *queue = calloc(1, sizeof *queue);
    return queue ? py.PyCapsule_New(queue, NULL, free_queue) : py.PyErr_NoMemory();
}

METHOD(set_thread_count)
{
    pool_set_size((unsigned)NUMBER(0));
    return new_reference(py.none);
}

/* submit(queue, work, keep, waits, flags, epilogue) */
METHOD(submit)
{
    char *work;
    ssize_t bytes, wait_count = py.PyTuple_Size(arguments[3]);
    if (wait_count < 0 || py.PyBytes_AsStringAndSize(arguments[1], &work, &bytes) < 0)
        return NULL;
    Command *command = command_new(work, (size_t)bytes, (size_t)wait_count);
    if (!command)
        return py.PyErr_NoMemory();
    if (arguments[5] != py.none) {
        command->epilogue = notice_new(EPILOGUES, arguments[5]);
        if (!command->epilogue) {
            free(command);
            return py.PyErr_NoMemory();
        }
        command->epilogue->command = command;
    }
    for (ssize_t i = 0; i < wait_count; i++)
        command->edges[i].earlier = contents(py.PyTuple_GetItem(arguments[3], i));
    command->queue = contents(arguments[0]);
    command->queue_owner = new_reference(arguments[0]);
    command->keep = new_reference(arguments[2]);
    command->flags = (unsigned)NUMBER(4);
    command->references = 1;
    PyObject *result = command->flags & TRACKED ? wrap(command) : new_reference(py.none);
    note_commitment();
    command_submit(command, (size_t)wait_count);
    /* Now and then, so that a stream of launches seldom meets the workers at the lock. */
    static unsigned submissions;
    if (++submissions % 16 == 0)
        collect_retired();
    return result;
}

METHOD(new_user_command)
{
    Command *command = command_new(&(Work){WORK_NONE}, sizeof(Work), 0);
    if (!command)
        return py.PyErr_NoMemory();
    command->status = CL_SUBMITTED;
    return wrap(command);
}

/* A user event is the program's alone until it ends, so that one never set does not leak. */
METHOD(end)
{
    Command *command = contents(arguments[0]);
    note_commitment();
    bool was_open = command_end(command, (int)NUMBER(1));
    command->references += was_open;
    collect_retired();
    return py.PyLong_FromLongLong(was_open);
}

METHOD(cancel)
{
    Command *command = contents(arguments[0]);
    bool in_time = command_cancel(command, (int)NUMBER(1));
    void *state = py.PyEval_SaveThread();
    while (!in_time && !has_ended(command))
        pool_wait(command, false);
    py.PyEval_RestoreThread(state);
    return py.PyLong_FromLongLong(in_time);
}

METHOD(status) { return py.PyLong_FromLongLong(((Command *)contents(arguments[0]))->status); }

METHOD(times)
{
    const uint64_t *stamps = ((Command *)contents(arguments[0]))->stamps;
    return py.Py_BuildValue("KKKK", stamps[QUEUED_AT], stamps[SUBMITTED_AT], stamps[STARTED_AT],
                            stamps[ENDED_AT]);
}

METHOD(watch)
{
    Notice *notice = notice_new(CALLBACKS, arguments[2]);
    if (!notice)
        return py.PyErr_NoMemory();
    notice->status = (int)NUMBER(1);
    note_commitment();
    command_watch(contents(arguments[0]), notice);
    return new_reference(py.none);
}

static int wait_for(Command *command)
{
    bool responsive = handles_signals();
    while (!has_ended(command)) {
        if (responsive && was_interrupted())
            return INTERRUPTED;
        void *state = py.PyEval_SaveThread();
        do
            pool_wait(command, responsive);
        while (!responsive && !has_ended(command));
        py.PyEval_RestoreThread(state);
    }
    return command->status;
}

METHOD(wait)
{
    int status = wait_for(contents(arguments[0]));
    collect_retired();
    return py.PyLong_FromLongLong(status);
}

METHOD(finish)
{
    Queue *queue = contents(arguments[0]);
    Command *last = queue_last(queue);
    int status = CL_COMPLETE;
    if (last) {
        status = wait_for(last);
        release(last);
    }
    collect_retired();
    return py.PyLong_FromLongLong(status == INTERRUPTED ? status : atomic_exchange(&queue->fault, 0));
}

METHOD(forgive)
{
    ((Queue *)contents(arguments[0]))->fault = 0;
    return new_reference(py.none);
}

METHOD(collect)
{
    collect_retired();
    return new_reference(py.none);
}

static void collect_with_gil(Notice *notice)
{
    (void)notice;
    int gil;
    if (enter_python(&gil)) {
        collect_retired();
        leave_python(gil);
    }
}

METHOD(collect_promptly)
{
    static Notice notice = {.deliver = collect_with_gil, .mailbox = CALLBACKS, .is_reused = true};
    announce_retirements((int)NUMBER(0), &notice);
    return new_reference(py.none);
}

PyMethodDef command_methods[] = {
    ENTRY(new_queue), ENTRY(set_thread_count), ENTRY(submit), ENTRY(new_user_command),
    ENTRY(end),       ENTRY(cancel),           ENTRY(status), ENTRY(times),
    ENTRY(watch),     ENTRY(wait),             ENTRY(finish), ENTRY(forgive),
    ENTRY(collect),   ENTRY(collect_promptly), {0},
};
