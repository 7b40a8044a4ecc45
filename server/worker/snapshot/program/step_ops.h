/* The facts about a compiler driver's steps that snapshots depend on. steps.h describes the general
 * mechanism. Each driver's facts are in the folder server/worker/snapshot/compilers/. */
#ifndef SERVER_WORKER_SNAPSHOT_PROGRAM_STEP_OPS_H
#define SERVER_WORKER_SNAPSHOT_PROGRAM_STEP_OPS_H

#include "protocol/request.h"
#include "server/worker/snapshot/program/step_process.h"
#include "server/worker/trace/program/process_group.h"
#include "server/worker/trace/program/step_link.h"

struct step_description {
    /* With a method that pauses in a buffer, the step reads the request's source. */
    enum pause_method method;
    /* With PAUSE_IN_STREAM: the preprocessor's output that the step reads, in the job's directory.
     */
    const char *input;
    /* Empty, unless the steps that follow can do much of their work before this step has ended.
     * Then these are all the files in the job's directory that this step may write. */
    struct string_list outputs;
    /* Optional: the output that later steps wait for, and that is often as in the last compile. */
    const char *guessable_output;

    /* Both are only for a process that is to run in the ordinary way. */
    const char *hindrance; /* optional: why, for `warmjit explain` */
    /* The process starts the steps. It is given the same random numbers in every job, from which it
     * names their files, and says STEP_PLANNED before each step. */
    bool is_driver;
};

struct step_ops {
    const char *programs; /* the value of TRACED_STEPS_VARIABLE */
    /* Fills in a zeroed `description` from the command line of a step. Returns false if the step is
     * to run in the ordinary way. */
    bool (*describe)(const struct step_command *command, const struct request *request,
                     struct step_description *description);
    /* A STRINGS(): how the file names of the libraries start that hold the steps' own code. */
    const char *const *libraries;
    /* A STRINGS(). Messages that contain any of these texts may differ from a plain compile's. */
    const char *const *doubtful_in_log;
};

extern const struct step_ops nvcc_step_ops, hipcc_step_ops;

/* Returns the facts about `compiler`, or NULL if that compiler has no steps with snapshots. */
const struct step_ops *step_ops_for(const struct compiler *compiler);

#endif
