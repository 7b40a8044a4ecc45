/* Tells commands which shared stores this environment uses. The daemon passes over a home store
 * (common/home_store.h) that it cannot use without a warning, so this is where a user learns why.
 */
#ifndef CLIENT_CLI_CACHE_SHARED_STATE_H
#define CLIENT_CLI_CACHE_SHARED_STATE_H

#include <limits.h>

#include "common/error.h"

enum home_state {
    HOME_NOT_USED, /* WARMJIT_REMOTE is set, or there is no home on a network file system */
    HOME_UNUSABLE,
    HOME_EMPTY, /* the first upload will create the directory */
    HOME_PRESENT,
};

struct home_report {
    enum home_state state;
    char path[PATH_MAX];
    struct error trouble; /* for HOME_UNUSABLE */
    bool may_exist;       /* likewise; false if the store is known not to exist */
};

/* Looks at the home store. A home that gives no answer within two seconds is HOME_UNUSABLE. */
void shared_examine_home(struct home_report *report);
/* Likewise, even if WARMJIT_REMOTE names another store for the entries. */
void shared_examine_home_for_histories(struct home_report *report);

struct shared_description {
    char text[PATH_MAX + 2048];
    bool has_trouble; /* the home store cannot be used, or can only be read */
};

/* Describes the remote and upstream caches in one line, for `status` and `doctor`. The line never
 * shows a password. */
void shared_describe(struct shared_description *description);

#endif
