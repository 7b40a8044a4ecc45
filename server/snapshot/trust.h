/* Which tricks of snapshots each build of a compiler is trusted with. It is kept in the database,
 * for this release of warmjit, so a compiler is tested once and a fault is not forgotten. */
#ifndef SERVER_SNAPSHOT_TRUST_H
#define SERVER_SNAPSHOT_TRUST_H

#include "protocol/wire.h"
#include "server/base/digest.h"

/* Stored: never renumber. */
enum trust {
    TRUST_CUTS = 1 << 0, /* the others need this one */
    TRUST_LATE_NAME = 1 << 1,
    TRUST_LATE_MACROS = 1 << 2,
    TRUST_LATE_EXPRESSIONS = 1 << 3,
    TRUST_ALL = (1 << 4) - 1,
    TRUST_TESTED = 1 << 8,
    TRUST_BROKEN = 1 << 9, /* a resumed compile has differed from a plain one */
};

/* Reads what is stored, before the loop runs. */
void trust_open(void);
void trust_close(void);

/* 0 for one that has yet to be tested. */
unsigned trust_of(const struct digest *compiler);
/* Nothing replaces TRUST_BROKEN. */
void trust_set(const struct digest *compiler, const char *title, unsigned trust);
/* Has every compiler tested again that is not trusted with all. */
void trust_reset(void);
/* Writes an array, with a map for each compiler that has been tested. */
void trust_put(struct writer *writer);

#endif
