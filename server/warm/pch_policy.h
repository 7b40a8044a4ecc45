/* Which precompiled headers to build, use and drop. This is policy alone: the worker builds them,
 * and checks each against the files on disk before every use.
 *
 * Sources that share a prefix (see prefix.h) are a family. Once two of a family have been compiled
 * and parsing proved a real share of their time, it gets a PCH, which the third then waits for. A
 * PCH works only in children of the parent that made it, and goes when that parent does. */
#ifndef SERVER_WARM_PCH_POLICY_H
#define SERVER_WARM_PCH_POLICY_H

#include "protocol/worker.h"
#include "server/base/waitlist.h"
#include "server/warm/prefix.h"

/* The prefixes of one request that a PCH could stand for. */
struct pch_candidates {
    struct prefix prefixes[PREFIX_LIMIT];
    size_t count;
    size_t awaited_from; /* shorter prefixes save too little to wait for */
    struct span cwd;
};

struct pch_plan {
    uint64_t use; /* the best PCH that is ready, or 0 */
    bool wait;    /* a much better one is being built */
    bool build;   /* the prefix at `level` has earned one */
    size_t level;
};

/* What a job said, for the policy to learn from. */
struct pch_report {
    moment began;
    enum warm_fate fate;
    int64_t time;
    int64_t parse_time;
    uint64_t size; /* of one that was built */
};

void pch_open(uint64_t space);
void pch_close(void);

struct pch_plan pch_plan(const struct pch_candidates *candidates, uint64_t parent);
/* Counts a compile that is starting. */
void pch_notice(const struct pch_candidates *candidates);
/* Returns the id of a PCH that is now being built, in a file under `directory`. */
uint64_t pch_begin(const struct pch_candidates *candidates, size_t level, uint64_t parent,
                   const char *directory);
/* NULL if it has been dropped. */
const char *pch_path(uint64_t id);
/* When the last job began that found its headers unchanged. */
moment pch_checked(uint64_t id);
/* Takes the outcome of a build, or of a compile that was given `id`, which may be 0. */
void pch_learn_build(uint64_t id, const struct pch_report *report);
void pch_learn_compile(const struct pch_candidates *candidates, uint64_t id,
                       const struct pch_report *report);

/* Drops the PCHs of one parent; with 0, all that are ready. */
void pch_forget(uint64_t parent);
uint64_t pch_bytes(void);

#endif
