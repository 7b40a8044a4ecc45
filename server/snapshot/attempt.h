/* An attempt gets one answer from a worker. It resumes from the best snapshot if there is one,
 * leaves new snapshots on the way, and tries again more cautiously if the worker declines. Jobs,
 * self-tests and spot checks all compile through attempts. */
#ifndef SERVER_SNAPSHOT_ATTEMPT_H
#define SERVER_SNAPSHOT_ATTEMPT_H

#include "server/snapshot/stages.h"
#include "server/toolchain/toolchain.h"

enum { SEEN_STEP_LIMIT = 8 };

/* An executable that a compiler has started as a step, once or more often. */
struct seen_step {
    struct digest code;
    char program[32];
    bool was_untested; /* when the compile began */
    unsigned starts;
    unsigned resumptions;
};

/* A member of its owner. */
struct attempt {
    /* Set by the owner, which keeps the first three alive. */
    struct packet *packet;         /* the request's frame */
    const struct outline *outline; /* NULL for a plain compile */
    struct toolchain *toolchain;
    /* Compile in stages even if the compiler has not passed the self-test yet. The answer and the
     * snapshots are thrown away unless the test has passed by the end. */
    bool starts_untested;
    bool builds_only; /* stop at the last cut, with a "declined" frame */
    /* For a spot check: run at low priority, and with a memory layout of the compile's own. */
    bool is_spot_check;
    bool may_run_beside; /* a core is free for a second step of the compile */
    int64_t time_limit;  /* or 0 for WARMJIT_JOB_TIMEOUT */
    /* For a self-test, which is never tried again: the features to use; see enum trust. */
    unsigned test_trust;
    /* Called once, never before attempt_start() returns, with the last frame or else an error. */
    void (*ended)(struct attempt *attempt, struct packet *last, const struct error *error);
    /* Optional. Takes the bytes of memory that a program's processes now hold. */
    void (*resized)(struct attempt *attempt, uint64_t size);

    /* For the owner to read, once the attempt has ended. */
    bool was_staged;
    int resumed_at; /* the line of the snapshot that the compile resumed from, or -1 */
    /* Set for the staged compile of a request, and otherwise NULL. The owner releases it. */
    struct lineage *lineage;
    struct seen_step steps[SEEN_STEP_LIMIT];
    size_t step_count;
    char declined[256]; /* why the worker has last declined a try, or empty */

    /* attempt.c's. */
    LIST_ENTRY(attempt) link;
    uint64_t serial;
    struct parent *parent;
    struct worker_child *child;
    struct stages stages;
    struct snapshot *latest; /* the last snapshot that the compile resumed from or left */
    int reached;             /* the line of the compile's last stop, or -1 */
    moment began;
    unsigned staged_tries;
    bool must_be_plain;
};

/* `progressed` is called whenever the answer of attempts_are_worth_waiting_for() may have changed,
 * and whenever a program's memory has. */
void attempts_open(void (*progressed)(void));

/* `parent` must be serving. */
void attempt_start(struct attempt *attempt, struct parent *parent);
/* Stops an attempt that has not ended, and calls `ended` with `error` before returning. */
void attempt_kill(struct attempt *attempt, const struct error *error);

/* Returns the digest of a step of the attempt that has yet to take the self-test, or NULL. */
const struct digest *attempt_untested_step(const struct attempt *attempt);
/* How many running attempts may each be using a second core. */
size_t attempts_running_beside(void);

/* Which attempt a queued request has waited for. Zeroed while the request has not waited. */
struct attempt_wait {
    uint64_t attempt; /* the attempt's serial number */
    int line;         /* where the request could have resumed without waiting, or -1 */
};

/* Whether a running attempt is on its way to a better snapshot than the request with `stages` has
 * now. Updates `wait`. A request that has once waited in vain does not wait again. */
bool attempts_are_worth_waiting_for(const struct stages *stages, struct attempt_wait *wait);

#endif
