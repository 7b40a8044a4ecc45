/* The self-test, which a build of a compiler must pass before snapshots serve any of its requests.
 * The test compiles a small source in stages and plainly, and compares the results. It runs beside
 * the compiler's first compile. If that compile was plain, the test of a library ends by building
 * the snapshots that the compile would have left. What is compiled is in test_script.h. */
#ifndef SERVER_SNAPSHOT_SELF_TEST_H
#define SERVER_SNAPSHOT_SELF_TEST_H

#include "server/snapshot/outline.h"
#include "server/toolchain/toolchain.h"

/* Takes note of the compile of `keyed`, which could have used snapshots unless `outline` is NULL.
 * Starts the test, if `subject` is untested and `may_start` is set. `subject` is the toolchain's
 * identity, or the digest of a step (trust.h). Retains what it keeps. */
void self_test_consider(struct toolchain *toolchain, const struct digest *subject,
                        const struct keyed_request *keyed, struct outline *outline, bool may_start);
size_t self_tests_running(void);

#endif
