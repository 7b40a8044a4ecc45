/* The server's log. Lines go to standard error, which a detached daemon redirects to daemon.log in
 * the cache directory. */
#ifndef SERVER_BASE_LOG_H
#define SERVER_BASE_LOG_H

#include <stdint.h>

/* Redirects standard error to `path`, if that file can be written. `size_limit` is for
 * log_trim(). */
void log_to_file(const char *path, uint64_t size_limit);
/* If the log file has grown past its limit, renames the file to PATH.old and starts a new file. */
void log_trim(void);

/* Logs a line with the date and process id, in a single write. Safe on any thread. */
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
