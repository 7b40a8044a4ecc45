/* A path state records what is at a path at some time: nothing, a directory, or a file with a
 * digest. Workers record path states while a compiler runs. The daemon later reads the states
 * again, to learn whether the result is still valid. Safe on any thread. */
#ifndef SERVER_MANIFEST_PATH_STATE_H
#define SERVER_MANIFEST_PATH_STATE_H

#include <sys/stat.h>

#include "common/buffer.h"
#include "common/clock.h"
#include "server/base/digest.h"
#include "server/manifest/path_walk.h"

/* How old a file must be before any further write is sure to change its times. The coarsest
 * timestamps in use are two seconds apart. */
#define SETTLING_TIME (2 * SECOND + 100 * MILLISECOND)

/* Stored in manifests: never renumber. */
enum path_kind {
    PATH_ABSENT = 0,
    PATH_DIRECTORY = 1,
    PATH_FILE = 2,
    PATH_OTHER = 3, /* a pipe or a device, or a path that could not be looked at */
};

/* The parts of a stat() result that change when a file is written or replaced. */
struct stamp {
    uint64_t device;
    uint64_t inode;
    uint64_t size;
    int64_t mtime;
    int64_t ctime;
};

struct path_state {
    enum path_kind kind;
    bool hashed;        /* `digest` is that of a file's bytes, or of the names in a directory */
    bool settled;       /* old enough when hashed that any later write must change the stamp */
    bool executable;    /* a regular file with any execute bit set */
    bool has_writer;    /* the file was open for writing when hashed, perhaps as a mapping */
    uint64_t real_path; /* see real_path.h. Only path_state_for_caller() sets this */
    uint64_t mount;     /* if settled: the mount on which the stamp is trusted; see mounts.h */
    struct stamp stamp;
    struct digest digest;
};

bool stamp_equal(const struct stamp *a, const struct stamp *b);
bool stamp_same_file(const struct stamp *a, const struct stamp *b);

/* Whether a call on `path` that failed with the errno `cause` proves that nothing is there. */
bool means_absent(const char *path, int cause);

/* Returns a state without a digest. */
struct path_state path_state_of_stat(const struct stat *status);
/* Returns the hashed state of the file or directory `fd`, without moving the descriptor's offset.
 * Appends a file's bytes to `copy`, unless `copy` is NULL. */
struct path_state path_state_of_fd(int fd, struct buffer *copy);
/* Returns the state of `path`, hashed if `hash` is set. The path is opened, so the state is as
 * fresh as what a compiler would see. `known` is NULL or an earlier state of the path, whose digest
 * is reused if the stamp proves that the file has not changed. */
struct path_state path_state_of_path(const char *path, bool hash, const struct path_state *known);
/* Like path_state_of_path(), for the daemon's check of an absolute path on behalf of a caller. Also
 * sets `real_path`. A path through /proc/self would name a different file in the caller's process,
 * so such a path gets the kind PATH_OTHER. `walker` finds such paths, and is NULL if the path is
 * known to avoid /proc. */
struct path_state path_state_for_caller(const char *path, bool hash, const struct path_state *known,
                                        struct path_walker *walker);

#endif
