/* The test that a build of a compiler must pass before snapshots serve any request of it. It runs
 * beside the first compile. If that is a plain one, it then makes the snapshots that it would have
 * left. */
#ifndef SERVER_JOBS_SELF_TEST_H
#define SERVER_JOBS_SELF_TEST_H

#include "server/jobs/toolchain.h"
#include "server/snapshot/stages.h"

/* Takes note of a compile that could have used snapshots. Starts the test for its compiler, if that
 * needs one and `may_start`. */
void self_test_consider(struct toolchain *toolchain, const struct keyed_request *keyed,
                        struct outline *outline, bool may_start);
size_t self_tests_running(void);

#endif
