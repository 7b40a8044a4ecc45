/* What a compiler found at each path that it tried. A result holds as long as its manifest does.
 *
 *     manifest   = [timed, directory or nil, [dependency...], revision]
 *                  + [portable, pin or nil]                  with base directories, or details
 *                  + [[details...]]                          in a program's; one for each
 * dependency pin        = [set, digest, reason] details    = [twin, real_path, executable]
 *     dependency = [path, kind, digest or nil, same_as]
 *                  + [size, mtime]                           in a timed manifest, or a stamped one
 *                  + [device, inode, ctime, settled, mount]  in a stamped one
 *
 * Results are stored with unstamped manifests, which say nothing of this machine. Stamped ones
 * spare a later check the hashing. */
#ifndef SERVER_MANIFEST_MANIFEST_H
#define SERVER_MANIFEST_MANIFEST_H

#include "common/error.h"
#include "server/manifest/path_state.h"

/* It rises when a fault is fixed that may have spoiled stored entries; cache/suspects.h finds them.
 * Release 0.1 wrote none, which counts as 0, and ignores it. */
enum { MANIFEST_REVISION = 2 };

/* What a compiler that is a program can learn about a path, and a library does not ask. */
struct dependency_details {
    /* The first dependency with the same contents and the same mtime, in seconds. Under
     * #pragma once, GCC takes two such files for one. */
    uint32_t twin;
    uint64_t real_path; /* see real_path.h; REAL_PATH_UNKNOWN if no step asked for the real path */
    bool executable;    /* a search of PATH depends on this. It is false for a header */
};

struct dependency {
    const char *path; /* a relative one is relative to the requester's working directory */
    struct path_state state;
    uint32_t same_as; /* the first that names the same file, as #pragma once would see it */
    struct dependency_details details; /* if the manifest has details */
    bool opened;    /* in a worker's trace only: the compiler tried to read it, not just stat it */
    bool read;      /* likewise: it has read the file itself, and not a source tool */
    bool is_code;   /* likewise: it is a program or a library that was run */
    bool is_staged; /* likewise: a staged compile has looked at it */
};

/* Ties a manifest to base directories as they were; see base_dirs.h. */
struct pin {
    uint64_t set; /* a bit for each; 0 for no pin */
    struct digest digest;
    const char *reason;
};

struct manifest {
    struct dependency *dependencies;
    size_t count;
    bool timed;            /* the sizes and mtimes of files are in the output */
    const char *directory; /* if set, the only working directory for which it holds */
    bool portable;         /* its paths below base directories are in their portable form */
    bool has_details;
    struct pin pin;
    /* Only manifest_decode() sets these. */
    unsigned revision;
    size_t footprint; /* bytes of memory */
};

/* Sets each `same_as`, and each `details.twin`, from the stamps. */
void manifest_link(struct manifest *manifest);
void manifest_encode(const struct manifest *manifest, bool stamped, struct buffer *out);
/* Returns one allocation for the caller to free, or NULL if the bytes are no manifest. */
struct manifest *manifest_decode(struct span bytes);

/* How its path has changed, in words that follow the name; or NULL if it has not. */
const char *dependency_mismatch(const struct dependency *dependency, const struct path_state *now,
                                bool timed);
/* Given the present state of every dependency, looks for a change that dependency_mismatch() cannot
 * see: in which paths count as one file, or in the details. Returns how `*changed` has changed, in
 * words that follow its name; or NULL if nothing has. */
const char *manifest_find_change(const struct manifest *manifest,
                                 const struct path_state *const *now,
                                 const struct dependency **changed);

#endif
