/* The events in which the tracer tells a job what the job's child program does. Every process of
 * the program inherits a descriptor of the same file, and appends each event with a single
 * write:
 *
 *     struct event, then `text_size` bytes that end in a NUL, then `contents_size` bytes
 *
 * The tracer and the worker come from the same build, so the format can change freely. */
#ifndef SERVER_WORKER_TRACE_PROGRAM_EVENT_H
#define SERVER_WORKER_TRACE_PROGRAM_EVENT_H

#include <stdbool.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "common/span.h"
#include "server/worker/trace/temporary.h"

enum { EVENTS_FD = TEMPORARY_ALIAS_FD - 1 };

/* The real path of the directory that the programs see as SCRATCH_ROOT. Unset if there is none. */
#define TRACED_SCRATCH_VARIABLE "WARMJIT_TRACED_SCRATCH"
/* The value that getenv("PWD") is to return. The real PWD is not used: a shell sets it, and a
 * compiler's check of it would tie the manifest to a working directory. */
#define TRACED_PWD_VARIABLE "WARMJIT_TRACED_PWD"

/* The real path of the job's directory, which TEMPORARY_ALIAS leads to. */
#define TRACED_DIRECTORY_VARIABLE "WARMJIT_TRACED_DIRECTORY"

/* With the number of an `output_slot` appended, the path that the program has for that output. The
 * tracer takes the file into REDIRECTED_DIRECTORY, where the number is the file's name. */
#define TRACED_OUTPUT_VARIABLE "WARMJIT_TRACED_OUTPUT_"
#define REDIRECTED_DIRECTORY TEMPORARY_ALIAS "/redirected"

/* The file that the first program has as its standard error. */
#define TRACED_ERRORS TEMPORARY_ALIAS "/errors"

/* Set only in a rehearsal (rehearsal.h), to the status with which the driver is to exit. */
#define TRACED_REHEARSAL_VARIABLE "WARMJIT_TRACED_REHEARSAL"

/* Each comment says what the event's text is. */
enum event_kind {
    EVENT_READ,      /* a path that the process has opened, or tried to open */
    EVENT_EXAMINED,  /* a path whose status the process has asked for */
    EVENT_RESOLVED,  /* a path given to realpath(); the contents are the answer */
    EVENT_WRITTEN,   /* a path in the job's directory that a step is about to change */
    EVENT_CLOCK,     /* empty; the process has asked for the local time */
    EVENT_STARTING,  /* a program that the process is about to start */
    EVENT_STARTED,   /* the process's own program, spelled as in EVENT_STARTING */
    EVENT_LOADED,    /* a program or library that the process has loaded */
    EVENT_LOOKED_UP, /* a path that stands for the loader's cache; see loader_cache.h */
    EVENT_VARIABLE,  /* a variable that the process has found unset; in a rehearsal, has read */
    /* These two come only in a rehearsal. Their contents are strings, each ending in a NUL. */
    EVENT_COMMAND,     /* the process's real executable; the contents are the arguments */
    EVENT_REHEARSED,   /* the driver's process_setting(); the contents are its variables */
    EVENT_UNTRACEABLE, /* why the process cannot be followed, or was refused a write */
};

struct event {
    enum event_kind kind;
    pid_t pid;
    /* The number of the step that the job is running in this process, or 0; see step_link.h. Only
     * such a step reports its use of the job's own directory. */
    unsigned step;
    bool is_before_cut;    /* the step has yet to pause */
    bool replaces_process; /* of EVENT_STARTING: the program will have this pid */
    int cause;             /* errno, if the call failed; otherwise 0 */
    struct stat status;    /* of the path, if `cause` is 0 */
    size_t text_size;
    size_t contents_size; /* in EVENT_READ, 0 unless the file was written very recently */
};

struct event_body {
    const char *text;
    struct span contents;
};

/* Takes the first event off `stream`. `body` points into the stream. Returns false if the event
 * is incomplete, or is malformed: a program can write anything to a descriptor that it has
 * inherited. */
static inline bool event_take(struct span *stream, struct event *event, struct event_body *body)
{
    if (stream->size < sizeof *event)
        return false;
    memcpy(event, stream->data, sizeof *event);
    struct span rest = span_from(*stream, sizeof *event);
    if ((unsigned)event->kind > EVENT_UNTRACEABLE || !event->text_size ||
        event->text_size > rest.size || event->contents_size > rest.size - event->text_size ||
        rest.data[event->text_size - 1])
        return false;
    *body = (struct event_body){rest.data, {rest.data + event->text_size, event->contents_size}};
    *stream = span_from(rest, event->text_size + event->contents_size);
    return true;
}

#endif
