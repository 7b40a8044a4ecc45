/* What a staged compile tells the daemon on its way; see protocol/worker.h. */
#ifndef SERVER_WORKER_SNAPSHOT_REPORT_H
#define SERVER_WORKER_SNAPSHOT_REPORT_H

#include "protocol/worker.h"
#include "server/snapshot/prefix/late.h"

struct cut_report {
    int line;
    bool is_offered; /* a snapshot here would save enough */
    uint64_t size;   /* of that */
    bool is_named;
    bool is_local; /* it has used a file by way of the working directory */
    const struct defines *waiting;
};

/* Returns the control socket for a snapshot, or -1 if the daemon wants none. */
int report_cut(const struct cut_report *report);
/* Returns the socket of a new job of the warm parent, or -1. */
int report_side_job(void);
/* Ends the job without an answer. `macros` are those at fault, for OBSTACLE_MACRO. */
_Noreturn void report_obstacle(enum obstacle obstacle, int line, const struct defines *macros,
                               const char *why);
_Noreturn void report_unfit(const char *why); /* OBSTACLE_OTHER */

#endif
