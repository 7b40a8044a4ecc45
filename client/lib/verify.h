/* WARMJIT_VERIFY: a hit beside the same request compiled afresh. */
#ifndef CLIENT_LIB_VERIFY_H
#define CLIENT_LIB_VERIFY_H

#include <warmjit/warmjit.h>

/* How the warning of a result that failed verification starts. */
#define VERIFY_FAILED "verification failed"

/* Takes both. Returns the hit if they agree, and else the fresh one, with a warning that
 * says how. */
wj_result *verify_conclude(wj_result *hit, wj_result *fresh);

#endif
