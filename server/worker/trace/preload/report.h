/* Sends events from the tracer to the job; see server/worker/trace/program/event.h. The tracer
 * is the library that is preloaded into every process of a job's child program.
 *
 * A hook may be called before any constructor, from inside a malloc() that is starting up, or
 * after vfork(). So reporting allocates nothing and looks up no symbol. Reporting preserves
 * errno. If an event cannot be written, the whole process group is killed, since the trace would
 * be incomplete. */
#ifndef SERVER_WORKER_TRACE_PRELOAD_REPORT_H
#define SERVER_WORKER_TRACE_PRELOAD_REPORT_H

#include "server/worker/trace/program/event.h"

/* Sends `event`, with `text`. Fills in the event's pid and the size of the text. */
void report(struct event event, const char *text);
/* As report(), followed by `event.contents_size` bytes from `contents`. */
void report_with_contents(struct event event, const char *text, const void *contents);
/* Sends an event with the present status of `path`. Returns the path's mode, or 0 if nothing is
 * there. */
mode_t report_path(enum event_kind kind, const char *path);

/* Ends a step's process by a signal, since its job has gone or its orders cannot be followed. An
 * exit status could be taken for the compiler's own. */
_Noreturn void report_abandon(void);

/* Marks the events from now on as those of a step; see `struct event`. */
void report_as_step(unsigned number, bool is_before_cut);
bool report_is_from_step(void);
/* Stops or resumes reporting, around the tracer's own file calls. */
void report_mute(bool muted);
bool report_is_muted(void);

/* Returns whether the running program's file has the base name `name`, whatever argv[0] says. A
 * final "*" in `name` matches any ending. */
bool program_is(const char *name);
/* As getenv(), but searches `environment`, and reports nothing. */
char *variable_in(char *const *environment, const char *name);

#endif
