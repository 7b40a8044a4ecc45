/* Takes the page faults of a growing heap on another core.
 *
 * A compile of large headers fills hundreds of megabytes, and would spend a tenth of its time
 * waiting for the kernel to clear fresh pages. A populator is a short-lived process that shares the
 * job's memory, and has the kernel supply a range of pages before the compiler reaches them. The
 * populator changes no byte. It is not a thread, because a snapshot needs a process with a single
 * thread, and because a second thread would switch on libc's locks. */
#ifndef SERVER_WORKER_MEMORY_POPULATOR_H
#define SERVER_WORKER_MEMORY_POPULATOR_H

#include "common/span.h"

/* Starts a populator for the writable `range`. Returns false if the last populator is still at
 * work, or if none can be started. Keeps errno, and allocates nothing. */
bool populator_start(struct span range);
/* Ends the populator, if there is one. */
void populator_stop(void);

#endif
