/* What is at one path, at one time. Workers take these while a compiler runs, and the daemon takes
 * them again to learn whether the result still holds. Safe on any thread. */
#ifndef SERVER_MANIFEST_PATH_STATE_H
#define SERVER_MANIFEST_PATH_STATE_H

#include <sys/stat.h>

#include "common/buffer.h"
#include "common/clock.h"
#include "server/base/digest.h"

/* The coarsest timestamps in use are two seconds apart. */
#define SETTLING_TIME (2 * SECOND + 100 * MILLISECOND)

/* Stored in manifests: never renumber. */
enum path_kind {
    PATH_ABSENT = 0,
    PATH_DIRECTORY = 1,
    PATH_FILE = 2,
    PATH_OTHER = 3, /* a pipe or a device, or a path that could not be looked at */
};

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
    bool executable;    /* it is a file, and someone may run it */
    bool has_writer;    /* it was open for writing when it was hashed, perhaps as a mapping */
    uint64_t real_path; /* see real_path.h. Only path_state_for_caller() sets this */
    uint64_t mount;     /* if settled: the only one on which the stamp says so; see mounts.h */
    struct stamp stamp;
    struct digest digest;
};

bool stamp_equal(const struct stamp *a, const struct stamp *b);
bool stamp_same_file(const struct stamp *a, const struct stamp *b);

/* Whether a call on `path` that failed with this errno shows that nothing is there. */
bool means_absent(const char *path, int cause);

struct path_state path_state_of_stat(const struct stat *status);
/* Hashes what `fd` names, without moving its offset. Appends a file's bytes to `copy`, if given. */
struct path_state path_state_of_fd(int fd, struct buffer *copy);
/* Looks as strongly as a compiler's open() would. `known`, if given, is an earlier path state whose
 * digest is taken over where the stamp proves that the file has not changed. */
struct path_state path_state_of_path(const char *path, bool hash, const struct path_state *known);
/* Like path_state_of_path(), for the daemon's check of an absolute path on behalf of a caller. A
 * path through /proc/self would mean another file to that caller, so its kind is PATH_OTHER. */
struct path_state path_state_for_caller(const char *path, bool hash,
                                        const struct path_state *known);

#endif
