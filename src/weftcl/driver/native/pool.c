/* The threads that run commands.
 *
 * A command that is ready has one seat for each thread that it can use. Workers take seats, and so
 * does a thread that waits for the command, so that a small launch never changes threads.
 */
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "commands.h"
#include "tables.h"
#include "workers.h"

enum {
    WORKER_SPIN_NS = 150000,
    WAITER_SPIN_NS = 30000,
    LONGEST_SPIN_NS = 2000000,
    WORK_PER_SPIN = 4,
    LAST_SEAT_GRACE_NS = 2000, /* how long a worker leaves a lone seat to a waiter */
    WAIT_SLICE_NS = 50000000,
    LAST_CHUNK_NS = 200000000,
    LOCK_SPINS = 200,
    CHUNKS_PER_SHARE = 16,
};

static struct {
    _Alignas(ALIGNMENT) pthread_mutex_t lock;
    Command *active, **active_end; /* ready or running, in the order they became ready */
    unsigned open_seats, size, started;
    unsigned searching; /* workers that are awake and have no seat */
    Worker *sleepers;
    uint64_t offer_count;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .active_end = &pool.active, .size = 1};

/* What spinning threads read, apart from what the holder of the lock writes. */
static struct {
    _Alignas(ALIGNMENT) _Atomic unsigned open_seats;
    _Atomic uint64_t offer_count;
} sign;

static _Atomic bool abandoning;

static void relax(void)
{
    for (int i = 0; i < 4; i++)
#if defined(__x86_64__)
        __builtin_ia32_pause();
#else
        __asm__ volatile("isb");
#endif
}

void pool_lock(void)
{
    for (int i = 0; i < LOCK_SPINS; i++) {
        if (pthread_mutex_trylock(&pool.lock) == 0)
            return;
        relax();
    }
    pthread_mutex_lock(&pool.lock);
}

static void *work_for_ever(void *worker);

static void unlock_and_summon(unsigned wanted)
{
    Worker *woken = NULL;
    if (wanted && pool.sleepers && workers_share_my_core())
        wanted++; /* That one may not get to run for milliseconds. */
    for (; pool.searching < wanted; pool.searching++) {
        Worker *worker = pool.sleepers;
        if (worker) {
            pool.sleepers = worker->next_sleeper;
            worker->next_sleeper = woken;
            woken = worker;
        } else if (pool.started < pool.size && worker_start(work_for_ever, pool.started)) {
            pool.started++;
        } else {
            break;
        }
    }
    if (pool.open_seats || atomic_load_explicit(&sign.open_seats, memory_order_relaxed)) {
        atomic_store_explicit(&sign.offer_count, pool.offer_count, memory_order_relaxed);
        atomic_store_explicit(&sign.open_seats, pool.open_seats, memory_order_relaxed);
    }
    pthread_mutex_unlock(&pool.lock);
    if (woken)
        workers_wake(woken);
}

void pool_unlock(void) { unlock_and_summon(pool.open_seats); }

void pool_unlock_and_keep_a_seat(void)
{
    unlock_and_summon(pool.open_seats - (pool.open_seats > 1));
}

void pool_set_size(unsigned threads)
{
    pool_lock();
    pool.size = threads > pool.started ? threads : pool.started;
    pool_unlock();
}

static void divide(Command *command, unsigned seats)
{
    Share *shares = aligned_alloc(ALIGNMENT, seats * sizeof *shares);
    if (!shares)
        return;
    uint64_t each = command->work.units / seats, extra = command->work.units % seats, next = 0;
    for (unsigned i = 0; i < seats; i++) {
        atomic_init(&shares[i].next, next);
        shares[i].end = next += each + (i < extra);
        shares[i].owned = false;
    }
    command->shares = shares;
    command->share_count = seats;
}

void pool_offer(Command *command)
{
    const Work *work = &command->work;
    uint64_t seats = work->units < work->max_threads ? work->units : work->max_threads;
    if (seats > pool.size)
        seats = pool.size;
    if (seats > 1 && work->duration != IMMEDIATE)
        divide(command, (unsigned)seats);
    command->open_seats = command->shares ? command->share_count : 1;
    command->next = NULL;
    *pool.active_end = command;
    pool.active_end = &command->next;
    pool.open_seats += command->open_seats;
    pool.offer_count++;
}

