/* Building paths and taking paths apart. These functions work on the text alone: none resolves a
 * link or looks at a file. A function that fails leaves the cause in errno. A returned span points
 * into the argument. */
#ifndef PATHS_H
#define PATHS_H

#include <limits.h>

#include "common/span.h"

/* Formats a path like snprintf(), but fails with ENAMETOOLONG instead of truncating. */
bool path_format(char out[PATH_MAX], const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Copies `path` to `out` as a C string. Fails like path_format(). */
bool path_copy(char out[PATH_MAX], struct span path);
/* Copies `path` to `out`, with the working directory in front if the path is relative. */
bool path_absolute(char out[PATH_MAX], const char *path);
/* Makes a hidden name in the directory of `path` that no other thread, process or node is using. */
bool path_temporary(char out[PATH_MAX], const char *path);

/* Returns the path up to and including the last slash: "a/b/" for "a/b/c.cu", and "" for "c.cu". */
struct span path_directory(struct span path);
/* Returns the path before the last slash: "a/b" for "a/b/c.cu". */
struct span path_parent(struct span path);
/* Returns the path after the last slash: "c.cu" for "a/b/c.cu". */
struct span path_base(struct span path);
/* Returns the base name from the last dot on: ".cu" for "a/b/c.cu", and "" if there is no dot. */
struct span path_extension(struct span path);
/* Returns the path before the extension: "a/b/c" for "a/b/c.cu". */
static inline struct span path_without_extension(struct span path)
{
    path.size -= path_extension(path).size;
    return path;
}
/* Returns whether `path` is `directory` or lies below `directory`. */
bool path_is_under(struct span path, struct span directory);

#endif
