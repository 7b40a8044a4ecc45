/* A step that is kept paused at its cut, with all that a later job needs to resume the step.
 *
 * Up to the cut, what a step does depends only on its executable and command line, on its input, on
 * files in the job's directory, and on other files. The step's key covers the first two, and the
 * inherited trace covers the last (server/worker/snapshot/inherited_trace.h). This module keeps and
 * compares the rest. The trace must be paused during each call, and nothing is ever freed. */
#ifndef SERVER_WORKER_SNAPSHOT_PROGRAM_PAUSED_STEP_H
#define SERVER_WORKER_SNAPSHOT_PROGRAM_PAUSED_STEP_H

#include "server/worker/snapshot/program/step.h"

/* A file in the job's directory, as it was at the pause. */
struct kept_file {
    const char *path;
    struct span contents; /* no span if there was no such file */
};

struct kept_files ARRAY_OF(struct kept_file);

struct paused_step {
    struct digest key;
    struct digest code;
    bool is_at_start;
    struct span prefix; /* the input before the cut */
    struct kept_files read_files;
    struct kept_files written_files;
    struct open_files open_files;
    struct string_list unset_variables;
    int64_t cpu;          /* the time that the step took to reach the cut */
    uint64_t bytes;       /* of memory */
    uint64_t spare_bytes; /* what a spare child takes */
    int control;          /* the socket on which the paused process takes links */
    int spare;            /* the link of a child that has been forked ahead of time, or -1 */
};

/* Has a copy kept of `step`, whose child has just paused and waits for an order. Returns NULL, and
 * gives no order, if the step could not be resumed faithfully. */
struct paused_step *paused_step_keep(const struct step *step);

/* Whether `step`, which has the same key, has an input that starts with the same text. */
bool paused_step_has_prefix_of(const struct paused_step *paused, const struct step *step);
/* Whether the job's directory has the files that the paused step has read. A file for which
 * `is_unfinished` returns true is passed over, so the caller must ask again later. */
bool paused_step_has_same_files(const struct paused_step *paused,
                                bool (*is_unfinished)(const char *path));
/* Has a child forked now, which faults its pages in until paused_step_resume() is called. */
void paused_step_fork_spare(struct paused_step *paused);
/* Has a child of the paused step do the work of `step`, and sets `step->child`. Returns false if
 * the paused step has gone, or its files cannot be put in place. */
bool paused_step_resume(struct paused_step *paused, struct step *step);
/* Removes the files that paused_step_resume() has put in place, so that it can be called again. */
void paused_step_remove_files(const struct paused_step *paused);

#endif
