/* The daemon's orders for a staged compile, which are the "stages" of a "job" frame
 * (protocol/worker.h).
 *
 * A deadline is the last line after which the compiler may stop without having been given the
 * name or the macro. The daemon guesses the deadlines, and the job checks them at each stop. */
#ifndef SERVER_WORKER_SNAPSHOT_ORDERS_H
#define SERVER_WORKER_SNAPSHOT_ORDERS_H

#include "protocol/wire.h"
#include "server/base/digest.h"

struct stage_orders {
    bool is_staged;             /* false if the daemon wants a plain compile */
    wire_value cuts;            /* the lines after which to stop, in rising order */
    int64_t name_deadline;      /* -1 if the program's name is not to be deferred */
    wire_value macro_deadlines; /* a map from the names of the macros to defer */
    bool reserves_expressions;  /* make room for the name expressions of later jobs */
    bool is_eager;              /* offer a snapshot however little time it would save */
    bool only_builds;           /* end at the last cut, because only the snapshots are wanted */
    bool rehashes;              /* do not trust the timestamps of the snapshot's files */
    /* The rest is for a compiler with steps. */
    struct span trusted_steps; /* the digests of the executables that have passed the self-test */
    uint64_t room;             /* the bytes of memory that a new snapshot may take */
    bool may_run_beside;       /* a core is free for a second step */
};

/* Reads `stages`, which may be NULL. The orders borrow from the frame that holds `stages`. */
struct stage_orders orders_read(wire_value stages);
/* Returns whether the compiler is to stop after `line`. */
bool orders_stop_after(const struct stage_orders *orders, int line);
/* Returns the line after which the compiler is to stop for the last time. */
int64_t orders_last_cut(const struct stage_orders *orders);
/* Returns whether the step whose executable has the digest `code` may be given orders. */
bool orders_trust(const struct stage_orders *orders, const struct digest *code);

#endif