static bool should_stop(Command *command)
{
    if (atomic_load_explicit(&abandoning, memory_order_relaxed))
        command->failure = CL_INVALID_OPERATION;
    return atomic_load_explicit(&command->failure, memory_order_relaxed) != 0;
}

/* Chunks shrink towards the end of a share, so that all threads end together. */
static void run_shares(Command *command, unsigned home)
{
    unsigned count = command->share_count;
    uint64_t largest = command->work.units / count / CHUNKS_PER_SHARE + 1;
    for (unsigned i = 0; i < count; i++) {
        Share *share = &command->shares[(home + i) % count];
        uint64_t first = atomic_load_explicit(&share->next, memory_order_relaxed);
        while (first < share->end && !should_stop(command)) {
            uint64_t chunk = (share->end - first + 3) / 4;
            uint64_t end = first + (chunk < largest ? chunk : largest);
            if (atomic_compare_exchange_weak_explicit(&share->next, &first, end,
                                                      memory_order_relaxed, memory_order_relaxed)) {
                work_run(&command->work, command->payload, first, end);
                first = end;
            }
        }
    }
}

static void run(Command *command, unsigned home)
{
    if (should_stop(command))
        return;
    if (!work_begin(&command->work)) {
        command->failure = CL_OUT_OF_RESOURCES;
        return;
    }
    if (command->shares)
        run_shares(command, home);
    else
        work_run(&command->work, command->payload, 0, command->work.units);
    work_end(&command->work);
}

/* A thread asks for the same share each time, whose data may still be in its cache. */
static unsigned claim_share(Command *command, unsigned wish)
{
    unsigned home = wish % command->share_count;
    while (command->shares[home].owned)
        home = (home + 1) % command->share_count;
    command->shares[home].owned = true;
    return home;
}

static void close_seats(Command *command)
{
    pool.open_seats -= command->open_seats;
    command->open_seats = 0;
}

static void finish(Command *command)
{
    Command **link = &pool.active;
    while (*link != command)
        link = &(*link)->next;
    if (!(*link = command->next))
        pool.active_end = link;
    free(command->shares);
    command_work_done(command);
}

/* Called with the lock, which it drops for the work. The lock orders the memory accesses of all
 * who ran a part before the command's end. */
static void take_seat(Command *command, unsigned wish)
{
    unsigned home = command->shares ? claim_share(command, wish) : 0;
    command->open_seats--;
    pool.open_seats--;
    if (command->seated++ == 0)
        command_starts(command);
    pool_unlock();
    run(command, home);
    pool_lock();
    close_seats(command);
    if (--command->seated == 0)
        finish(command);
}

void pool_run_now(Command *command)
{
    pool_offer(command);
    take_seat(command, 0);
}

/* Sleeping costs a slow start, maybe on the wrong core. So longer work earns a longer spin. */
static uint64_t spin_after(uint64_t work_began, uint64_t least_ns)
{
    uint64_t earned = (now_ns() - work_began) / WORK_PER_SPIN;
    return earned < least_ns ? least_ns : earned < LONGEST_SPIN_NS ? earned : LONGEST_SPIN_NS;
}

/* Returns with the lock held. False if nothing has been offered for `patience_ns`. */
static bool spin_for_work(uint64_t patience_ns)
{
    uint64_t offers = sign.offer_count, last_offer = now_ns(), last_empty = last_offer;
    for (unsigned round = 1;; round++) {
        uint64_t time = now_ns();
        unsigned seats = atomic_load_explicit(&sign.open_seats, memory_order_relaxed);
        uint64_t count = atomic_load_explicit(&sign.offer_count, memory_order_relaxed);
        if (count != offers)
            offers = count, last_offer = last_empty = time;
        if (seats == 0)
            last_empty = time;
        else if ((seats > 1 || time - last_empty > LAST_SEAT_GRACE_NS) &&
                 pthread_mutex_trylock(&pool.lock) == 0)
            return true;
        if (time - last_offer > patience_ns) {
            pool_lock();
            return false;
        }
        if (round % 16 == 0)
            sched_yield();
        relax();
        relax();
    }
}

