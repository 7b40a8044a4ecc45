/* WARMJIT_VERIFY: a hit beside the same request compiled afresh.
 *
 * Under that setting each hit, of any compiler, carries the daemon's receipt for the cached results
 * behind it. batch.c compiles a library's or a program's hit again and calls verify_conclude().
 * Where the compiler runs in the caller, as Triton does, batch.c returns the hit as it is. That
 * caller compiles by itself, and then calls verify_conclude() with its files as the fresh result,
 * or compares them in its own way and calls verify_condemn(). To have the right result stored, it
 * may then send its files as `made`, as after a miss. */
#ifndef CLIENT_LIB_VERIFY_H
#define CLIENT_LIB_VERIFY_H

#include <warmjit/warmjit.h>

#include "common/error.h"

/* How the warning of a result that failed verification starts. */
#define VERIFY_FAILED "verification failed"

/* Takes both results. Returns `hit` if they agree. Otherwise it condemns the hit, and returns the
 * fresh result with a warning that says how they differ. */
wj_result *verify_conclude(wj_result *hit, wj_result *fresh);

/* Tells the daemon that `hit` is wrong, and waits until no daemon of the cache would serve it
 * again, whether from memory, the database, a bundle or a remote cache. The entry is also removed
 * from WARMJIT_REMOTE, unless that is read-only. Fails if the entry may remain in one of these. */
bool verify_condemn(const wj_result *hit, struct error *error);

#endif
