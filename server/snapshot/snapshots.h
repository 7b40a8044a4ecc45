/* The live snapshots, and their memory budget.
 *
 * A snapshot is a worker process that was forked while its compiler stood at a cut in a source. The
 * snapshot forks a child for each later request that starts with the same text. The process ends
 * when the daemon closes its control socket. For nvcc, the worker process stands for the paused
 * steps of a compile, which end with that process.
 *
 * To keep within the budget, which a node's daemons share (node_budget.h), the least recently used
 * snapshots are dropped first. Snapshots that are not being used go earlier (retention.h).
 */
#ifndef SERVER_SNAPSHOT_SNAPSHOTS_H
#define SERVER_SNAPSHOT_SNAPSHOTS_H

#include "server/base/digest.h"
#include "server/base/stream.h"
#include "server/base/waitlist.h"
#include "server/cache/condemned.h"
#include "server/snapshot/ledger.h"
#include "server/snapshot/prefix/late.h"
#include "server/snapshot/retention.h"

/* How far a compile has got: all that the compiler has been given by the time it reaches a cut. */
struct compile_point {
    struct digest family;
    uint64_t parent;    /* the warm parent's serial number */
    struct span prefix; /* the source up to the cut, as source_without() gives it */
    int line;
    bool after_include;
    struct span name;       /* the program's name; no span while that is withheld */
    struct defines defined; /* the macros before the cut that are no longer withheld */
    unsigned features;      /* that the compile has used; see enum trust */
    struct span cwd;
    bool is_local; /* the point serves no other working directory */
};

/* The results that one tree of snapshots has given: that of the compile that left the first
 * snapshot, and that of each compile that resumed from any. If one result is wrong, all may be. */
struct lineage {
    struct refcount refcount;
    ARRAY(struct sealed_id) results;
};

struct snapshot {
    struct refcount refcount; /* the list of snapshots holds one reference */
    struct compile_point point;
    bool is_test;
    struct lineage *lineage; /* released with the snapshot; NULL for a self-test's snapshot */
    struct stream *control;  /* NULL once the snapshot has been dropped */
    moment checked; /* the files that the snapshot has read were unchanged at this moment */
    /* How many snapshots have been left from this snapshot since such a child, or one of its
     * descendants, was last used. The index is the child's `after_include`. */
    unsigned unused_children[2];

    /* snapshots.c's. */
    TAILQ_ENTRY(snapshot) link;
    /* The nearest ancestor, which shares pages with this snapshot; or NULL. */
    struct snapshot *from;
    msgpack_zone *arena; /* holds the text of `point` */
    uint64_t size;       /* bytes that are not counted for an ancestor */
    uint64_t spare_size; /* the part of `size` that is the spare's (protocol/spare.h), or 0 */
    uint64_t uses;
    uint64_t inherited_uses; /* of descendants that were let go early */
    int pid;
    struct use_time used;       /* this snapshot or a descendant */
    struct use_time spare_used; /* this very snapshot */
    bool was_missed;            /* an earlier snapshot at this point was let go early */
};

struct snapshot_settings {
    uint64_t size; /* WARMJIT_SNAPSHOT_SIZE */
    /* Whether the node and the cgroup can spare this many more bytes. */
    bool (*has_room)(uint64_t size);
    const char *cache_directory; /* the daemons of one cache directory on a node share `size` */
};

void snapshots_open(const struct snapshot_settings *chosen);
bool snapshots_are_enabled(void);

/* Returns a reference for the caller to release(). */
struct lineage *lineage_new(void);

/* Whether the request whose end point is `request` can go on from `point`. */
bool point_serves(const struct compile_point *point, const struct compile_point *request);

/* Returns the snapshot that follows `snapshot`; the first for NULL; NULL after the last. */
struct snapshot *snapshots_next(const struct snapshot *snapshot);
/* Adds a snapshot of `size` bytes at `point`, dropping others to make room, and sets `socket` to
 * the worker's end of its control socket. `from` is its nearest ancestor, or NULL. Returns the
 * snapshot, borrowed; or NULL if an equal snapshot exists or there is no room. */
struct snapshot *snapshot_add(const struct compile_point *point, struct snapshot *from,
                              uint64_t size, bool is_test, int *socket);
/* Notes that a compile resumes from the snapshot. */
void snapshot_use(struct snapshot *snapshot);
/* Notes that a compile that left or used the snapshot has ended. Unless `size` is 0, the
 * snapshot is about to fork a spare of that many bytes. */
void snapshot_note_compile_end(struct snapshot *snapshot, uint64_t size);
/* snapshot_drop() lets the snapshot's running jobs finish, and snapshot_kill() does not. Both
 * accept a snapshot that has been dropped. */
void snapshot_drop(struct snapshot *snapshot);
void snapshot_kill(struct snapshot *snapshot);

/* Drops the snapshots of the warm parent with this serial number. */
void snapshots_forget(uint64_t parent);
void snapshots_forget_all(void);
/* Drops the snapshots last used before a time of clock_now(), one more if memory is short, and
 * those that are not being used or must give way to another daemon's. Call this regularly. */
void snapshots_trim(int64_t used_before);
uint64_t snapshots_size(void);
uint64_t snapshots_budget(void);
/* The bytes that a new snapshot of steps may take: the budget, or less if memory is short. The
 * compile that leaves the snapshot needs as much again. */
uint64_t snapshots_room(void);
/* Writes an array for `warmjit status`, with a map for each snapshot. */
void snapshots_put(struct writer *writer);

#endif
