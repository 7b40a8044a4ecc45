/* A step of the compile that is under way, as the job knows it. The trace must be paused during
 * each call, and nothing is ever freed. */
#ifndef SERVER_WORKER_SNAPSHOT_PROGRAM_STEP_H
#define SERVER_WORKER_SNAPSHOT_PROGRAM_STEP_H

#include "server/worker/snapshot/program/step_ops.h"
#include "server/worker/snapshot/program/step_process.h"
#include "server/worker/trace/program/step_driver.h"

/* A file in the job's directory that a step has used. */
struct used_file {
    const char *path;
    bool is_opened; /* and not just looked at */
    bool is_written;
};

struct step {
    const struct driven_program *program;
    unsigned number; /* counted from 1 */
    struct step_command command;
    struct step_description description;
    struct digest code; /* of the executable and its own libraries */
    /* Of the executable and `command`; equal for the same step of a later compile. */
    struct digest key;
    const char *own_files; /* how the paths of the files that the job makes for the step start */
    struct span input;     /* the text that the step is to read */
    bool will_pause;
    size_t cut;      /* the offset in `input` at which the step is to pause */
    bool is_planned; /* the proxy is the driver, which has not started the step */
    pid_t proxy_pid;
    pid_t child_pid; /* 0 until the child has started */
    int proxy;       /* the links, or -1 */
    int child;
    bool runs_beside; /* see side_by_side.h */
    bool may_guess;   /* at an output of the step that runs beside this step */

    /* What the child has done so far. */
    struct string_list earlier_files; /* the job's files when the step started */
    ARRAY(struct used_file) used_files;
    struct string_list unset_variables; /* before the cut */
    unsigned source_uses;               /* how often the step has opened or examined the source */
    bool knows_job;                     /* the step has seen the real path of the job's directory */
};

/* Whether the step reads the request's source, and not a file that an earlier step has written. */
bool step_reads_source(const struct step *step);
/* Notes an event that concerns `path` in the job's directory. */
void step_note_file(struct step *step, const struct event *event, const char *path);
/* Returns the path of the file that `ending` makes of `step->own_files`. */
const char *step_own_file(const struct step *step, const char *ending);

/* Has the proxy fork a child that does the step's work from the start. Sets `step->child`. Returns
 * false if no child has been ordered. */
bool step_fork(struct step *step);
/* Orders the child at `step->child` to join the job, to open `files`, which may be NULL, and to go
 * on. Returns false if the child has gone. */
bool step_start_child(const struct step *step, const struct open_files *files);
/* Has the proxy do the work in the ordinary way, and closes the proxy's link. */
void step_run_plainly(struct step *step);
/* Has the proxy exit with `status`, and closes the proxy's link. With `prints`, the proxy first
 * prints what the child has printed. */
void step_end_proxy(struct step *step, int status, bool prints);
/* Removes the files that the child, which has ended, has written; so that another child can start.
 */
void step_undo(struct step *step);

#endif
