/* A runner is a way of running a compiler. There are three:
 *
 *     library   a worker loads the compiler, and forks for each job (NVRTC, nvJitLink, hiprtc)
 *     program   a worker starts the compiler under the tracer (nvcc)
 *     caller    the client's own process compiles, at the daemon's word (Triton)
 *
 * This file holds what clients and workers need to know about each runner. The daemon's half is in
 * server/runners/. Code outside those two places tests a runner's members, and never compares
 * runners. */
#ifndef PROTOCOL_RUNNER_H
#define PROTOCOL_RUNNER_H

#include <stdbool.h>

enum runner_id { RUNNER_LIBRARY, RUNNER_PROGRAM, RUNNER_CALLER, RUNNER_COUNT };

struct runner {
    enum runner_id id;
    /* The C API and `warmjit compile` can name the compiler, also for a unit of a link. */
    bool is_in_public_api;
    /* The client searches for the compiler's library, and a replay may use another copy. */
    bool searches_for_library;
    /* `warmjit warm --arch` can replay a recorded request for another target. */
    bool can_retarget;
    /* A request may leave a temporary directory out of its program name. */
    bool takes_scratch_names;
    /* WARMJIT_BASE_DIRS applies to the request's paths. */
    bool takes_base_dirs;
    /* warmjit can run the compile again without the caller, to verify or to replay a request. */
    bool can_repeat_compile;
    /* If a private worker, which a client starts when no daemon serves it, hands the request back,
     * the client can still run the real compiler. Otherwise the worker must pass on whatever the
     * compiler said. */
    bool caller_has_last_resort;
    /* A request is a command line. The request must name the command and the source, and an option
     * may hold a list of options for one of the compiler's steps, as in -Xptxas=-v,-g. */
    bool takes_command_line;
    /* If line information holds the working directory, only the manifest records that, and only by
     * the directory's real path. So a PWD that is spelled differently must go into the key. */
    bool records_only_real_directory;
    /* A snapshot holds a paused process for each step that the compiler starts. A compile resumes
     * from a snapshot or leaves a single snapshot, but not both; and the self-test is of each
     * step's executable. */
    bool has_steps;
};

extern const struct runner library_runner, program_runner, caller_runner;

#endif
