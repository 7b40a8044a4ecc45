/* The log is standard error, which a detached daemon points at daemon.log in its cache. */
#ifndef SERVER_BASE_LOG_H
#define SERVER_BASE_LOG_H

#include <stdint.h>

/* Points standard error at `path`, if that can be written. */
void log_to_file(const char *path, uint64_t size_limit);
/* If that file has passed its limit, renames it to PATH.old and begins another. */
void log_trim(void);

/* One dated line, in one write. Safe on any thread. */
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
