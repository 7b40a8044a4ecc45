#include "server/share/file/directory.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "common/files.h"

enum { ATTEMPTS = 4, PAUSE_MILLISECONDS = 5 };

/* Whether to repeat a call that has just failed with errno. Another node may have just removed a
 * directory, or may have created a directory and not yet set its mode. */
static bool should_retry(unsigned attempt)
{
    int cause = errno;
    if (attempt == ATTEMPTS || (cause != ENOENT && cause != ESTALE && cause != EACCES))
        return false;
    if (cause == EACCES)
        poll(NULL, 0, PAUSE_MILLISECONDS);
    return true;
}

void file_store_name(const struct file_store *files, const struct digest *key,
                     char directory[PATH_MAX])
{
    struct digest_text hex = digest_hex(key);
    path_format(directory, "%s/" SHARED_FORMAT "/%.2s/%s", files->root, hex.text, hex.text);
}

bool file_store_is_too_open(const struct file_store *files, const char *path,
                            const struct stat *status)
{
    return files->acl_bars_group && permissions_let_group_write(path, status);
}

/* Fails if any directory below the root, down to the key's `directory`, is too open. */
static bool check_directories(const struct file_store *files, const char *directory,
                              struct error *error)
{
    char path[PATH_MAX];
    struct stat status;
    for (const char *end = directory + strlen(files->root); *end;) {
        end = strchrnul(end + 1, '/');
        path_copy(path, (struct span){directory, (size_t)(end - directory)});
        if (stat(path, &status) == 0 && file_store_is_too_open(files, path, &status))
            return error_set(error, ERROR_SERVICE,
                             "a group that its ACL does not allow may write to %s; run 'warmjit "
                             "clear --remote', and remove that directory if it remains",
                             path);
    }
    return true;
}

bool file_store_enter(struct file_store *files, const struct digest *key, bool create,
                      char directory[PATH_MAX], struct error *error)
{
    if (!files->root[0])
        file_address_path(span_of(files->store.name), files->root);
    struct stat status;
    bool found = stat(files->root, &status) == 0;
    if (!found && create && errno == ENOENT)
        found = directory_create(files->root) && stat(files->root, &status) == 0;
    int cause = 0;
    if (!found)
        cause = errno;
    file_store_name(files, key, directory);
    bool usable = false;
    if (found)
        usable = shared_directory_check(files->root, &status, error);
    else
        error_set(error, ERROR_SERVICE, "%s", strerror(cause));
    if (usable && files->is_private &&
        (status.st_uid != geteuid() || status.st_mode & (S_IRWXG | S_IRWXO)))
        usable = error_set(error, ERROR_SERVICE, "it is not private to this user");
    files->acl_bars_group =
        usable && status.st_mode & S_IWGRP && !permissions_let_group_write(files->root, &status);
    if (files->acl_bars_group)
        usable = check_directories(files, directory, error);
    if (usable && create)
        usable = permissions_read(&files->permissions, files->root, &status, error);
    errno = cause;
    return usable;
}

/* Creates `path` with the root's permissions. Succeeds if `path` exists, and fails with errno. */
static bool make_directory(const struct file_store *files, const char *path)
{
    if (permissions_make_directory(&files->permissions, path) != 0)
        return errno == EEXIST;
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd >= 0) {
        permissions_apply(&files->permissions, fd, true);
        close(fd);
    }
    return true;
}

static bool make_with_parents(const struct file_store *files, const char *path)
{
    if (make_directory(files, path))
        return true;
    char parent[PATH_MAX];
    struct span above = path_directory(span_of(path));
    above.size--;
    if (errno != ENOENT || above.size <= strlen(files->root) || !path_copy(parent, above))
        return false;
    return make_with_parents(files, parent) && make_directory(files, path);
}

bool file_store_fail_to_write(struct file_store *files, struct error *error)
{
    if (errno == ENOSPC || errno == EDQUOT)
        files->ran_out_of_room = true;
    return error_errno(error, ERROR_SERVICE, "cannot write there");
}

bool file_store_make_directory(struct file_store *files, const char *directory, struct error *error)
{
    for (unsigned attempt = 1; !make_with_parents(files, directory); attempt++) {
        if (should_retry(attempt))
            continue;
        if (errno == EACCES || errno == EROFS)
            return error_set(error, ERROR_SERVICE,
                             "%s; to only read from it, set WARMJIT_REMOTE_READ_ONLY=1",
                             strerror(errno));
        return file_store_fail_to_write(files, error);
    }
    return true;
}

static bool read_names(const char *directory, struct buffer *names)
{
    DIR *listing = opendir(directory);
    if (!listing)
        return errno == ENOENT;
    errno = 0;
    for (const struct dirent *entry; (entry = readdir(listing)); errno = 0)
        buffer_append(names, entry->d_name, strlen(entry->d_name) + 1);
    int cause = errno;
    closedir(listing);
    errno = cause;
    return !cause;
}

bool file_store_list(const char *directory, struct buffer *names, struct error *error)
{
    for (unsigned attempt = 1; !read_names(directory, names); attempt++) {
        names->size = 0;
        if (!should_retry(attempt))
            return error_errno(error, ERROR_SERVICE, "cannot read there");
    }
    return true;
}

int file_store_create(const struct file_store *files, const char *directory, const char *name)
{
    char path[PATH_MAX];
    path_format(path, "%s/%s", directory, name);
    int fd;
    for (unsigned attempt = 1; (fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)) < 0;
         attempt++)
        if (!should_retry(attempt) || !make_with_parents(files, directory))
            return -1;
    permissions_apply(&files->permissions, fd, false);
    return fd;
}

bool file_store_remove(const char *directory, const char *name)
{
    char path[PATH_MAX];
    return path_format(path, "%s/%s", directory, name) && unlink(path) == 0;
}
