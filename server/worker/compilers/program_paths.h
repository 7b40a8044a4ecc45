/* Makes the result of a compiler program usable by callers whose paths differ from this request's:
 * another spelling of the toolkit, another place for the source (server/manifest/spellings.h), or
 * other directories on the search paths (client/program/search_path.h). Whatever cannot be shown to
 * have no effect is pinned. The functions run in a job, and free nothing. */
#ifndef SERVER_WORKER_COMPILERS_PROGRAM_PATHS_H
#define SERVER_WORKER_COMPILERS_PROGRAM_PATHS_H

#include "protocol/request.h"
#include "server/manifest/manifest.h"

/* What only a program's own code can tell about a compile that has ended. */
struct path_hooks {
    /* Whether the compiled code holds `text`, or may have been computed from a path that does. */
    bool (*code_may_use)(const struct result *result, const char *text);
    /* Returns the set of spellings (server/manifest/spellings.h) on which `result` may depend in
     * ways that no search for a path would find. */
    unsigned (*find_hidden_spellings)(const struct request *request, const struct result *result);
};

/* Withholds `result` if its source is in a scratch directory and its host code has debug
 * information, which would name the stand-in for that directory. */
void program_paths_check_scratch(const struct request *request, struct result *result);

/* For a movable source, puts the stand-ins for the source's name into the messages, the depfile and
 * the names of the outputs. The client puts its own name there. */
void program_paths_hide_source(const struct request *request, struct result *result);
/* Pins `manifest` to the spellings on which `result` may depend, frees the dependencies from the
 * other spellings, and sets the result's `probes`. `hooks` is NULL for a program that has none. */
void program_paths_generalize(const struct path_hooks *hooks, const struct request *request,
                              struct result *result, struct manifest *manifest);

#endif
