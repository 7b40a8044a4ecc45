/* Lists of paths with colons between, as settings have them.
 *
 * A job's directory may have a colon in it, as a time of day does. "\:" stands for one, and each
 * pair of backslashes before a colon for one backslash. A plain colon in an absolute path is taken
 * as text too, if what follows it is not absolute and the whole exists. */
#ifndef COMMON_PATH_LIST_H
#define COMMON_PATH_LIST_H

#include <limits.h>

#include "common/buffer.h"

/* Takes the first path, which may be empty, off `rest`. Fails, with errno, if it is too long. */
bool path_list_next(struct span *rest, char path[PATH_MAX]);
void path_list_add(struct buffer *list, bool first, const char *path);

#endif
