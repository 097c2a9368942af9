#include "mailbox.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "commands.h"

enum { THREAD_STACK_BYTES = 8 << 20 };

typedef struct {
    Notice *first, *last, *current;
    sem_t count;
    bool open;
} Mailbox;

static Mailbox mailboxes[MAILBOX_COUNT];

bool start_thread(const char *name, void *(*function)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    /* The program's cores, and not those of a calling thread that is pinned to one. */
    cpu_set_t cores;
    if (sched_getaffinity(getpid(), sizeof cores, &cores) == 0)
        pthread_attr_setaffinity_np(&attributes, sizeof cores, &cores);

    sigset_t blocked, before;
    sigfillset(&blocked);
    const int wanted[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGPROF};
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++)
        sigdelset(&blocked, wanted[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    pthread_t thread;
    bool started = pthread_create(&thread, &attributes, function, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    if (started)
        pthread_setname_np(thread, name);
    return started;
}

static void *serve(void *argument)
{
    Mailbox *box = argument;
    for (;;) {
        if (sem_wait(&box->count) != 0)
            continue;
        pool_lock();
        Notice *notice = box->first;
        box->first = notice->next;
        notice->posted = false;
        box->current = notice;
        pool_unlock();
        notice->deliver(notice);
        pool_lock();
        box->current = NULL;
        pool_unlock();
        if (!notice->is_reused)
            free(notice);
    }
    return NULL;
}

static bool open_locked(Mailbox *box)
{
    if (!box->open) {
        sem_init(&box->count, 0, 0);
        box->open = start_thread("weftcl-events", serve, box);
    }
    return box->open;
}

bool mailbox_open(MailboxName name)
{
    pool_lock();
    bool open = open_locked(&mailboxes[name]);
    pool_unlock();
    return open;
}

void mailbox_post(Notice *notice)
{
    Mailbox *box = &mailboxes[notice->mailbox];
    if (notice->posted || !open_locked(box))
        return;
    notice->posted = true;
    notice->next = NULL;
    *(box->first ? &box->last->next : &box->first) = notice;
    box->last = notice;
    sem_post(&box->count);
}

bool mailbox_is_idle(MailboxName name)
{
    return !mailboxes[name].first && !mailboxes[name].current;
}

void *mailbox_take_orphan(void)
{
    Mailbox *box = &mailboxes[EPILOGUES];
    Notice *notice = box->current;
    box->current = NULL;
    if (notice && notice->command)
        return notice->command;
    if (!(notice = box->first))
        return NULL;
    box->first = notice->next;
    return notice->command;
}

void mailbox_restart(void)
{
    for (Mailbox *box = mailboxes; box < mailboxes + MAILBOX_COUNT; box++) {
        for (Notice *notice = box->first; notice; notice = notice->next)
            notice->posted = false;
        *box = (Mailbox){0};
    }
}
