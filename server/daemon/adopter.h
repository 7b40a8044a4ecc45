/* Notices that the process which has adopted the daemon is waiting for the daemon to exit.
 *
 * A daemon in the background is an orphan, and so becomes a child of process 1 or of the nearest
 * subreaper. Some subreapers, such as `nsys profile`, end only when all their children have ended,
 * and would wait out the daemon's idle timeout. Others, such as tini and slurmstepd, live on
 * between a user's commands. The long-lived kind has other children meanwhile, so the sign of
 * waiting is that only warmjit's daemons are left. */
#ifndef SERVER_DAEMON_ADOPTER_H
#define SERVER_DAEMON_ADOPTER_H

#include "common/base.h"

/* Returns whether the daemon's parent seems to be waiting for nothing but warmjit. Call this
 * regularly. `now` is clock_now(). */
bool adopter_is_waiting(int64_t now);

#endif
