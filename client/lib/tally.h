/* How the processes of `warmjit run --summary` tell it what became of their compiles: each appends
 * a line, "KIND NANOSECONDS REASON", to the file that WARMJIT_TALLY names. One that cannot,
 * as in a container with another /tmp, sends a datagram to an abstract socket of the same name. */
#ifndef CLIENT_LIB_TALLY_H
#define CLIENT_LIB_TALLY_H

#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

enum tally_kind {
    TALLY_HIT,
    TALLY_JOIN,
    TALLY_COMPILE,
    TALLY_BYPASS,
    TALLY_DIFFERENCE,
    TALLY_KINDS
};

/* Does nothing without the variable. `reason` may be NULL. */
void tally_add(enum tally_kind kind, int64_t spared_time, const char *reason);
socklen_t tally_alarm_address(const char *path, struct sockaddr_un *address);

#endif
