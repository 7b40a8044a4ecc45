/* Turns a program's parsed command line into a request to the daemon. */
#ifndef CLIENT_PROGRAM_REQUEST_H
#define CLIENT_PROGRAM_REQUEST_H

#include <limits.h>
#include <warmjit/warmjit.h>

#include "client/program/command_line.h"

struct program_request {
    wj_request *request; /* the caller frees the request, even after a failure */
    /* The caller's name, with a final slash, for the directory that the request calls
     * SCRATCH_DIRECTORY. Empty if the source is not in a scratch directory. */
    char scratch[PATH_MAX];
};

/* Builds the request for `command`, from which the request borrows text. `executable` is the path
 * that executable_find() gave. With `exact_names`, no directory counts as a scratch directory. On
 * failure, `error` says why the command cannot be served. */
bool program_request_build(struct program_request *built, const char *executable,
                           const struct program_command *command, bool exact_names,
                           struct error *error);
/* Adds an environment variable to the request, which borrows `entry`, a "NAME=value". Fails if
 * memory runs out. */
bool program_request_add_variable(struct program_request *built, const char *entry);

/* Returns a request for a small kernel that needs no file, for `warmjit doctor`; or NULL if memory
 * runs out. The caller frees the request. */
wj_request *program_request_sample(const struct program *program, const char *executable);

#endif
