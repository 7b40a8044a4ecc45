/* Chooses the environment variables that preload the shim into a program, and starts a program.
 *
 * The variables outlive warmjit's files: they cross into containers, and past scripts that set
 * their own LD_PRELOAD. So no variable may change a framework by itself. Only the Python plug-ins
 * do so, in a process that the daemon serves (client/shim/frameworks.h). */
#ifndef CLIENT_CLI_PRELOAD_H
#define CLIENT_CLI_PRELOAD_H

#include "client/cli/complain.h"
#include "common/buffer.h"
#include "common/error.h"

enum { VARIABLE_LIMIT = 3 };

struct variable {
    const char *name;
    const char *value; /* NULL to unset the variable */
};

/* The variables that `warmjit run` sets and `warmjit env` prints. */
struct variables {
    struct variable items[VARIABLE_LIMIT];
    size_t count;
    struct buffer preloads;    /* holds the value of LD_PRELOAD */
    struct buffer python_path; /* holds the value of PYTHONPATH */
};

/* Fills `variables`, which must start zeroed. With `keep_caches`, the frameworks' own caches are
 * left on, and the Python plug-ins are left out. Call preload_free() even after a failure. */
bool preload_choose(struct variables *variables, bool keep_caches, struct error *error);
/* Like preload_choose(), but chooses the values that take any installation of warmjit out of the
 * environment again. */
bool preload_choose_removal(struct variables *variables, struct error *error);
void preload_free(struct variables *variables);
/* Sets the chosen variables in this process, and makes the paths in WARMJIT_ settings absolute. */
bool preload_apply(bool keep_caches, struct error *error);

/* Replaces this process with `command`. If that fails, prints why and returns the exit status. */
int exec_command(char **command);

#endif
