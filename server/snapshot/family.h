/* A family is the requests that differ only in their source and in what can come late (see
 * server/snapshot/prefix/late.h), and so may share snapshots. This is what the daemon has learnt of
 * each. */
#ifndef SERVER_SNAPSHOT_FAMILY_H
#define SERVER_SNAPSHOT_FAMILY_H

#include <limits.h>

#include "protocol/worker.h"
#include "server/base/digest.h"
#include "server/snapshot/prefix/cuts.h"
#include "server/snapshot/prefix/late.h"

/* Only this much of a source is searched for cuts, since that is done on the loop. */
enum { PREFIX_LIMIT = 256 << 10 };

/* What a request has in common with the one before it in its family. */
struct likeness {
    size_t shared;             /* bytes at the start of the source */
    bool varies[DEFINE_LIMIT]; /* for each of its macros: it has had another value */
    bool has_other_name;
};

/* Also makes it the one before the next. */
struct likeness family_meet(const struct digest *key, struct span name, struct span source,
                            const struct defines *defines);

/* Notes that in sources that start with `prefix`, which is `line` lines long, this obstacle stands
 * at that line. `macro` is for OBSTACLE_MACRO. */
void family_learn(const struct digest *key, enum obstacle obstacle, struct span macro,
                  struct span prefix, int line);
/* The last line before any such obstacle: -1 at least, and NO_DEADLINE if there is none. */
int family_deadline(const struct digest *key, enum obstacle obstacle, struct span macro,
                    struct span source);

enum { NO_DEADLINE = INT_MAX - 1 };

/* Counts a staged compile that has given an answer, or that was wasted. */
void family_count(const struct digest *key, bool answered);
/* Whether so many more have been wasted that its requests are better compiled plainly. */
bool family_is_hopeless(const struct digest *key);

void families_close(void);

#endif
