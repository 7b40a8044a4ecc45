/* Whole-file and path helpers. Those that fail leave the cause in errno. */
#ifndef COMMON_FILES_H
#define COMMON_FILES_H

#include <limits.h>

#include "common/buffer.h"

/* These append to `out`. The first two fail, with EFBIG, for more than `limit` bytes: at once if
 * the file's size shows that. */
bool file_read_fd_within(int fd, size_t limit, struct buffer *out);
bool file_read_within(const char *path, size_t limit, struct buffer *out);
bool file_read_fd(int fd, struct buffer *out);
bool file_read(const char *path, struct buffer *out);

bool file_write_fd(int fd, struct span bytes);
/* Closes `fd` and returns whether all went well, keeping the first errno. NFS may report a full
 * quota only now. */
bool file_close_after(int fd, bool ok);
/* A hidden name beside `path` that no other thread, process or node is using. */
bool path_temporary(char out[PATH_MAX], const char *path);
/* A reader sees the old file or the new one, never a part. Writes through links, and in place to
 * whatever is not a regular file, such as /dev/stdout. */
bool file_replace(const char *path, struct span bytes);

/* Like mkdir -p, with mode 0700. */
bool directory_create(const char *path);
/* Like rm -rf. The second leaves the directory itself. */
void directory_remove(const char *path);
void directory_empty(const char *path);

/* Whether `path` still names the open file. A failure to look counts as no change. */
bool file_is_at(int fd, const char *path);

/* Whether both paths lead to one file or directory. */
bool paths_are_one_file(const char *a, const char *b);

/* Fails, with ENAMETOOLONG, where snprintf() would truncate. */
bool path_format(char out[PATH_MAX], const char *format, ...) __attribute__((format(printf, 2, 3)));
bool path_copy(char out[PATH_MAX], struct span path);
/* Puts the working directory before a relative path. Resolves nothing. */
bool path_absolute(char out[PATH_MAX], const char *path);
/* What comes before and after the last slash. The directory keeps that slash, and may be empty. */
struct span path_directory(struct span path);
struct span path_base(struct span path);
/* The directory without that slash. */
struct span path_parent(struct span path);
/* From the last dot of the base name on; empty if there is no dot. */
struct span path_extension(struct span path);
/* Whether `path` is `directory` or lies below it, going by spelling alone. */
bool path_is_under(struct span path, struct span directory);

/* Whether every change to a file system of this statfs() type passes through this kernel. */
bool filesystem_is_local(long type);

#endif
