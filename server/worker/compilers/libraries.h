/* The list of files that make up the compiler that this worker has loaded.
 *
 * A back end "notes" each file as it loads the compiler. The digests of the noted files are the
 * compiler's identity, which is part of every key. The list also holds the paths where a new
 * file would be loaded in place of a noted library, so that the daemon notices such a file. */
#ifndef SERVER_WORKER_COMPILERS_LIBRARIES_H
#define SERVER_WORKER_COMPILERS_LIBRARIES_H

#include "common/buffer.h"
#include "common/error.h"
#include "common/loaded.h"

/* Adds `path` to the list, with whatever is at the path now, which may be nothing. */
void libraries_note(const char *path);
/* Adds the absolute path of a library that is already loaded. */
void libraries_note_loaded(const struct loaded *library);
/* Goes through the `count` `roots` and all that the roots depend on, and adds each library whose
 * base name contains any of `words`. `words` ends with NULL. */
void libraries_note_needed(const struct loaded *roots, size_t count, const char *const *words);
/* Adds each path at which the dynamic loader has looked in vain for a noted library. Skips the
 * first library and the `companions`, which were opened by path and not searched for. */
void libraries_note_searches(struct spans companions);
/* Returns false with `error` if any noted path no longer names the same, unchanged file. */
bool libraries_unchanged(struct error *error);
/* Hashes the noted files, and appends the list to `out` as a stamped manifest. `earlier` is such
 * a manifest from another worker, or empty; a file that is unchanged since then is not hashed
 * again. */
void libraries_describe(struct span earlier, struct buffer *out);

#endif
