/* A shared store in a directory on NFS, Lustre or the like. Each entry is a single file, which is
 * written under a temporary name, renamed into place, and then never changed. struct store_kind, in
 * shared_store.h, describes the calls. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "common/files.h"
#include "protocol/wire.h"
#include "server/base/alloc.h"
#include "server/share/file/lease.h"

static bool list_entries(struct shared_store *store, const struct digest *key,
                         struct buffer *manifests, struct error *error)
{
    char directory[PATH_MAX];
    if (!file_store_enter((struct file_store *)store, key, false, directory, error))
        return errno == ENOENT;
    struct buffer names = {0};
    struct digest manifest;
    bool ok = file_store_list(directory, &names, error);
    for (struct span rest = xspan(&names); rest.size;)
        if (digest_read_hex(&manifest, span_cut(&rest, '\0').data))
            buffer_append(manifests, &manifest, sizeof manifest);
    buffer_free(&names);
    return ok;
}

/* Appends the entry file `fd` to `bytes`. Appends nothing, so that the entry counts as damaged, if
 * the file is not a regular file, is too large, or could have been written by someone whom the root
 * does not allow. */
static bool read_entry(const struct file_store *files, const char *path, int fd,
                       struct buffer *bytes, struct error *error)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return error_errno(error, ERROR_SERVICE, "cannot read an entry");
    if (status.st_mode & S_IWOTH || file_store_is_too_open(files, path, &status))
        return true;
    if (!S_ISREG(status.st_mode) || status.st_size > FRAME_LIMIT)
        return true;
    if (!file_read_fd_within(fd, FRAME_LIMIT, bytes))
        return error_errno(error, ERROR_SERVICE, "cannot read an entry");
    return true;
}

static bool get_entry(struct shared_store *store, const struct entry_id *id, bool *present,
                      struct buffer *bytes, struct error *error)
{
    char directory[PATH_MAX];
    char path[PATH_MAX];
    file_store_name((struct file_store *)store, &id->key, directory);
    path_format(path, "%s/%s", directory, digest_hex(&id->manifest).text);
    /* A file that another node has replaced or removed gives ESTALE, even after the open. So try
     * twice. */
    for (bool again = true;; again = false) {
        int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        bytes->size = 0;
        if (fd < 0 && errno == ELOOP) {
            *present = true; /* a symbolic link, which counts as damaged too */
            return true;
        }
        if (fd >= 0) {
            errno = 0;
            *present = read_entry((struct file_store *)store, path, fd, bytes, error);
        } else {
            *present = false;
            error_errno(error, ERROR_SERVICE, "cannot read an entry");
        }
        int cause = errno;
        if (fd >= 0)
            close(fd);
        if (*present || cause != ESTALE || !again)
            return *present || cause == ENOENT;
    }
}

static bool put_entry(struct shared_store *store, const struct entry_id *id, struct span bytes,
                      struct error *error)
{
    struct file_store *files = (struct file_store *)store;
    char directory[PATH_MAX];
    char name[64];
    char from[PATH_MAX];
    char to[PATH_MAX];
    if (!file_store_enter(files, &id->key, true, directory, error))
        return false;
    snprintf(name, sizeof name, SHARED_NEW "%" PRIx64 ".%" PRIx64, files->self, ++files->serial);
    path_format(from, "%s/%s", directory, name);
    path_format(to, "%s/%s", directory, digest_hex(&id->manifest).text);
    int fd = file_store_create(files, directory, name);
    if (fd >= 0 && file_close_after(fd, file_write_fd(fd, bytes)) && rename(from, to) == 0)
        return true;
    file_store_fail_to_write(files, error);
    unlink(from);
    return false;
}

static bool remove_entry(struct shared_store *store, const struct entry_id *id, struct error *error)
{
    char directory[PATH_MAX];
    file_store_name((struct file_store *)store, &id->key, directory);
    if (!file_store_remove(directory, digest_hex(&id->manifest).text) && errno != ENOENT)
        return error_errno(error, ERROR_SERVICE, "cannot remove an entry");
    return true;
}

static struct shared_store *open_store(struct span url, int64_t timeout)
{
    (void)timeout; /* file system calls take no timeout */
    struct file_store *files = NEW(struct file_store);
    files->store.name = xstring(url);
    if (getrandom(&files->self, sizeof files->self, 0) != sizeof files->self)
        abort();
    files->self >>= 4;
    return &files->store;
}

static void close_store(struct shared_store *store)
{
    file_leases_close((struct file_store *)store);
    permissions_free(&((struct file_store *)store)->permissions);
    free(store->name);
    free(store);
}

const struct store_kind file_store = {
    .open = open_store,
    .close = close_store,
    .list = list_entries,
    .get = get_entry,
    .put = put_entry,
    .remove = remove_entry,
    .lease = file_lease_take,
    .is_leased = file_lease_is_held,
    .renew = file_lease_renew,
    .release = file_lease_release,
};
