/* The facts about a compiler driver's steps that snapshots depend on. steps.h describes the general
 * mechanism. Each driver's facts are in the folder server/worker/snapshot/compilers/. */
#ifndef SERVER_WORKER_SNAPSHOT_PROGRAM_STEP_OPS_H
#define SERVER_WORKER_SNAPSHOT_PROGRAM_STEP_OPS_H

#include "protocol/request.h"
#include "server/worker/trace/program/process_group.h"
#include "server/worker/trace/program/step_link.h"

struct step_description {
    /* A step with PAUSE_IN_GCC_BUFFER reads the request's source. */
    enum pause_method method;
    /* With PAUSE_IN_STREAM: the preprocessor's output that the step reads, in the job's directory.
     */
    const char *input;
    /* Empty, unless the steps that follow can do much of their work before this step has ended.
     * Then these are all the files in the job's directory that this step may write. */
    struct string_list outputs;
    /* Optional: the output that later steps wait for, and that is often as in the last compile. */
    const char *guessable_output;
};

struct step_ops {
    const char *programs; /* the file names of the steps, separated by spaces */
    /* Fills in a zeroed `description` from the command line of a step. Returns false if the step is
     * to run in the ordinary way. Each argument is followed by a NUL. */
    bool (*describe)(struct span program, struct spans arguments, const struct request *request,
                     struct step_description *description);
};

extern const struct step_ops nvcc_step_ops;

/* Returns the facts about `compiler`, or NULL if that compiler has no steps with snapshots. */
const struct step_ops *step_ops_for(const struct compiler *compiler);

#endif
