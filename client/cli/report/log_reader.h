/* Reads a directory of request logs (see client/lib/request_log.h), for `warmjit report` and
 * `warmjit run --summary`. */
#ifndef CLIENT_CLI_REPORT_LOG_READER_H
#define CLIENT_CLI_REPORT_LOG_READER_H

#include "protocol/wire.h"

/* Receives a frame of the log that is named `file`. Both arguments last only for the call. */
typedef void log_visitor(const char *file, const struct frame *frame, void *context);

/* Calls `visit` for each frame of each log in `directory`, in the order of the files' names.
 *
 * A process that was killed, or is still running, may have written half a frame. Such a log is read
 * up to the damage, and is counted in `damaged_files`. Returns false if the directory or any log
 * cannot be read at all; the remaining logs are still visited. */
bool logs_read(const char *directory, log_visitor *visit, void *context, size_t *damaged_files,
               struct error *error);

/* Returns the text in a `field` of a frame's body. The span is empty if the field is missing. */
static inline struct span log_text(wire_value body, const char *field)
{
    return get_bytes(get_field(body, field));
}

/* Parses the field "ahead" of a request's frame. The root of `ahead` is nil if the field is missing
 * or damaged. The caller frees the document. */
void log_ahead(wire_value body, struct document *ahead);

/* These return a duration, and the time at which a request began, in nanoseconds. Both are capped,
 * so that their sum cannot overflow whatever a damaged file says. */
int64_t log_duration(wire_value body, const char *field);
int64_t log_began(wire_value body);

#endif
