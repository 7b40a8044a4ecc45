/* From one of nvcc's command lines, as this process would run it, to a request. */
#ifndef CLIENT_PROGRAM_REQUEST_H
#define CLIENT_PROGRAM_REQUEST_H

#include <limits.h>
#include <warmjit/warmjit.h>

#include "client/program/command_line.h"

/* Finds the file that a shell would run for `name`. On PATH, it passes over those for which
 * `is_passed`, if that is given. Leaves the cause of a failure in errno. */
bool nvcc_find(const char *name, bool (*is_passed)(const char *path), char path[PATH_MAX]);

struct nvcc_request {
    wj_request *request; /* the caller's to free */
    /* What the caller calls the directory that SCRATCH_DIRECTORY stands for, with its slash; or
     * empty. */
    char scratch[PATH_MAX];
};

/* `program` is as nvcc_find() has it. The request borrows from `command`. With `exact_names`, no
 * directory is a scratch one. The error says why it cannot be served. */
bool nvcc_request_make(struct nvcc_request *made, const char *program,
                       const struct nvcc_command *command, bool exact_names, struct error *error);
/* A small kernel that needs no file, for `warmjit doctor`. NULL if memory runs out. */
wj_request *nvcc_request_sample(const char *program);
/* Has it carry one more variable, "NAME=value", which must last. */
bool nvcc_request_add_variable(struct nvcc_request *made, const char *entry);

#endif
