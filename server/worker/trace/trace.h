/* The record of what a compiler saw of the file system, fed by the hooks.
 *
 * Every path is recorded as the compiler spelled it, once. A second look that finds something else
 * means that a file changed under the compile. */
#ifndef SERVER_WORKER_TRACE_TRACE_H
#define SERVER_WORKER_TRACE_TRACE_H

#include "common/error.h"
#include "protocol/request.h"
#include "server/manifest/manifest.h"
#include "server/manifest/pasted_names.h"
#include "server/worker/trace/temporary.h"

enum mention { MENTIONS_TIME = 1 << 0, MENTIONS_BASE_FILE = 1 << 1 };

struct trace {
    struct buffer dependencies; /* an array of struct dependency; see trace_manifest() */
    unsigned mentions;          /* in any file that was read */
    struct name_pieces pieces;  /* likewise */
    char *unstable;             /* why this compile must not be stored, or NULL */
    char *blind;                /* a file call failed where the caller's might not have, or NULL */
};

/* Starts a new record, of everything outside the directory `scratch`. */
void trace_begin(const char *scratch);
/* Adds what the compile will use without a file call, such as a built-in header. */
void trace_inherit(const struct manifest *manifest);
/* Stops recording, and checks that each file read is still as it was. The record lasts until the
 * next trace_begin(). */
struct trace *trace_end(void);

struct manifest trace_manifest(const struct trace *record);
unsigned text_mentions(struct span text);
/* Of the request's own text, alone or pasted to what the trace has found in headers so far. */
unsigned request_mentions(const struct request *request);

/* ---- For snapshots, whose jobs go on with the record that they inherit. ---- */

/* Returns whether it was. */
bool trace_pause(bool paused);
/* Says whether the looks from now on are a staged compile's. A snapshot keeps no others. */
void trace_set_staged(bool staged);
const struct trace *trace_so_far(void);
void trace_add(const struct dependency *dependency);
/* Drops each dependency for which `goes`, which is also given `name`. */
void trace_forget(bool (*goes)(const struct dependency *dependency, const char *name),
                  const char *name);
/* Whether a manifest could vouch for all so far. The second looks at each file again first. */
bool trace_is_stable(void);
bool trace_settle(void);

/* ---- For the hooks. They keep errno, do nothing outside a trace, and suit any thread. ---- */

/* Whether this call is the trace's own, and not the compiler's. */
bool trace_is_calling(void);
/* `fd` is negative, and errno says why, if the open failed. */
void trace_opened(const char *path, int fd, bool writing);
/* `status` is NULL, and errno says why, if the call failed. */
void trace_examined(const char *path, const struct stat *status);
/* For calls whose own answer is not enough, such as lstat(): this takes a look of its own. */
void trace_touched(const char *path);
/* realpath() has resolved `path`, which has been recorded, to `real`. */
void trace_resolved(const char *path, const char *real);
/* Asked before a path is written, renamed or removed. If it returns false, it has set errno, and
 * the call must fail. */
bool trace_permits_write(const char *path);
/* The code at `caller` has asked for the local time. */
void trace_clock_read(const void *caller);
/* For dlopen() of a path. */
void trace_library(const char *path);
/* The code at `caller` has called a function whose use of files cannot be seen. */
void trace_untraceable(const char *function, const void *caller);

#endif
