/* The compilers that clients have named: what each one is, and its warm parent.
 *
 * A toolchain's identity is a digest of the contents of the libraries that its worker loaded. Their
 * paths are kept in the database and checked like headers, so a hit needs no worker, and a library
 * that changes is noticed by the next request. */
#ifndef SERVER_JOBS_TOOLCHAIN_H
#define SERVER_JOBS_TOOLCHAIN_H

#include "server/base/digest.h"
#include "server/base/waitlist.h"
#include "server/cache/checked_manifest.h"
#include "server/jobs/warm_parent.h"

struct toolchain;

enum progress { PROGRESS_DONE, PROGRESS_PARKED, PROGRESS_FAILED };

/* Returns a reference for the caller to release(). */
struct toolchain *toolchain_get(const struct request *request);

/* Makes the identity good for a request that `arrived` then. */
enum progress toolchain_identify(struct toolchain *toolchain, moment arrived, struct waiter *waiter,
                                 struct error *error);
/* Makes sure that a parent is ready. Its start may change the identity, so identify again if
 * parked. */
enum progress toolchain_warm(struct toolchain *toolchain, moment arrived, struct waiter *waiter,
                             struct error *error);

const struct digest *toolchain_identity(const struct toolchain *toolchain);
/* Such as "NVRTC 13.0". */
const char *toolchain_title(const struct toolchain *toolchain);
/* NULL unless one is ready, and the toolchain still has this identity. */
struct parent *toolchain_parent(const struct toolchain *toolchain, const struct digest *identity);
/* What the self-test of snapshots is to compile with; no span if it can have none. */
struct span toolchain_test_option(const struct toolchain *toolchain);
/* Counts tests that have come to no lasting conclusion. With this many, its present parent has no
 * snapshots. */
enum { DOUBT_LIMIT = 3 };
void toolchain_doubt_snapshots(struct toolchain *toolchain, unsigned count);
struct toolchain_facts toolchain_facts(const struct toolchain *toolchain);

/* Retires the parents that no request has needed since `then`, a time of clock_now(). NEVER
 * retires all, and empties the table. */
void toolchains_retire_idle(int64_t then);
/* Writes an array with a map for each ready parent. */
void toolchains_put(struct writer *writer);

#endif
