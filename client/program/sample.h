/* Makes the request with which `warmjit doctor` tries a program: a compile of the descriptor's
 * sample source, built from a command line as the shim would build it. */
#ifndef CLIENT_PROGRAM_SAMPLE_H
#define CLIENT_PROGRAM_SAMPLE_H

#include "client/program/request.h"

struct program_sample {
    char directory[PATH_MAX]; /* temporary, and holds the source */
    char source[PATH_MAX];
    struct program_command command;
    struct program_request built;
};

/* Fills in `sample->built.request` for the program at `executable`. On failure, `error` says why
 * such a command is not served. Call program_sample_free() in either case. */
bool program_sample_make(struct program_sample *sample, const struct program *program,
                         const char *executable, struct error *error);
void program_sample_free(struct program_sample *sample);

#endif
