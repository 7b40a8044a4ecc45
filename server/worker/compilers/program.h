/* The back end of every compiler that is a program. program.c defines a `name_backend` for each row
 * of PROGRAM_COMPILERS, and works from the program's descriptor (protocol/program.h).
 *
 * The back end runs the program under the tracer, and returns the files that the program has
 * written (program_outputs.h). The client writes each file where the caller wants it. */
#ifndef SERVER_WORKER_COMPILERS_PROGRAM_H
#define SERVER_WORKER_COMPILERS_PROGRAM_H

#include "server/worker/compilers/program_paths.h"

/* Checks that need code, and so do not fit in a descriptor. A program that needs such checks
 * defines `name_hooks`, with every member. The hooks run in a job, and free nothing. */
struct program_hooks {
    /* Called before the program starts. A job that is resumed from a snapshot has inherited
     * whatever the hooks kept from an earlier compile. */
    void (*begin)(void);
    /* Called now and then while the program runs. Returning true stops the program, and
     * check_result() must then withhold the result. */
    bool (*will_be_withheld)(const struct request *request);
    /* Calls result_withhold() if `result` cannot stand in for another run of the same command. */
    void (*check_result)(const struct request *request, struct result *result);
    struct path_hooks paths;
};

#endif
