/* Colon-separated lists of paths, as in WARMJIT_BUNDLES and WARMJIT_BASE_DIRS.
 *
 * A path may contain a colon, as when a job's directory is named after the time of day. So "\:"
 * stands for a literal colon, and each pair of backslashes before a colon stands for a single
 * backslash. An unescaped colon in an absolute path is literal too, if the text after the colon is
 * not an absolute path and the joined path exists. */
#ifndef COMMON_PATH_LIST_H
#define COMMON_PATH_LIST_H

#include <limits.h>

#include "common/buffer.h"

/* Copies the first path of `rest`, which may be empty, to `path`, and advances `rest`. Fails with
 * ENAMETOOLONG in errno if the path is too long. */
bool path_list_next(struct span *rest, char path[PATH_MAX]);
/* Appends `path` to `list`, with colons escaped. Writes a separator before the path unless `first`
 * is set. */
void path_list_add(struct buffer *list, bool first, const char *path);

#endif
