/* The graph of commands: what waits for what, and what follows when one ends. */
#include "commands.h"

#include <limits.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "tables.h"

static Command *unblocked;
static _Atomic(Command *) retired;
static int retirement_listeners;
static Notice *retirement_notice;

uint64_t now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void stamp(Command *command, int which)
{
    if (command->flags & TIMED)
        command->stamps[which] = now_ns();
}

Command *command_new(const void *work, size_t bytes, size_t wait_count)
{
    size_t head = sizeof(Command) + (wait_count + 1) * sizeof(Edge);
    size_t payload_bytes = bytes - sizeof(Work);
    Command *command = malloc(head + ALIGNMENT + payload_bytes);
    if (!command)
        return NULL;
    memset(command, 0, offsetof(Command, work));
    command->status = CL_QUEUED;
    memcpy(&command->work, work, sizeof(Work));
    command->payload = (char *)command + head + (-((uintptr_t)command + head) % ALIGNMENT);
    memcpy(command->payload, (const char *)work + sizeof(Work), payload_bytes);
    return command;
}

static void tell_watchers(Command *command)
{
    int status = command->status;
    for (Notice **link = &command->watchers; *link;) {
        Notice *notice = *link;
        if (status > notice->status) {
            link = &notice->next;
            continue;
        }
        *link = notice->next;
        if (status < 0)
            notice->status = status;
        mailbox_post(notice);
    }
}

static void set_status(Command *command, int status)
{
    atomic_store_explicit(&command->status, status, memory_order_release);
    tell_watchers(command);
}

static void unblock(Command *command)
{
    if (--command->blockers == 0) {
        command->next = unblocked;
        unblocked = command;
    }
}

static void leave_queue(Command *command)
{
    Queue *queue = command->queue;
    *(command->older ? &command->older->newer : &queue->first) = command->newer;
    *(command->newer ? &command->newer->older : &queue->last) = command->older;
    if (queue->barrier == command)
        queue->barrier = NULL;
    if (command->failure == CL_OUT_OF_RESOURCES)
        queue->fault = command->failure;
    if (!command->older && queue->first && queue->first->flags & AFTER_ALL)
        unblock(queue->first);
}

static void retire(Command *command)
{
    stamp(command, ENDED_AT);
    if (command->queue)
        leave_queue(command);
    set_status(command, command->failure);
    for (Edge *edge = command->dependents; edge; edge = edge->next) {
        if (command->failure && edge->passes_failure)
            edge->dependent->failure = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
        unblock(edge->dependent);
    }
    if (command->has_sleeper)
        syscall(SYS_futex, &command->status, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
    command->next = atomic_load_explicit(&retired, memory_order_relaxed);
    atomic_store_explicit(&retired, command, memory_order_relaxed);
    if (retirement_listeners > 0)
        mailbox_post(retirement_notice);
}

static void conclude(Command *command)
{
    if (command->epilogue) {
        command->epilogue->status = command->failure;
        mailbox_post(command->epilogue);
    } else {
        retire(command);
    }
}

static void make_ready(Command *command)
{
    stamp(command, SUBMITTED_AT);
    set_status(command, CL_SUBMITTED);
    if (!command->failure)
        command->failure = command->queue->fault;
}

/* A loop, since a chain of markers or failures can be a million long. */
static void release_unblocked(void)
{
    while (unblocked) {
        Command *command = unblocked;
        unblocked = command->next;
        make_ready(command);
        if (command->work.units && !command->failure) {
            pool_offer(command);
        } else {
            command_starts(command);
            conclude(command);
        }
    }
}

void command_starts(Command *command)
{
    if (command->flags & TIMED || command->work.kind == WORK_KERNEL)
        command->stamps[STARTED_AT] = now_ns();
    set_status(command, CL_RUNNING);
}

void command_work_done(Command *command)
{
    if (command->work.kind == WORK_KERNEL)
        *command->work.kernel.meter += now_ns() - command->stamps[STARTED_AT];
    conclude(command);
    release_unblocked();
}

void command_ends(Command *command, int status)
{
    command->failure = status;
    retire(command);
    release_unblocked();
}

static void add_edge(Command *earlier, Command *command, Edge *edge, bool passes_failure)
{
    *edge = (Edge){earlier, command, earlier->dependents, passes_failure};
    earlier->dependents = edge;
    command->blockers++;
}

static void join_queue(Command *command, Edge *spare_edge)
{
    Queue *queue = command->queue;
    if (command->flags & AFTER_ALL)
        command->blockers += queue->last != NULL;
    else if (queue->barrier)
        add_edge(queue->barrier, command, spare_edge, false);
    if (command->flags & BARRIER)
        queue->barrier = command;
    command->older = queue->last;
    *(queue->last ? &queue->last->newer : &queue->first) = command;
    queue->last = command;
}

void command_submit(Command *command, size_t wait_count)
{
    static uint64_t submitted;
    bool immediate = command->work.duration == IMMEDIATE && has_stack_for(&command->work);
    stamp(command, QUEUED_AT);
    pool_lock();
    command->number = ++submitted;
    for (size_t i = 0; i < wait_count; i++) {
        Command *earlier = command->edges[i].earlier;
        if (!has_ended(earlier))
            add_edge(earlier, command, &command->edges[i], true);
        else if (earlier->status < 0)
            command->failure = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    }
    join_queue(command, &command->edges[wait_count]);
    if (!command->blockers && immediate) {
        make_ready(command);
        pool_run_now(command);
    } else {
        command->blockers++;
        unblock(command);
        release_unblocked();
    }
    pool_unlock_and_keep_a_seat();
}

void command_watch(Command *command, Notice *notice)
{
    pool_lock();
    notice->next = command->watchers;
    command->watchers = notice;
    tell_watchers(command);
    pool_unlock();
}

bool command_end(Command *command, int status)
{
    pool_lock();
    bool was_open = !has_ended(command);
    if (was_open)
        command_ends(command, status);
    pool_unlock();
    return was_open;
}

bool command_cancel(Command *command, int status)
{
    pool_lock();
    bool in_time = command->status > CL_RUNNING;
    if (in_time)
        command->failure = status;
    pool_unlock();
    return in_time;
}

Command *queue_last(Queue *queue)
{
    pool_lock();
    Command *last = queue->last;
    if (last)
        last->references++;
    pool_unlock_and_keep_a_seat();
    return last;
}

Command *take_retired(void)
{
    if (!atomic_load_explicit(&retired, memory_order_relaxed))
        return NULL;
    pool_lock();
    Command *list = atomic_exchange_explicit(&retired, NULL, memory_order_relaxed);
    pool_unlock_and_keep_a_seat();
    return list;
}

void announce_retirements(int change, Notice *notice)
{
    pool_lock();
    retirement_listeners += change;
    retirement_notice = notice;
    if (change > 0)
        mailbox_post(notice);
    pool_unlock();
}
