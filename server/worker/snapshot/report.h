/* The frames that a staged compile sends to the daemon before, or in place of, its result.
 * protocol/worker.h lists the frames. All are sent on WORKER_CONTROL_FD. */
#ifndef SERVER_WORKER_SNAPSHOT_REPORT_H
#define SERVER_WORKER_SNAPSHOT_REPORT_H

#include "protocol/worker.h"
#include "server/base/digest.h"
#include "server/snapshot/prefix/late.h"

/* Describes a cut at which the compiler has stopped. */
struct cut_report {
    int line;        /* the last line before the cut */
    bool is_offered; /* a snapshot here is possible, and would save enough time */
    uint64_t size;   /* the bytes of memory that the snapshot would hold */
    bool is_named;   /* the compiler has been given the program's real name */
    bool is_local;   /* the compiler has found a file by way of the working directory */
    const struct defines *waiting; /* the macros that have not been defined yet */
};

/* Reports a stop. If the report offers a snapshot, waits for the daemon's decision. Returns the
 * control socket for a new snapshot, which the caller owns; or -1 if no snapshot is wanted. */
int report_cut(const struct cut_report *report);
enum step_news {
    STEP_NEWS_STARTED,
    STEP_NEWS_UNTRUSTED, /* started, and had not passed the self-test when the job began */
    STEP_NEWS_RESUMED,
};

/* Reports a step that has started, and reports the step again if it has been resumed. `code` is the
 * digest of the step's executable. */
void report_step(struct span program, const struct digest *code, enum step_news news);
/* Tells the daemon that this process is a snapshot that is ready for jobs. Returns false if the
 * daemon cannot be reached. */
bool report_paused(void);
/* Asks the daemon for a new job of the warm parent. Returns that job's socket, which the caller
 * closes; or -1. */
int report_side_job(void);
/* Declines the job: sends the daemon the reason in place of a result, and ends the process. The
 * daemon then tries again in a way that avoids the obstacle. `line` is the cut at which the
 * obstacle was met, or 0. `macros` are the macros at fault for OBSTACLE_MACRO, and otherwise
 * NULL. */
_Noreturn void report_obstacle(enum obstacle obstacle, int line, const struct defines *macros,
                               const char *why);
/* Declines the job with OBSTACLE_OTHER, which says that the request needs a plain compile. */
_Noreturn void report_unfit(const char *why);

#endif
