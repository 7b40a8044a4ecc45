/* The log is standard error, which a detached daemon points at daemon.log in its cache. */
#ifndef SERVER_BASE_LOG_H
#define SERVER_BASE_LOG_H

/* One dated line, in one write. Safe on any thread. */
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
