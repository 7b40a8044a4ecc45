/* A toolchain is one compiler as one caller has it: a library or a program, the libraries loaded
 * with it, and its variables. This module knows each toolchain's identity and its warm parent.
 *
 * The identity is a digest of the contents of the files that the toolchain's worker loaded. Their
 * paths are kept in the database and checked like headers. So a hit needs no worker, and the next
 * request notices a library that has changed. */
#ifndef SERVER_TOOLCHAIN_TOOLCHAIN_H
#define SERVER_TOOLCHAIN_TOOLCHAIN_H

#include "server/base/digest.h"
#include "server/base/waitlist.h"
#include "server/cache/checked_manifest.h"
#include "server/toolchain/warm_parent.h"

struct toolchain;

/* The result of a step that may have to wait. PROGRESS_PARKED has parked the caller's waiter, and
 * PROGRESS_FAILED has set the caller's error. */
enum progress { PROGRESS_DONE, PROGRESS_PARKED, PROGRESS_FAILED };

/* Returns the toolchain that `request` names, as a reference for the caller to release(). */
struct toolchain *toolchain_get(const struct request *request);

/* Brings the toolchain's identity up to date for a request that `arrived` at that moment. */
enum progress toolchain_identify(struct toolchain *toolchain, moment arrived, struct waiter *waiter,
                                 struct error *error);
/* Makes sure that the toolchain has a warm parent that is ready. Starting a parent may change the
 * identity, so call toolchain_identify() again after PROGRESS_PARKED. */
enum progress toolchain_start_parent(struct toolchain *toolchain, moment arrived,
                                     struct waiter *waiter, struct error *error);

const struct digest *toolchain_identity(const struct toolchain *toolchain);
/* Such as "NVRTC 13.0". */
const char *toolchain_title(const struct toolchain *toolchain);
struct toolchain_facts toolchain_facts(const struct toolchain *toolchain);
/* Returns the warm parent, or NULL unless a parent is ready and the toolchain has `identity`. */
struct parent *toolchain_parent(const struct toolchain *toolchain, const struct digest *identity);

/* Whether the toolchain's compiles may use snapshots, once they have passed the self-test. */
bool toolchain_can_snapshot(const struct toolchain *toolchain);
/* The option, such as a target, that the self-test of snapshots compiles with. */
struct span toolchain_test_option(const struct toolchain *toolchain);
/* Counts self-tests that have come to no lasting conclusion. After INCONCLUSIVE_TEST_LIMIT such
 * tests, the present warm parent gets no snapshots. */
enum { INCONCLUSIVE_TEST_LIMIT = 3 };
void toolchain_note_inconclusive_tests(struct toolchain *toolchain, unsigned count);

/* Retires the parents that no request has needed since `then`, a time of clock_now(). With NEVER,
 * retires every parent and forgets every toolchain. */
void toolchains_retire_idle(int64_t then);
/* Writes an array for `warmjit status`, with a map for each parent that is ready. */
void toolchains_put(struct writer *writer);

#endif
