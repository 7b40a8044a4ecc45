/* Operations on whole files and directories. A function that fails leaves the cause in errno. */
#ifndef FILES_H
#define FILES_H

#include "common/buffer.h"
#include "common/paths.h"

/* The four read functions append a file's contents to `out`. The two with a `limit` fail with EFBIG
 * if `out` would grow beyond that many bytes, and read nothing if the file's size already shows so.
 */
bool file_read_fd_within(int fd, size_t limit, struct buffer *out);
bool file_read_within(const char *path, size_t limit, struct buffer *out);
bool file_read_fd(int fd, struct buffer *out);
bool file_read(const char *path, struct buffer *out);

/* Writes all of `bytes`, going on after a short or interrupted write. */
bool file_write_fd(int fd, struct span bytes);
/* Closes `fd` after an operation whose outcome was `ok`. Returns true if both the operation and the
 * close succeeded, and otherwise keeps the errno of the first failure. The close matters because
 * NFS may report a full quota only then. */
bool file_close_after(int fd, bool ok);
/* Writes a new file, and fails if anything is at `path` already. */
bool file_create(const char *path, struct span bytes);
/* Replaces the contents of `path` atomically: a reader sees the old file or the new file, never a
 * part. If `path` is not a regular file, as with a symbolic link or /dev/stdout, writes in place
 * instead. */
bool file_replace(const char *path, struct span bytes);

/* Creates a directory and any missing parents, like mkdir -p, with mode 0700. */
bool directory_create(const char *path);
/* Removes a directory and all the contents, like rm -rf. Ignores failures. */
void directory_remove(const char *path);
/* Removes all the contents of a directory, and keeps the directory. Ignores failures. */
void directory_empty(const char *path);

/* Returns whether `path` still names the open file `fd`. If the check fails for any reason other
 * than a missing file, returns true, so that a passing fault of a network file system
 * does not count as a removal. */
bool file_is_at(int fd, const char *path);
/* Returns whether both paths lead to the same file or directory. */
bool paths_are_one_file(const char *a, const char *b);

/* Returns whether a file system of this statfs() type is local, which means that every change to
 * the files passes through this kernel. */
bool filesystem_is_local(long type);

#endif
