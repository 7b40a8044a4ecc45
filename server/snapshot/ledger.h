/* The ledger: a file in the cache directory through which the daemons of one node tell each other
 * what their snapshots hold, so that all keep within one budget (see node_budget.h).
 *
 * The file is an array of accounts. A daemon that has snapshots owns one account, and keeps its
 * bytes locked. An account that is not locked has no owner, so the account of a killed daemon is
 * void at once, and no process id is needed. No daemon ever waits for another daemon's lock.
 *
 * On a network file system, the file's name holds the kernel's boot id. Containers on one node have
 * the same boot id whatever their host names are, and two nodes never do. The last daemon to leave
 * removes the file.
 *
 * Every function but ledger_init() blocks. */
#ifndef SERVER_SNAPSHOT_LEDGER_H
#define SERVER_SNAPSHOT_LEDGER_H

#include <limits.h>

#include "common/array.h"
#include "common/error.h"

enum { SNAPSHOT_LIMIT = 64 }; /* for each daemon */

/* What one daemon's snapshots hold. Stored as it is, in the node's byte order. */
struct account {
    uint64_t budget; /* the daemon's WARMJIT_SNAPSHOT_SIZE */
    uint64_t count;
    struct holding {
        uint64_t size;
        int64_t used; /* when the snapshot was last used, by clock_wall() */
    } holdings[SNAPSHOT_LIMIT];
};

struct accounts ARRAY_OF(struct account);

/* One daemon's access to the ledger. */
struct ledger {
    const char *cache_directory;
    char path[PATH_MAX]; /* empty until first needed */
    int fd;              /* -1 while the daemon has no account */
    size_t index;        /* of the daemon's account */
    struct account written;
};

/* Borrows `cache_directory`, which is as in struct places. */
void ledger_init(struct ledger *ledger, const char *cache_directory);
/* Writes `own` as this daemon's account, and appends the account of each other living daemon to
 * `others`. An account with no holdings is given up instead, and then nothing is appended. */
bool ledger_exchange(struct ledger *ledger, const struct account *own, struct accounts *others,
                     struct error *error);

#endif
