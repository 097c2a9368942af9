/* Commands, the order between them (commands.c), and the threads that run them (pool.c).
 *
 * One lock guards the graph and the pool. Nobody runs work or takes the GIL while holding it.
 */
#pragma once

#include "mailbox.h"
#include "work.h"

typedef struct Command Command;

typedef struct {
    Command *first, *last; /* the unfinished commands, oldest first */
    Command *barrier;      /* the newest of them that holds back all later ones */
    _Atomic int fault;     /* a failure that no wait has reported yet; later commands share it */
} Queue;

typedef struct Edge {
    Command *earlier, *dependent;
    struct Edge *next;
    bool passes_failure;
} Edge;

/* A run of units. Its owner works from the front, and so does any thread that has run out. */
typedef struct {
    _Alignas(ALIGNMENT) _Atomic uint64_t next;
    uint64_t end;
    bool owned;
} Share;

enum { AFTER_ALL = 1, BARRIER = 2, TIMED = 4 };
enum { QUEUED_AT, SUBMITTED_AT, STARTED_AT, ENDED_AT, STAMPS };

struct Command {
    _Atomic int status; /* as in OpenCL: 0 or less once it has ended */
    _Atomic int failure;
    unsigned flags;
    unsigned blockers;
    bool has_sleeper;
    uint64_t number;
    uint64_t stamps[STAMPS];

    Queue *queue; /* NULL for a user event */
    Command *older, *newer;
    Edge *dependents;
    Notice *watchers;
    Notice *epilogue; /* runs after the work, and then ends the command */
    Command *next;    /* in the list of active, unblocked or retired commands */

    unsigned open_seats, seated, share_count;
    Share *shares;

    unsigned references; /* these three belong to module.c, under the GIL */
    void *keep, *queue_owner;

    Work work;
    void *payload;
    Edge edges[];
};

static inline bool has_ended(Command *command) { return atomic_load(&command->status) <= 0; }

uint64_t now_ns(void);

/* commands.c. These take the lock. */
Command *command_new(const void *work, size_t bytes, size_t wait_count);
/* It waits for the `earlier` of each of its first `wait_count` edges. */
void command_submit(Command *command, size_t wait_count);
void command_watch(Command *command, Notice *notice);
/* Ends a user event, or a command whose epilogue has run. False if it has ended already. */
bool command_end(Command *command, int status);
/* Makes a command fail without doing its work. False if the work has begun. */
bool command_cancel(Command *command, int status);
/* The newest unfinished command, with a reference taken. */
Command *queue_last(Queue *queue);
/* The list of commands that have ended since the last call. */
Command *take_retired(void);
/* While `change`s add up to more than 0, `notice` is posted whenever commands retire. */
void announce_retirements(int change, Notice *notice);

/* commands.c, for the pool, which holds the lock. */
void command_starts(Command *command);
void command_work_done(Command *command);
void command_ends(Command *command, int status);

/* pool.c */
void pool_lock(void);
void pool_unlock(void);
/* For a thread that has just queued a command, and may well come back to help. */
void pool_unlock_and_keep_a_seat(void);
void pool_offer(Command *command);
void pool_run_now(Command *command);
void pool_set_size(unsigned threads);
/* Returns when the command has ended, or after a twentieth of a second, or on a signal.
 * A caller that must stay responsive runs nothing that may be endless. */
void pool_wait(Command *command, bool stay_responsive);
/* Gives the work in flight this long to end, and then abandons what is left. */
void pool_drain(uint64_t patience_ns);
/* In a forked child, holding the lock: the workers are gone, and their work fails. */
void pool_restart(void);
