/* The contents of the trace. A worker process has a single record.
 *
 * Each path is recorded once, as the compiler spelled it, in the order of first use. If a later
 * look at a path finds something else, a file has changed during the compile, and the result
 * is not stored. Nothing here takes a lock: calls.c locks for the compiler's threads. */
#ifndef SERVER_WORKER_TRACE_RECORD_H
#define SERVER_WORKER_TRACE_RECORD_H

#include "common/array.h"
#include "server/manifest/manifest.h"
#include "server/manifest/pasted_names.h"

struct trace {
    ARRAY(struct dependency) dependencies;
    unsigned mentions;      /* the `enum mention` bits of all the files that were read */
    struct pasting pasting; /* the same files, if trace_survey_pastes() is on */
    bool is_date_judged;    /* the request has joined `pasting`, and `may_paste_date` is set */
    bool may_paste_date;
    bool ran_program;         /* the job has run a program, such as nvcc or cpp */
    const char *changed_path; /* a path that two looks have found to differ, or NULL */
    /* Why the result must not be stored, or NULL. */
    char *unstored_reason;
    /* Why the caller must compile by itself, or NULL: a file call may have had another outcome in
     * the worker than it would have had in the caller. */
    char *handback_reason;
};

/* Returns the trace's dependencies as a manifest, which is valid until a path is next recorded. */
struct manifest trace_manifest(const struct trace *trace);
/* Says whether the paths that are recorded from now on belong to a staged compile. A snapshot keeps
 * only the paths of the staged compile. */
void trace_set_staged(bool staged);
/* Removes each dependency for which `should_forget(dependency, name)` is true. */
void trace_forget(bool (*should_forget)(const struct dependency *dependency, const char *name),
                  const char *name);

/* ---- For trace.c and calls.c. ---- */

struct trace *record_current(void);
/* Empties the record. */
void record_clear(void);
/* Notes that `path` was found in `state`. Copies the path. Returns the path's dependency, which is
 * valid until a path is next recorded. */
struct dependency *record_path(const char *path, const struct path_state *state);
/* Returns the dependency for `path`, or NULL if the path has not been recorded. */
struct dependency *record_find(const char *path);
/* Keeps the result from being stored if `now` contradicts the recorded state of `dependency`. */
void record_compare(const struct dependency *dependency, const struct path_state *now);
/* Keeps the result from being stored because `path`, which is recorded, has changed during the
 * compile. */
void record_change(const char *path);
/* Set the record's `unstored_reason` or `handback_reason`, unless an earlier reason is there. Both
 * take ownership of `reason`. */
void record_unstored_reason(char *reason);
void record_handback_reason(char *reason);

#endif
