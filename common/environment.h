/* Reading variables without reading them all. A module system leaves hundreds, getenv() passes over
 * each, and one request depends on about thirty; so it first sorts them by their initials. */
#ifndef COMMON_ENVIRONMENT_H
#define COMMON_ENVIRONMENT_H

#include "common/span.h"

enum { ENVIRONMENT_CHAINS = 64, ENVIRONMENT_LIMIT = 1024 };

/* Chains of the entries that start alike. Each link is a place in `environ` plus one, or 0. */
struct environment {
    uint16_t first[ENVIRONMENT_CHAINS];
    uint16_t next[ENVIRONMENT_LIMIT];
};

/* Until environment_forget(), the calls below use `index` on this thread, and no variable may be
 * set. They give the same answers without. */
void environment_index(struct environment *index);
void environment_forget(void);

/* getenv(), for a name of two characters or more. */
const char *environment_get(const char *name);
/* Returns each "NAME=value" that starts with `prefix` in turn, and then NULL. `place` starts at 0.
 * The prefix has two characters or more. */
const char *environment_next(struct span prefix, size_t *place);

#endif
