/* The state that the steps of portable_conclude() share, while they work out whether a result is
 * portable (portable.h). */
#ifndef SERVER_WORKER_PORTABILITY_H
#define SERVER_WORKER_PORTABILITY_H

#include "server/manifest/base_dirs.h"

struct portability {
    const struct request *request; /* with real paths */
    struct spans bases;            /* the request's base directories */
    base_dir_set named;   /* the base directories that the request names, and so the key hides */
    base_dir_set used;    /* `named`, and the base directories that the manifest's paths are in */
    const char *obstacle; /* the first reason why the result is not portable, or NULL */
};

/* Records that the result is not portable. Only the first `reason` is kept. */
void portability_rule_out(struct portability *portability, const char *reason);
/* Returns whether `path` is in a base directory. */
bool portability_moves(const struct portability *portability, struct span path);
/* Returns the first place in `text` that names a used base directory, or NULL. */
const char *portability_find_mention(const struct portability *portability, struct span text);

#endif
