/* Snapshots rely on undocumented behaviour of compilers. This module records which features of
 * snapshots each build of a compiler is trusted with. The record is kept in the database, for this
 * release of warmjit, so a compiler is tested once and a fault is not forgotten. Each function
 * takes the toolchain's identity as `compiler`.
 *
 * The steps of nvcc include the host compiler, which is not part of that identity. So each step has
 * a record of its own, under the digest of its executable, and the toolchain has a record only once
 * it is TRUST_BROKEN. */
#ifndef SERVER_SNAPSHOT_TRUST_H
#define SERVER_SNAPSHOT_TRUST_H

#include "protocol/wire.h"
#include "server/base/digest.h"

/* These values are stored, so never renumber them. */
enum trust {
    TRUST_CUTS = 1 << 0,             /* stopping at a cut and resuming; the others need this */
    TRUST_LATE_NAME = 1 << 1,        /* giving the program's name after a cut */
    TRUST_LATE_MACROS = 1 << 2,      /* giving macros after a cut */
    TRUST_LATE_EXPRESSIONS = 1 << 3, /* giving name expressions after a cut */
    TRUST_ALL = (1 << 4) - 1,
    TRUST_TESTED = 1 << 8,
    TRUST_BROKEN = 1 << 9, /* a spot check has found a resumed compile to be wrong */
};

/* Reads the stored records. Call this before the loop runs. */
void trust_open(void);
void trust_close(void);

/* Returns a set of `enum trust`, or 0 for a compiler that has yet to be tested. */
unsigned trust_of(const struct digest *compiler);
/* Records a verdict, unless the compiler is TRUST_BROKEN already. */
void trust_set(const struct digest *compiler, const char *title, unsigned trust);
/* Forgets each compiler that is not trusted with every feature, so that it is tested again. */
void trust_reset(void);
/* Writes a byte string of the identities that have passed the self-test, one after another. */
void trust_put_passed(struct writer *writer);
/* Writes an array for `warmjit status`, with a map for each compiler that has been tested. */
void trust_put(struct writer *writer);

#endif
