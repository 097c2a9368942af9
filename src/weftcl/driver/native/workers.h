/* The pool's threads: how they start, sleep, and wake on cores of their own. */
#pragma once

#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct Worker {
    unsigned index;
    struct Worker *next_sleeper;

    struct Worker *older;
    sem_t alarm;
    pid_t thread;
    _Atomic int core; /* where it was last seen, or is about to wake */
    _Atomic bool is_awake;
    bool is_steered;
    cpu_set_t allowed; /* its affinity before it was steered */
} Worker;

/* Starts a thread in `loop`, which gets its Worker. Call it with the pool's lock. */
bool worker_start(void *(*loop)(void *worker), unsigned index);
/* In a forked child, which has none of the threads. */
void workers_forget(void);

/* These two are called by the worker itself. */
void worker_note_core(Worker *worker);
void worker_sleep(Worker *worker);

/* Whether another worker is awake on the calling thread's core. */
bool workers_share_my_core(void);
/* Wakes `sleepers`, a list that the caller has taken off the pool's. */
void workers_wake(Worker *sleepers);
