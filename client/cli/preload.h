/* The variables that put the shim under a program, and running one with them. */
#ifndef CLIENT_CLI_PRELOAD_H
#define CLIENT_CLI_PRELOAD_H

#include "client/cli/complain.h"
#include "common/buffer.h"
#include "common/error.h"

enum { VARIABLE_LIMIT = 5 };

struct variable {
    const char *name;
    const char *value;
};

/* What `run` sets and `env` prints. */
struct variables {
    struct variable items[VARIABLE_LIMIT];
    size_t count;
    struct buffer preloads;
    struct buffer python_path;
};

/* `variables` starts as zeros. Free it either way. */
bool preload_choose(struct variables *variables, bool keep_caches, struct error *error);
void preload_free(struct variables *variables);
/* Sets them in this process. */
bool preload_apply(bool keep_caches, struct error *error);

/* Returns only if it fails, with the exit status. */
int exec_command(char **command);

#endif
