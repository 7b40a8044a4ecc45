/* The tracer is preloaded into every process of a compiler that is a program. It has the worker's
 * hooks, and sends what they see to the job; see server/worker/trace/program/event.h.
 *
 * A hook may be called before any constructor, from inside a malloc() that is starting up, or after
 * vfork(). So reporting allocates nothing and looks up no symbol. */
#ifndef SERVER_WORKER_TRACE_PRELOAD_REPORT_H
#define SERVER_WORKER_TRACE_PRELOAD_REPORT_H

#include "server/worker/trace/program/event.h"

/* Both keep errno, and kill a process that cannot be heard. */
void report(struct event event, const char *text);
/* Looks at `path` first. Returns its mode, or 0 if nothing is there. */
mode_t report_path(enum event_kind kind, const char *path);

/* Whether the running program's file has this base name, whatever it was started as. */
bool program_is(const char *name);
/* Like getenv(), but in any list, and not reported. */
char *variable_in(char *const *environment, const char *name);

#endif
