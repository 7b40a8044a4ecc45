/* A manifest lists the paths that a compiler tried, each with what the compiler found there. Each
 * such path is a dependency. A cached result is valid for as long as every dependency is unchanged.
 * manifest.c compares a manifest with the present state, and manifest_format.c handles the
 * encoding, in MessagePack:
 *
 *     manifest   = [timed, directory or nil, [dependency...], revision]
 *                  + [portable, pin or nil]                  with base directories, or details
 *                  + [[details...]]                          if the job has run a program
 *                  + [[spelling or nil...]]                  if pinned to any spelling
 *     dependency = [path, kind, digest or nil, same_as]
 *                  + [size, mtime]                           in a timed or stamped manifest
 *                  + [device, inode, ctime, settled, mount]  in a stamped manifest
 *     pin        = [set, digest, reason]
 *     details    = [twin, real_path, executable]             for each dependency
 *
 * Results are stored with unstamped manifests, which say nothing about this machine. A stamped
 * manifest adds each file's stat() data, which lets a later check skip the hashing. */
#ifndef SERVER_MANIFEST_MANIFEST_H
#define SERVER_MANIFEST_MANIFEST_H

#include "common/error.h"
#include "server/manifest/path_state.h"
#include "server/manifest/spellings.h"

/* The revision goes up with each fix of a fault that may have spoiled stored entries, so that the
 * cache can tell which entries are from before the fix. Release 0.1 wrote no revision, which counts
 * as 0, and ignores the field. */
enum { MANIFEST_REVISION = 2 };

/* Facts about a path that matter to a program, such as nvcc or cpp, but not to a library. */
struct dependency_details {
    /* The index of the first dependency with the same contents and the same mtime, in seconds.
     * Under #pragma once, GCC treats two such files as the same file. */
    uint32_t twin;
    uint64_t real_path; /* see real_path.h; REAL_PATH_UNKNOWN if no step asked for the real path */
    bool executable;    /* a search of PATH depends on this; false for a header */
};

struct dependency {
    const char *path; /* absolute, or relative to the requester's working directory */
    struct path_state state;
    uint32_t same_as; /* the index of the first dependency with the same inode, for #pragma once */
    struct dependency_details details; /* if the manifest has details */
    /* These five are set only in a worker's trace, and are not encoded. */
    bool opened;       /* the compiler tried to open the path, and did not just call stat() */
    bool read;         /* the compiler, as opposed to a source tool, has read the file */
    bool is_code;      /* the file is a program or a library that was run */
    bool is_staged;    /* a staged compile has looked at the path */
    bool is_inherited; /* only an earlier job has, whose snapshot this job resumes */
};

/* Restricts a manifest to requests whose base directories are where they were for the compile; see
 * base_dirs.h. */
struct pin {
    uint64_t set; /* a bit for each pinned base directory; 0 for no pin */
    struct digest digest;
    const char *reason;
};

struct manifest {
    struct dependency *dependencies;
    size_t count;
    bool timed;            /* the compiler's output records the sizes and mtimes of files */
    const char *directory; /* if set, the only working directory in which the manifest is valid */
    bool portable;         /* paths below base directories are in their portable form */
    bool has_details;
    struct pin pin;
    /* Each that is not NULL is the only such spelling for which the manifest is valid. */
    const char *spellings[SPELLING_COUNT];
    /* Only manifest_decode() sets the last two fields. */
    unsigned revision;
    size_t footprint; /* bytes of memory */
};

/* Sets `same_as` and `details.twin` of each dependency, from the dependencies' stamps. */
void manifest_link(struct manifest *manifest);
/* Appends the encoding of `manifest` to `out`. */
void manifest_encode(const struct manifest *manifest, bool stamped, struct buffer *out);
/* Decodes `bytes` into a single allocation, which the caller frees. Returns NULL if the bytes are
 * not a manifest. */
struct manifest *manifest_decode(struct span bytes);

/* Compares `dependency` with the state of its path `now`. Returns NULL if nothing has changed, or
 * else a phrase to put after the path, such as "was removed". `timed` is the manifest's. */
const char *dependency_mismatch(const struct dependency *dependency, const struct path_state *now,
                                bool timed);
/* Looks for a change that dependency_mismatch() cannot see: in which paths count as the same file,
 * or in the details. `now` has the present state of every dependency. Returns NULL if nothing has
 * changed. Otherwise sets `*changed`, and returns a phrase to put after that dependency's path. */
const char *manifest_find_change(const struct manifest *manifest,
                                 const struct path_state *const *now,
                                 const struct dependency **changed);

#endif
