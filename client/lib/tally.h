/* How the processes of `warmjit run --summary` tell it what became of their compiles: each appends
 * a line, "KIND NANOSECONDS REASON", to the file that WARMJIT_TALLY names. */
#ifndef CLIENT_LIB_TALLY_H
#define CLIENT_LIB_TALLY_H

#include <stdint.h>

enum tally_kind {
    TALLY_HIT,
    TALLY_JOIN,
    TALLY_COMPILE,
    TALLY_BYPASS,
    TALLY_DIFFERENCE,
    TALLY_KINDS
};

/* Does nothing without the variable. `reason` may be NULL. */
void tally_add(enum tally_kind kind, int64_t compile_time, const char *reason);

#endif
