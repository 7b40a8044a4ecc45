/* The request log, in which a process records the outcome of each compile. `warmjit report` and
 * `warmjit run --summary` both read these logs.
 *
 * The log goes to the directory WARMJIT_REPORT, or else to the summary's own directory (see
 * summary_directory.h). Each process has a separate file, since appends from two nodes to one file
 * can overwrite each other. The file is named HOST.PID.RANDOM.wjl, and holds a series of frames.
 *
 * A "request" frame is written when a request has ended:
 *
 *     node, pid, rank   the process; rank may be nil
 *     id                identifies the kernel, and is the same on every node
 *     name, kernels     the program's name and the names of the kernels in the program, or nil
 *     cache, reason     the outcome, and the reason for a miss or a bypass, or nil
 *     entry             identifies the cache entry, or nil
 *     began_ns          when the request began, since 1970
 *     waited_ns         how long the process waited
 *     compile_ns        the waiting that the cache saved the process
 *     framework_hit     true for a hit that the framework's own cache would have answered too
 *     failed            true if the result is a compiler's error
 *     took_ns           for a miss, the CPU time of the compile, or 0 if that is not known
 *     spared_ns         for a miss, the further time that a snapshot spared the compile
 *     ahead             if present, the bytes of a msgpack map: `used` counts the results of this
 *                       request that were compiled ahead and not used before; `compiles` lists the
 *                       predictions that the daemon has finished since it last told any process of
 *                       the job, each with a name, entry, began_ns and took_ns
 *     served            true if the shim gave warmjit's result to the program
 *     warning           the warning that came with such a result, or nil
 *
 * Only the report needs id, name and waited_ns, so without WARMJIT_REPORT they are left empty.
 *
 * Under --summary, the shim also writes a "bypass" frame, with a reason and began_ns, before the
 * real compiler takes over a call. The summary thus counts a bypass even if the process dies in the
 * compiler. The report ignores these frames. */
#ifndef CLIENT_LIB_REQUEST_LOG_H
#define CLIENT_LIB_REQUEST_LOG_H

#include <warmjit/warmjit.h>

#include "client/lib/identity.h"
#include "protocol/kernel_names.h"

#define REQUEST_LOG_SUFFIX ".wjl"

/* What the log needs to remember while a request runs. Starts as zeros. */
struct logged_request {
    int64_t began; /* by clock_now(); stays 0 if no report is wanted */
    struct identity id;
    char name[256];
    struct kernel_names kernels; /* as far as the source shows */
    char reason[256];            /* why the request was bypassed, if there is no result to say so */
};

/* Fills in `logged` as `request` begins. Does nothing without WARMJIT_REPORT. */
void request_log_begin(struct logged_request *logged, const struct request *request);

/* The next three functions write to the log. Each preserves errno. A failure to write is reported
 * once in each process, and never fails the compile. */

/* Logs the end of a request, for the report. `result` is NULL if the real compiler did the work. */
void request_log_end(const struct logged_request *logged, const wj_result *result);
/* Replaces request_log_end() when the shim gives `result` to the program. The summary counts the
 * request too. */
void request_log_served(const struct logged_request *logged, const wj_result *result);
/* Logs that the shim is about to hand a call to the real compiler, and keeps `reason` in `logged`.
 * Call request_log_end() when the compiler has returned. */
void request_log_bypass(struct logged_request *logged, const char *reason);

#endif
