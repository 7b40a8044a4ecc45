/* How functions report a failure. A function that can fail takes a `struct error`, and on failure
 * fills in a kind, for code to act on, and a line of text, for the user to read. */
#ifndef COMMON_ERROR_H
#define COMMON_ERROR_H

#include <errno.h>

#include "common/span.h"

/* X(constant, name on the wire). docs/reference/protocol.md says what a client does about each. */
#define ERROR_KINDS(X)                                                                     \
    X(ERROR_SERVICE, "service")     /* the daemon, a worker or the system failed */        \
    X(ERROR_INVALID, "invalid")     /* the request or a setting is wrong */                \
    X(ERROR_TOOLCHAIN, "toolchain") /* the compiler cannot be found or loaded */           \
    X(ERROR_REFUSED, "refused")     /* this daemon will not serve this client */           \
    X(ERROR_HANDBACK, "handback")   /* only the client's own compile would be right */     \
    X(ERROR_LIMIT, "limit")         /* a job took too long, or too much memory */          \
    X(ERROR_DISCONNECTED, "retry")  /* a connection has ended; connect again */            \
    X(ERROR_TIMEOUT, "timeout")     /* the caller's own deadline passed */                 \
    /* The daemon never sends the kinds below to a client. */                              \
    X(ERROR_NO_DAEMON, "no daemon")     /* nothing is listening at the socket */           \
    X(ERROR_WORKER_LOST, "worker lost") /* a worker or a compile died; a retry may work */ \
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

/* Fills in `error`. If `number` is not 0, appends the text of that errno value. Call error_set() or
 * error_errno() instead. */
void error_format(struct error *error, enum error_kind kind, int number, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

static inline bool error_false(void)
{
    return false;
}

/* Both macros fill in `error` and evaluate to false, so a function fails with `return
 * error_set(...)`. error_errno() also appends errno's text. The arguments may refer to the error's
 * previous text. */
#define error_set(error, kind, ...) (error_format(error, kind, 0, __VA_ARGS__), error_false())
#define error_errno(error, kind, ...) (error_format(error, kind, errno, __VA_ARGS__), error_false())

/* Returns the kind's name on the wire. */
const char *error_kind_name(enum error_kind kind);
/* Returns the kind with this wire name. An unknown name, as from a later release, gives
 * ERROR_SERVICE. */
enum error_kind error_kind_parse(struct span name);

#endif