static void sleep_until_summoned(Worker *worker)
{
    pool.searching--;
    worker->next_sleeper = pool.sleepers;
    pool.sleepers = worker;
    pool_unlock();
    trim_arena();
    worker_sleep(worker);
    pool_lock();
}

static void *work_for_ever(void *worker)
{
    bool busy_lately = true;
    uint64_t began = now_ns();
    pool_lock();
    for (;;) {
        worker_note_core(worker);
        Command *command = pool.active;
        while (command && !command->open_seats)
            command = command->next;
        if (command) {
            pool.searching--;
            take_seat(command, ((Worker *)worker)->index + 1);
            pool.searching++;
            busy_lately = true;
        } else if (busy_lately && pool.searching < pool.size) { /* a core is left to the program */
            pool_unlock();
            busy_lately = spin_for_work(spin_after(began, WORKER_SPIN_NS));
            began = now_ns();
        } else {
            sleep_until_summoned(worker);
            began = now_ns();
            busy_lately = true;
        }
    }
    return NULL;
}

/* A waiter runs only what it is waiting for: anything else might outlast its own command. */
static bool may_run(const Command *command, const Command *goal, bool stay_responsive)
{
    bool is_earlier = command->queue == goal->queue && command->number < goal->number;
    if (!command->open_seats || (command != goal && !(is_earlier && goal->flags & AFTER_ALL)))
        return false;
    if (stay_responsive && command->work.duration == UNBOUNDED && pool.started > 0)
        return false;
    return has_stack_for(&command->work);
}

static bool help(Command *goal, bool stay_responsive)
{
    pool_lock();
    Command *command = pool.active;
    while (command && !may_run(command, goal, stay_responsive))
        command = command->next;
    if (command)
        take_seat(command, 0);
    /* What this has unblocked is left for the next round, if there is to be one. */
    if (command && !has_ended(goal))
        pool_unlock_and_keep_a_seat();
    else
        pool_unlock();
    return command != NULL;
}

static void sleep_on(Command *command)
{
    pool_lock();
    command->has_sleeper = true;
    int status = command->status;
    pool_unlock();
    struct timespec slice = {0, WAIT_SLICE_NS};
    if (status > 0)
        syscall(SYS_futex, &command->status, FUTEX_WAIT_PRIVATE, status, &slice, NULL, 0);
}

void pool_wait(Command *command, bool stay_responsive)
{
    uint64_t offers_seen = 0, deadline = 0, began = now_ns();
    while (!has_ended(command)) {
        uint64_t offers = atomic_load_explicit(&sign.offer_count, memory_order_relaxed);
        if (offers != offers_seen && atomic_load_explicit(&sign.open_seats, memory_order_relaxed)) {
            if (!help(command, stay_responsive))
                offers_seen = offers;
            else if (stay_responsive)
                break;
            else
                deadline = 0;
        } else if (!deadline) {
            deadline = now_ns() + (pool.size > 1 ? spin_after(began, WAITER_SPIN_NS) : 0);
        } else if (now_ns() < deadline) {
            relax();
        } else {
            sleep_on(command);
            break;
        }
    }
    trim_arena();
}

static bool becomes_idle(uint64_t patience_ns)
{
    for (uint64_t deadline = now_ns() + patience_ns;; usleep(500)) {
        pool_lock();
        bool idle = !pool.active && mailbox_is_idle(EPILOGUES);
        pool_unlock();
        if (idle || now_ns() >= deadline)
            return idle;
    }
}

void pool_drain(uint64_t patience_ns)
{
    if (becomes_idle(patience_ns))
        return;
    abandoning = true;
    if (becomes_idle(LAST_CHUNK_NS))
        abandoning = false;
}

void pool_restart(void)
{
    pool.started = pool.searching = 0;
    pool.sleepers = NULL;
    workers_forget();
    for (Command *command;;) {
        if ((command = pool.active)) {
            command->failure = CL_INVALID_OPERATION;
            close_seats(command);
            finish(command);
        } else if ((command = mailbox_take_orphan())) {
            command_ends(command, CL_INVALID_OPERATION);
        } else {
            break;
        }
    }
    mailbox_restart();
    pool_unlock();
}
