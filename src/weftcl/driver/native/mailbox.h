/* Workers never take the GIL. They post a notice, and a thread of its own runs the Python. */
#pragma once

#include <stdbool.h>

/* Each has its own thread, so that a program's slow callback holds up no command. */
typedef enum { CALLBACKS, EPILOGUES, MAILBOX_COUNT } MailboxName;

typedef struct Notice {
    void (*deliver)(struct Notice *);
    MailboxName mailbox;
    int status;
    void *function, *command;
    bool posted, is_reused; /* any other is freed once it has been delivered */
    struct Notice *next;
} Notice;

/* Call these two with the pool's lock. Posting a notice that is still in its box does nothing. */
void mailbox_post(Notice *notice);
bool mailbox_is_idle(MailboxName name);

/* Starts the mailbox's thread, if need be. False if that fails. */
bool mailbox_open(MailboxName name);
/* In a forked child the threads are gone, and the parent delivers what was posted. The first gives
 * each command that waits for an epilogue, and then NULL; the second empties the boxes. */
void *mailbox_take_orphan(void);
void mailbox_restart(void);

/* A detached thread that gets none of the program's signals. */
bool start_thread(const char *name, void *(*function)(void *), void *argument);
