/* Turns a program's parsed command line into a request to the daemon. */
#ifndef CLIENT_PROGRAM_REQUEST_H
#define CLIENT_PROGRAM_REQUEST_H

#include <warmjit/warmjit.h>

#include "client/program/search_path.h"
#include "client/program/stand_ins.h"

/* How freely a request may treat the source's path and the outputs' paths. A request that cannot
 * use a choice, or whose result cannot be used, goes on to the next choice. */
enum source_naming {
    NAMING_SCRATCH, /* the compiler sees a fixed path; see scratch.h */
    NAMING_MOVABLE, /* the compiler sees the real path, which the key leaves out */
    NAMING_FIXED,   /* the key has the real path */
    NAMING_EXACT,   /* the key has the real paths of the outputs too; see outputs.h */
};

struct program_request {
    wj_request *request;       /* the caller frees the request, even after a failure */
    enum source_naming naming; /* the choice that the request uses */
    struct stand_ins stand_ins;
};

/* Builds the request for `command`, from which the request borrows text. `executable` is the path
 * that executable_find() gave, for which a wrapper's driver stands in, and `naming` is the first
 * choice to consider. On failure, `error` says why the command cannot be served. */
bool program_request_build(struct program_request *built, const char *executable,
                           const struct program_command *command, const struct search_paths *paths,
                           enum source_naming naming, struct error *error);
/* Adds an environment variable to the request, which borrows `entry`, a "NAME=value". Fails if
 * memory runs out. */
bool program_request_add_variable(struct program_request *built, const char *entry);

#endif
