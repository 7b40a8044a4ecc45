/* Reads the events that the tracer writes (event.h), and enters them in the job's trace as if the
 * job had made the calls itself. The reader also matches each program that is about to start with
 * the tracer's report from inside that program, and so notices a program that runs untraced. Like
 * all code in a job, this module frees no memory. */
#ifndef SERVER_WORKER_TRACE_PROGRAM_EVENT_READER_H
#define SERVER_WORKER_TRACE_PROGRAM_EVENT_READER_H

#include "common/array.h"
#include "common/buffer.h"
#include "server/base/table.h"
#include "server/worker/trace/program/event.h"

/* A program that a process has announced, and in which the tracer has not yet reported. */
struct pending_start {
    char *program;
    pid_t pid;     /* 0 if not known */
    bool has_gone; /* the process had ended before the latest events were read */
};

/* Start with a zeroed reader, and fill in the settings that apply. */
struct event_reader {
    /* Settings. */
    struct spans environment; /* "NAME=value" for each variable of the caller's that is passed on */
    const char *scratch;      /* the real path of the directory shown as SCRATCH_ROOT, or NULL */
    bool works_in_scratch;    /* that directory is the program's working directory */
    /* A path that starts with `link` is recorded with `link_target` in place of that prefix. */
    struct span link;
    struct span link_target;
    /* No variable of the caller's reaches the program, so the job need not learn which variables
     * the program uses. Only then can any script be traced; see forwarding_script.h. */
    bool has_fixed_environment;
    /* Also record the path that each realpath() returns. A manifest without details has no other
     * way to show that a link has come to lead to another copy of the same file. */
    bool records_real_paths;
    /* Optional. Sees each event of a step first, and returns whether a snapshot of the step would
     * depend on the event. */
    bool (*observe_step)(const struct event *event, const char *text);
    /* Set only in a rehearsal. Sees each event first, and returns whether the reader is to handle
     * the event too. The reader then judges no script, and hashes no program or library. */
    bool (*observe_rehearsal)(const struct event *event, const char *text, struct span contents);

    /* What the events have shown. */
    ARRAY(struct span) unset_variables; /* the names that the program asked for and found unset */
    bool left_scratch;                  /* a path has left the scratch directory through ".." */
    char *obstacle;                     /* why only the caller can get a faithful answer, or NULL */

    /* Private to traced_child.c and event_reader.c. */
    int fd;               /* of the events file */
    struct buffer unread; /* the start of an event that is still being written */
    ARRAY(struct pending_start) pending_starts;
    ARRAY(pid_t) pids; /* of the traced processes that may still be alive */
    bool is_staged;    /* a snapshot would depend on the event that is being handled */
    struct table seen; /* the events that need handling only once */
};

/* Announces the first program, which the job starts and so no tracer announces. */
void event_reader_expect(struct event_reader *reader, const char *program, pid_t pid);
/* Handles the events that have been written since the last call. `has_ended` says that the first
 * program has ended, so no event or program may still be on its way. */
void event_reader_catch_up(struct event_reader *reader, bool has_ended);
/* Counts a process that no traced process has started as part of the program. */
void event_reader_adopt(struct event_reader *reader, pid_t pid);
/* Notes that the program has asked for the variable `name`, and found it unset. */
void event_reader_note_variable(struct event_reader *reader, const char *name);
/* Returns the resident bytes of all the traced processes together. */
uint64_t event_reader_memory(struct event_reader *reader);

#endif
