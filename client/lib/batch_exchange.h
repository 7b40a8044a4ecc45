/* Sends a batch's jobs to the daemon and reads the replies. There is no thread: the exchange
 * advances only while the caller is inside batch_exchange().
 *
 * If the connection is lost, the unanswered jobs are sent again on a new connection. If the daemon
 * cannot be started, keeps dying, or stays silent for WARMJIT_PATIENCE, an outage begins. During an
 * outage, jobs that name bundles go to a private daemon that serves only bundles, and all other
 * jobs are settled for a local compile. */
#ifndef BATCH_EXCHANGE_H
#define BATCH_EXCHANGE_H

#include "client/lib/batch_job.h"

enum exchange_goal { UNTIL_ALL_SENT, UNTIL_ANY_SETTLED, UNTIL_JOB_SETTLED };

/* Exchanges frames until `goal` is reached or `deadline` passes. `job` is used only with
 * UNTIL_JOB_SETTLED. A failure is reported through the jobs that the failure settles. */
void batch_exchange(wj_batch *batch, enum exchange_goal goal, const wj_job *job, int64_t deadline);

#endif
