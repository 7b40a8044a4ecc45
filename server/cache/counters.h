/* The counters of `warmjit stats`. The totals are kept in the database, where each daemon of the
 * cache directory adds its own counts. */
#ifndef SERVER_CACHE_COUNTERS_H
#define SERVER_CACHE_COUNTERS_H

#include "protocol/wire.h"

/* X(constant, name). docs/reference/cli.md says what each counts. The names are stored, and must
 * never change. */
#define COUNTERS(X)                               \
    X(COUNTER_REQUESTS, "requests")               \
    X(COUNTER_HITS, "hits")                       \
    X(COUNTER_MISSES, "misses")                   \
    X(COUNTER_JOINED, "joined")                   \
    X(COUNTER_BYPASSES, "bypasses")               \
    X(COUNTER_ERRORS, "errors")                   \
    X(COUNTER_COMPILES, "compiles")               \
    X(COUNTER_FAILED_COMPILES, "failed_compiles") \
    X(COUNTER_LOST_JOBS, "lost_jobs")             \
    X(COUNTER_SNAPSHOT_BUILDS, "snapshot_builds") \
    X(COUNTER_SNAPSHOT_USES, "snapshot_uses")     \
    X(COUNTER_SNAPSHOT_REDONE, "snapshot_redone") \
    X(COUNTER_SNAPSHOT_CHECKS, "snapshot_checks") \
    X(COUNTER_SNAPSHOT_FAULTS, "snapshot_faults") \
    X(COUNTER_EVICTIONS, "evictions")             \
    X(COUNTER_BUNDLE_ENTRIES, "bundle_entries")   \
    X(COUNTER_REMOTE_ENTRIES, "remote_entries")   \
    X(COUNTER_REMOTE_STORES, "remote_stores")     \
    X(COUNTER_REMOTE_WAITS, "remote_waits")       \
    X(COUNTER_REMOTE_ERRORS, "remote_errors")     \
    X(COUNTER_UNTRUSTED, "untrusted_entries")     \
    X(COUNTER_NODE_WAITS, "node_waits")           \
    X(COUNTER_PATH_CHECKS, "path_checks")         \
    X(COUNTER_COMPILE_NS, "compile_ns")           \
    X(COUNTER_SAVED_NS, "saved_ns")               \
    X(COUNTER_FRAMEWORK_HITS, "framework_hits")   \
    X(COUNTER_AHEAD_COMPILES, "ahead_compiles")   \
    X(COUNTER_AHEAD_USED, "ahead_used")           \
    X(COUNTER_SNAPSHOT_GAINS, "snapshot_gains")   \
    X(COUNTER_SNAPSHOT_SPARED_NS, "snapshot_spared_ns")

enum counter {
#define X(constant, name) constant,
    COUNTERS(X)
#undef X
        COUNTER_COUNT
};

/* Reads the stored values, before the loop runs. */
void counters_open(void);
/* These three are for the loop's thread. counters_save() sends the database what has been added
 * since the last call. */
void counter_add(enum counter counter, uint64_t amount);
void counter_increment(enum counter counter);
void counters_save(void);
/* Writes each counter's name and total into a map. If `zero`, then resets the totals. Belongs in a
 * database task. */
void counters_put(struct writer *writer, bool zero);

#endif
