/* What the tracer tells the job that has started a program. Every process of the program's tree
 * appends to one file, which it has inherited, each event by one write:
 *
 *     struct event, then `text_size` bytes that end in a NUL, then `contents_size` bytes
 *
 * Both sides are of one build. */
#ifndef SERVER_WORKER_TRACE_PROGRAM_EVENT_H
#define SERVER_WORKER_TRACE_PROGRAM_EVENT_H

#include <stdbool.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "common/span.h"
#include "server/worker/trace/temporary.h"

enum { EVENTS_FD = TEMPORARY_ALIAS_FD - 1 };

/* The real path of the directory that the programs are to know as SCRATCH_ROOT, if there is one. */
#define TRACED_SCRATCH_VARIABLE "WARMJIT_TRACED_SCRATCH"
/* What they are to find in PWD. A shell sets that, and to check it would tie a manifest to a place.
 */
#define TRACED_PWD_VARIABLE "WARMJIT_TRACED_PWD"

/* The real path of the job's directory, which TEMPORARY_ALIAS leads to. */
#define TRACED_DIRECTORY_VARIABLE "WARMJIT_TRACED_DIRECTORY"

/* With what its text is. */
enum event_kind {
    EVENT_READ,        /* a path that it has opened, or tried to */
    EVENT_EXAMINED,    /* a path that it has only asked about */
    EVENT_RESOLVED,    /* a path that it has given to realpath(); the contents are the answer */
    EVENT_CLOCK,       /* nothing: it has asked for the local time */
    EVENT_STARTING,    /* a program that it is about to start */
    EVENT_STARTED,     /* the program that it is, by the same spelling */
    EVENT_LOADED,      /* a file of its code */
    EVENT_LOOKED_UP,   /* a path that stands for the loader's cache; see loader_cache.h */
    EVENT_VARIABLE,    /* the name of one that it has found unset */
    EVENT_UNTRACEABLE, /* why it cannot be followed, or has been stopped */
};

struct event {
    enum event_kind kind;
    pid_t pid;
    bool replaces_process; /* of EVENT_STARTING: the program will have this pid */
    int cause;             /* errno, if the call failed; or 0, and then: */
    struct stat status;
    size_t text_size;
    size_t contents_size; /* of a file that was read, and is too young for its status to vouch for
                             it */
};

struct event_body {
    const char *text;
    struct span contents;
};

/* Takes the first event off `stream`. Fails if that is still on its way, or is none: a program can
 * write to a descriptor that it has inherited. */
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
