/* What each process notes for `warmjit report`, in the directory WARMJIT_REPORT. It has a file of
 * its own there, since appends from two nodes can overwrite each other.
 *
 *     name = HOST.PID.RANDOM, and then REQUEST_LOG_SUFFIX
 *     file = a frame for each request, of type "request", with these fields:
 *
 *     node, pid, rank (or nil), id (the same wherever this kernel is asked for), name (or nil),
 *     kernels, cache, entry (or nil), reason (or nil), began_ns (since 1970), waited_ns,
 *     compile_ns (that it was spared)
 */
#ifndef CLIENT_LIB_REQUEST_LOG_H
#define CLIENT_LIB_REQUEST_LOG_H

#include <warmjit/warmjit.h>

#include "client/lib/identity.h"
#include "protocol/kernel_names.h"

#define REQUEST_LOG_SUFFIX ".wjl"

/* A zeroed one is not to be logged. */
struct logged_request {
    int64_t began; /* by clock_now() */
    struct identity id;
    char name[256];
    struct kernel_names kernels; /* as far as the source shows */
    char reason[256];            /* why it is bypassed, for one that gets no result */
};

/* Does nothing without the variable. */
void request_log_begin(struct logged_request *logged, const struct request *request);
/* `result` may be NULL. A failure is printed once, and holds up no compile. */
void request_log_end(const struct logged_request *logged, const wj_result *result);

#endif
