/* Follows a program through the tracer's events, and enters them in the job's trace as if the job
 * had made those calls itself. It runs in a job, and frees nothing. */
#ifndef SERVER_WORKER_TRACE_PROGRAM_EVENT_READER_H
#define SERVER_WORKER_TRACE_PROGRAM_EVENT_READER_H

#include "common/buffer.h"
#include "server/base/table.h"
#include "server/worker/trace/program/event.h"

struct event_reader {
    /* Set by the caller. The rest starts as zeros. */
    int fd;
    const char *scratch; /* the real path of what stands for SCRATCH_ROOT, or NULL */
    bool works_in_scratch;

    /* What it has learnt. */
    struct buffer variables; /* an array of struct span: the names that were found unset */
    bool left_scratch;       /* a path has left the scratch directory */
    char *obstacle;          /* why only the caller can get a faithful answer, or NULL */

    /* event_reader.c's. */
    struct buffer unread;
    struct buffer starts; /* that have been announced, and have not shown up */
    struct buffer pids;
    struct table seen;
};

/* For the first program, which no tracer announces. */
void event_reader_expect(struct event_reader *reader, const char *program, pid_t pid);
/* Takes in what has come since the last call. */
void event_reader_catch_up(struct event_reader *reader, bool has_ended);
/* What the program's processes hold now. */
uint64_t event_reader_memory(struct event_reader *reader);

#endif
