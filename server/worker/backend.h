/* A back end runs one vendor's compiler. Adding one means a file in backends/, a line in backend.c
 * and an entry in protocol/compiler.c. */
#ifndef SERVER_WORKER_BACKEND_H
#define SERVER_WORKER_BACKEND_H

#include "protocol/request.h"

/* What a back end has learnt by loading its compiler. */
struct toolchain_facts {
    char title[64];
    bool has_pch;
    /* The name of a file that the compiler looks for, relative to the working directory, in every
     * compile. How it spells the path shows whether it makes relative paths absolute. */
    const char *landmark;
};

struct compile_plan {
    const struct request *request;
    const char *pch; /* a file to use or, with `build_pch`, to create; or NULL */
    bool build_pch;
};

struct backend {
    /* These two run in the parent. load() passes each file that shapes the output to
     * libraries_note(), before it opens it. warm_up() is skipped in a worker that serves one job.
     */
    bool (*load)(const char *library, struct toolchain_facts *facts, struct error *error);
    bool (*warm_up)(const char *scratch, struct toolchain_facts *facts, struct error *error);

    /* This runs in a child that exits soon after, so nothing in `result` is ever freed. It fails
     * only when the compiler's answer says more about this process than about the request:
     * with ERROR_HANDBACK if `result` holds that answer all the same. */
    bool (*compile)(const struct compile_plan *plan, struct result *result, struct error *error);
    /* Whether the front end had nothing to say, so that a PCH can have hidden or moved nothing. */
    bool (*log_is_clean)(struct span log);
    /* Whether the compiler looks for a file of this name only to learn its identity and time. */
    bool (*is_builtin)(struct span name);
    /* What it calls a program that has no name. */
    const char *default_name;
};

const struct backend *backend_for(const struct compiler *compiler);

#endif
