/* The command's exit statuses, and its one way of reporting a failure. */
#ifndef CLIENT_CLI_COMPLAIN_H
#define CLIENT_CLI_COMPLAIN_H

#include "common/error.h"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_SOURCE = 1,  /* the source does not compile or link */
    EXIT_USAGE = 2,   /* bad usage or input */
    EXIT_SERVICE = 3, /* the service failed */
    /* For a command that warmjit starts, the statuses that a shell would give. */
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNAL = 128, /* plus the signal's number */
};

/* Prints "warmjit: " and one line to standard error, with control characters escaped. Returns
 * `status`. */
int complain(enum exit_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Prints the text of `error` likewise, and returns the exit status for the error's kind. */
int complain_of(const struct error *error);

#endif
