/* A failure, as a kind for programs and one line for people. */
#ifndef COMMON_ERROR_H
#define COMMON_ERROR_H

#include <errno.h>

#include "common/span.h"

/* X(constant, name on the wire). docs/reference/protocol.md says what a client does about each. */
#define ERROR_KINDS(X)                                                                        \
    X(ERROR_SERVICE, "service")     /* the daemon, a worker or the system failed */           \
    X(ERROR_INVALID, "invalid")     /* the request or a setting is wrong */                   \
    X(ERROR_TOOLCHAIN, "toolchain") /* the compiler cannot be found or loaded */              \
    X(ERROR_REFUSED, "refused")     /* this daemon will not serve this client */              \
    X(ERROR_HANDBACK, "handback")   /* only the caller can get a faithful answer */           \
    X(ERROR_LIMIT, "limit")         /* a job took too long, or too much memory */             \
    X(ERROR_DISCONNECTED, "retry")  /* a connection has ended; a new one may serve */         \
    X(ERROR_TIMEOUT, "timeout")     /* the caller's own deadline passed */                    \
    /* The daemon sends its clients none of these. */                                         \
    X(ERROR_NO_DAEMON, "no daemon")     /* no one is listening at the socket */               \
    X(ERROR_WORKER_LOST, "worker lost") /* a worker or its child died; another may succeed */ \
    X(ERROR_UNREACHABLE, "unreachable") /* a shared store is down or slow */

enum error_kind {
#define X(constant, name) constant,
    ERROR_KINDS(X)
#undef X
};

struct error {
    enum error_kind kind;
    char text[1024];
};

void error_format(struct error *error, enum error_kind kind, int number, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

static inline bool error_false(void)
{
    return false;
}

/* Both are false, so that `return error_set(...)` fails a function. error_errno() adds errno's
 * text. The arguments may refer to the text that is being replaced. */
#define error_set(error, kind, ...) (error_format(error, kind, 0, __VA_ARGS__), error_false())
#define error_errno(error, kind, ...) (error_format(error, kind, errno, __VA_ARGS__), error_false())

const char *error_kind_name(enum error_kind kind);
/* A name from a later release counts as ERROR_SERVICE. */
enum error_kind error_kind_parse(struct span name);

#endif
