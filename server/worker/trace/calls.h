/* What the hooks report about a compiler's calls. There are two implementations: in the worker,
 * calls.c enters each call in the trace; in a child program, preload/calls.c writes each call as an
 * event for the job to read.
 *
 * The reporting functions preserve errno, do nothing while no trace is recording, and are safe on
 * any thread. */
#ifndef SERVER_WORKER_TRACE_CALLS_H
#define SERVER_WORKER_TRACE_CALLS_H

#include <stdbool.h>
#include <sys/stat.h>

/* Returns whether the running hook was called by the trace's own code, and not by the compiler. */
bool trace_is_calling(void);
/* The compiler has opened `path` as `fd`. If the open failed, `fd` is negative and errno says
 * why. */
void trace_opened(const char *path, int fd, bool writing);
/* The compiler has asked for the status of `path`. If the call failed, `status` is NULL and errno
 * says why. */
void trace_examined(const char *path, const struct stat *status);
/* The compiler has used `path` in a call such as lstat() or access(), whose answer does not give
 * the path's state. The trace makes a stat() of its own. */
void trace_touched(const char *path);
/* realpath() has resolved `path`, which has already been reported, to `real`. */
void trace_resolved(const char *path, const char *real);
/* Returns whether the compiler may write, rename or remove `path`. If not, sets errno, and the hook
 * must fail the call. */
bool trace_permits_write(const char *path);
/* The code at the address `caller` has asked for the local time. */
void trace_clock_read(const void *caller);
/* The code at the address `caller` has called `function`, whose use of files no hook can see. */
void trace_untraceable(const char *function, const void *caller);

/* ---- In the worker only. ---- */

struct path_state;

/* The compiler is about to dlopen() `path`. */
void trace_library(const char *path);
/* A child program has read `path`, and found it in `state`. */
void trace_read_by_child(const char *path, const struct path_state *state);
/* Says whether a library's writes outside the job's directory are to fail, and hand the job back.
 */
void trace_forbid_writes(bool forbids);
/* Says whether to look in each header for names that are pasted together. Only a compiler that
 * always reads the clock needs that. */
void trace_survey_pastes(bool surveys);
/* Stops or resumes recording. Returns whether recording was paused before the call. */
bool trace_pause(bool paused);

#endif
