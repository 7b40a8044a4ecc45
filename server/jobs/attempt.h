/* Getting one answer from a compiler: from the best snapshot if there is one, leaving new ones on
 * the way, and trying again with less if the worker declines. */
#ifndef SERVER_JOBS_ATTEMPT_H
#define SERVER_JOBS_ATTEMPT_H

#include "server/jobs/toolchain.h"
#include "server/snapshot/stages.h"

/* A member of its owner. */
struct attempt {
    /* Set by the owner, who keeps the first three alive. */
    struct packet *packet;         /* the request's frame */
    const struct outline *outline; /* NULL for a plain compile */
    struct toolchain *toolchain;
    /* Its compiler may be untested. It then goes in stages all the same, but its answer and its
     * snapshots are of use only if the test has passed by the end. */
    bool presumes;
    bool builds_only;   /* it ends at its last cut, with "declined" */
    bool checks;        /* it gives way to all other work, and lays out its memory in its own way */
    int64_t time_limit; /* or 0 for WARMJIT_JOB_TIMEOUT */
    unsigned test_trust; /* for a test, which is not tried again: the tricks to use */
    /* Called once, and never before attempt_start() returns: with the last frame, or an error. */
    void (*ended)(struct attempt *attempt, struct packet *last, const struct error *error);

    /* For `ended`. */
    bool was_staged;
    int resumed_at; /* the line, or -1 */
    /* Of a staged compile for a request; or NULL. The owner releases it. */
    struct lineage *lineage;

    /* Of a program, at any time: what it holds, and the most that it has. */
    uint64_t memory;
    uint64_t peak_memory;

    /* attempt.c's. */
    LIST_ENTRY(attempt) link;
    uint64_t serial;
    struct parent *parent;
    struct worker_child *child;
    struct stages stages;
    struct snapshot *latest; /* that it was forked from, or has left */
    int reached;             /* the line of its last stop, or -1 */
    moment began;
    unsigned tries;
    bool must_be_plain;
};

/* `progressed` is called whenever attempts_are_worth_waiting_for() may have changed, or the memory
 * of one. */
void attempts_open(void (*progressed)(void));

void attempt_start(struct attempt *attempt, struct parent *parent);
void attempt_kill(struct attempt *attempt, const struct error *error);

/* What a request remembers of its waiting. A zeroed one has not waited. */
struct patience {
    uint64_t awaited; /* an attempt's serial number */
    int line;         /* that it could have resumed at without */
};

/* Whether one is on its way to a better snapshot than this request has. A request that has once
 * waited in vain does not wait again. */
bool attempts_are_worth_waiting_for(const struct stages *stages, struct patience *patience);

#endif
