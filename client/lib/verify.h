/* WARMJIT_VERIFY, which compares each hit with a fresh compile of the same request, and has the
 * daemon remove a hit that proves wrong.
 *
 * With that setting, every hit carries a receipt, which identifies the cached results behind the
 * hit. For a compiler library or program, batch.c compiles the request again and calls
 * verify_conclude().
 *
 * For a compiler that runs inside the caller, as Triton does, batch.c returns the hit unchanged.
 * The caller runs the compile, and then either passes the fresh files to verify_conclude(), or
 * makes a comparison and calls verify_condemn(). To get the right result stored, the caller may
 * then upload the files, as after a miss. */
#ifndef CLIENT_LIB_VERIFY_H
#define CLIENT_LIB_VERIFY_H

#include <warmjit/warmjit.h>

#include "common/error.h"

/* The start of the warning on a result that failed verification. */
#define VERIFY_FAILED "verification failed"

/* Compares the results, and takes ownership of both. Returns `hit` if the results agree. If the
 * results differ, condemns the hit, and returns the fresh result with a warning that names the
 * difference. If the fresh compile could not run, returns the hit with a warning. */
wj_result *verify_conclude(wj_result *hit, wj_result *fresh);

/* Tells the daemon that `hit` is wrong. Waits until no daemon of this cache would serve that result
 * again, whether from memory, the database, a bundle or a remote cache. The entry is also removed
 * from WARMJIT_REMOTE, unless the remote cache is read-only. Fails if the entry may remain
 * anywhere. */
bool verify_condemn(const wj_result *hit, struct error *error);

#endif
