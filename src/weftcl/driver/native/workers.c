/* Linux often wakes a thread on the waker's core while another is idle, most of all in a virtual
 * machine, whose idle cores count as taken away. The two then share that core for milliseconds.
 * So a sleeper is barred from the cores that we already use, from just before it wakes until just
 * after. Among the others, and at any other time, Linux chooses.
 */
#include "workers.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "commands.h"

static _Atomic(Worker *) newest;
static _Thread_local Worker *self;

bool worker_start(void *(*loop)(void *worker), unsigned index)
{
    Worker *worker = calloc(1, sizeof *worker);
    if (!worker)
        return false;
    sem_init(&worker->alarm, 0, 0);
    worker->index = index;
    worker->older = newest;
    if (!start_thread("weftcl-worker", loop, worker)) {
        free(worker);
        return false;
    }
    newest = worker;
    return true;
}

void workers_forget(void) { newest = NULL; }

static void mark_awake(Worker *worker, int core)
{
    worker->core = core;
    worker->is_awake = true;
}

void worker_note_core(Worker *worker)
{
    int core = sched_getcpu();
    if (!self) {
        self = worker;
        worker->thread = (pid_t)syscall(SYS_gettid);
    }
    if (!worker->is_awake || worker->core != core) /* Other threads keep these in their caches. */
        mark_awake(worker, core);
}

void worker_sleep(Worker *worker)
{
    worker->is_awake = false;
    while (sem_wait(&worker->alarm) != 0) {
    }
    if (worker->is_steered)
        sched_setaffinity(0, sizeof worker->allowed, &worker->allowed);
    worker->is_steered = false;
    worker_note_core(worker);
}

bool workers_share_my_core(void)
{
    int core = sched_getcpu();
    for (Worker *worker = newest; worker; worker = worker->older)
        if (worker->is_awake && worker->core == core && worker != self)
            return true;
    return false;
}

static int first_of(const cpu_set_t *cores)
{
    int core = 0;
    while (!CPU_ISSET(core, cores))
        core++;
    return core;
}

/* Adds the core that `worker` is likely to get to `busy`. */
static void steer(Worker *worker, cpu_set_t *busy, int own_core)
{
    cpu_set_t *allowed = &worker->allowed, open;
    if (sched_getaffinity(worker->thread, sizeof *allowed, allowed) != 0)
        return;
    CPU_AND(&open, allowed, busy);
    CPU_XOR(&open, allowed, &open);
    if (CPU_COUNT(&open) > 1) /* The last worker gets the waker's core, which is about to wait. */
        CPU_CLR(own_core, &open);
    if (CPU_COUNT(&open) == 0)
        return;
    int last_core = worker->core, core = CPU_ISSET(last_core, &open) ? last_core : first_of(&open);
    CPU_SET(core, busy);
    mark_awake(worker, core);
    worker->is_steered =
        !CPU_EQUAL(&open, allowed) && sched_setaffinity(worker->thread, sizeof open, &open) == 0;
}

void workers_wake(Worker *sleepers)
{
    cpu_set_t busy;
    CPU_ZERO(&busy);
    for (Worker *worker = newest; worker; worker = worker->older)
        if (worker->is_awake)
            CPU_SET(worker->core, &busy);
    while (sleepers) {
        Worker *worker = sleepers;
        sleepers = worker->next_sleeper;
        steer(worker, &busy, sched_getcpu());
        sem_post(&worker->alarm);
    }
}
