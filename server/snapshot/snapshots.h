/* The snapshots that are alive, and the memory that they may take. Each is a process, which ends
 * when its control socket is closed. The least recently used go first. */
#ifndef SERVER_SNAPSHOT_SNAPSHOTS_H
#define SERVER_SNAPSHOT_SNAPSHOTS_H

#include "server/base/digest.h"
#include "server/base/stream.h"
#include "server/base/waitlist.h"
#include "server/snapshot/prefix/late.h"

enum { SNAPSHOT_LIMIT = 64 };

/* What a compiler has been given at a cut. */
struct progress_point {
    struct digest family;
    uint64_t parent; /* its serial number */
    struct span prefix;
    int line;
    bool after_include;
    struct span name; /* no span while that is still to come */
    struct defines bound;
    unsigned tricks; /* that it has been trusted with */
    struct span cwd;
    bool is_local; /* it serves no other working directory */
};

/* What a tree of snapshots has given: the results of the compile that left the first of them, and
 * of each compile that resumed from any. If one of these is wrong, the others may be too. */
struct lineage {
    struct refcount refcount;
    struct buffer results; /* an array of struct sealed_id */
};

struct snapshot {
    struct refcount refcount; /* the table holds one reference */
    struct progress_point point;
    bool is_test;
    struct lineage *lineage; /* released with the snapshot; NULL for a test's */
    struct stream *control;  /* NULL once it has been dropped */
    moment checked;          /* its files were as it needs them then */
    /* How many have been left from it since one of those was last used, by `after_include`. */
    unsigned fruitless[2];

    /* snapshots.c's. */
    TAILQ_ENTRY(snapshot) link;
    struct snapshot *from; /* the nearest that it shares pages with, or NULL */
    msgpack_zone *arena;   /* holds the text of `point` */
    uint64_t size;
    int64_t used; /* by clock_now() */
    uint64_t uses;
    int pid;
};

struct snapshot_settings {
    uint64_t size;
    /* Whether the node and the cgroup can spare this many more bytes. */
    bool (*has_room)(uint64_t size);
};

void snapshots_open(const struct snapshot_settings *chosen);
bool snapshots_are_enabled(void);

/* Returns a reference for the caller to release(). */
struct lineage *lineage_new(void);

/* Whether a compile of a request with these parts can go on from that point. */
bool point_serves(const struct progress_point *point, const struct progress_point *request);

/* Steps to each in turn, from NULL. */
struct snapshot *snapshots_next(const struct snapshot *snapshot);
/* Makes room for a new one, and sets `socket` to the other end of its control socket. Returns NULL
 * if there is one like it already, or no room. */
struct snapshot *snapshot_add(const struct progress_point *point, struct snapshot *from,
                              uint64_t size, bool is_test, int *socket);
void snapshot_use(struct snapshot *snapshot);
/* Counts its spare child's memory. */
void snapshot_grow(struct snapshot *snapshot, uint64_t size);
/* Its running jobs go on, unless it is killed. Both accept one that has been dropped. */
void snapshot_drop(struct snapshot *snapshot);
void snapshot_kill(struct snapshot *snapshot);

/* Drops those of one parent; with 0, all. */
void snapshots_forget(uint64_t parent);
/* Drops those last used before a time of clock_now(), and more if memory is short. */
void snapshots_trim(int64_t used_before);
uint64_t snapshots_size(void);
/* Writes an array with a map for each. */
void snapshots_put(struct writer *writer);

#endif
