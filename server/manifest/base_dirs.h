/* Moved trees. A request's base directories may be elsewhere in another job, so a path below the
 * Nth has a portable form, BASE_DIR_ROOT "N/the/rest", counting from 1. No such directory exists.
 *
 * The key is that of the portable request. The compiler sees the real one, and then the worker
 * makes the manifest and the log portable too, if it can show that the result is the same anywhere
 * (server/worker/portable.h). If not, the manifest is pinned to the base directories as they are.
 * Safe on any thread. */
#ifndef SERVER_MANIFEST_BASE_DIRS_H
#define SERVER_MANIFEST_BASE_DIRS_H

#include "server/base/digest.h"
#include "server/manifest/request_paths.h"

#define BASE_DIR_ROOT "/warmjit-base/"
#define MOVED_TREE_HINT "; if that tree has moved, name it in WARMJIT_BASE_DIRS"

/* A bit for each base directory. */
typedef uint64_t base_dir_set;

/* Whether its result could be the same in another place. Debug information, for one, could not. */
bool request_can_move(const struct request *request);
/* Returns those that it names, whose paths it has made portable; or 0, and leaves it as it was. */
base_dir_set request_make_portable(struct request *request, msgpack_zone *arena);

/* The place in the list of the innermost that holds `path`; or `bases.count`. */
size_t base_dir_of(struct spans bases, struct span path);
void base_dir_append_portable(struct spans bases, size_t base, struct span path,
                              struct buffer *out);
/* Appends `text` with each portable path made real. Fails if one has no base directory here. */
bool base_dirs_restore(struct spans bases, struct span text, struct buffer *out);
/* Likewise for a depfile, which has a backslash before each space in a path. */
bool base_dirs_restore_depfile(struct spans bases, struct span text, struct buffer *out);
struct digest base_dirs_digest(struct spans bases, base_dir_set set);

#endif
