#include "server/history/directory.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>
#include <uv.h>

#include "common/clock.h"
#include "common/file_address.h"
#include "common/files.h"
#include "common/histories.h"
#include "common/home_store.h"

#define PARTIAL_SUFFIX ".part"
#define OTHERS (S_IRWXG | S_IRWXO)
#define OTHERS_WRITE (S_IWGRP | S_IWOTH)

enum {
    /* Many programs begin with the same kernel. A node fetches only this many of their histories.
     */
    COPIES_LIMIT = 4,
    /* A single history must leave room for others. */
    LARGEST_FILE = HISTORY_BYTE_LIMIT / 2,
};

/* ---- Opening a directory. ---- */

int history_directory_open(const char *parent, bool create)
{
    char path[PATH_MAX];
    if (!path_format(path, "%s/" HISTORY_DIRECTORY, parent))
        return -1;
    if (create)
        mkdir(path, S_IRWXU);
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return -1;
    /* A directory that others could only read, as after `chmod -R go+rX`, is closed again. */
    struct stat status;
    if (fstat(fd, &status) == 0 && status.st_uid == geteuid() && !(status.st_mode & OTHERS_WRITE) &&
        (!(status.st_mode & OTHERS) || fchmod(fd, S_IRWXU) == 0))
        return fd;
    close(fd);
    return -1;
}

static bool names_private_directory(struct span url, char root[PATH_MAX])
{
    struct stat status;
    if (!url.size || remote_address_kind(url) != SHARED_STORE_file)
        return false;
    file_address_path(url, root);
    return stat(root, &status) == 0 && status.st_uid == geteuid() && !(status.st_mode & OTHERS);
}

int history_directory_open_shared(const struct sharing *sharing, bool create)
{
    char root[PATH_MAX];
    mode_t mode;
    if (names_private_directory(sharing->remote, root))
        return history_directory_open(root, create);
    if (!sharing->home_store.size || !path_copy(root, sharing->home_store) ||
        home_store_is_local(root) || !home_store_check(root, &mode, &(struct error){0}))
        return -1;
    if (create && !mode)
        directory_create(root);
    return history_directory_open(root, create);
}

/* ---- Reading. ---- */

/* Returns a descriptor for reading, or -1 unless `name` is a file that only this user can write. */
static int open_file(int directory, const char *name, struct stat *status)
{
    int fd = openat(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return -1;
    if (fstat(fd, status) == 0 && S_ISREG(status->st_mode) && status->st_uid == geteuid() &&
        !(status->st_mode & OTHERS_WRITE))
        return fd;
    close(fd);
    return -1;
}

static bool read_file(int directory, const char *name, struct buffer *bytes)
{
    struct stat status;
    int fd = open_file(directory, name, &status);
    return fd >= 0 && file_close_after(fd, file_read_fd_within(fd, LARGEST_FILE, bytes));
}

/* A file that is damaged or half written gets an empty head, and is trimmed like any other. */
static bool describe_file(int directory, const char *name, bool with_head,
                          struct history_file *file)
{
    struct stat status;
    if (strlen(name) >= sizeof file->name ||
        fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    *file = (struct history_file){
        .is_partial = span_is(path_extension(span_of(name)), PARTIAL_SUFFIX),
        .last_run = clock_nanoseconds(status.st_mtim),
        .size = (uint64_t)status.st_size,
    };
    strcpy(file->name, name);
    if (!with_head)
        return true;
    int fd = open_file(directory, name, &status);
    if (fd < 0)
        return true;
    char *bytes = xcalloc(HISTORY_HEAD_LIMIT, 1);
    ssize_t size = read(fd, bytes, HISTORY_HEAD_LIMIT);
    if (size > 0)
        history_head_decode(&file->head, (struct span){bytes, (size_t)size});
    free(bytes);
    close(fd);
    return true;
}

static int by_recency(const void *a, const void *b)
{
    int64_t first = ((const struct history_file *)a)->last_run;
    int64_t second = ((const struct history_file *)b)->last_run;
    return (first < second) - (first > second);
}

/* Lists the files whose names start with `prefix`, the most recent first. */
static struct history_files list_files(int directory, const char *prefix, bool with_heads)
{
    struct history_files files = {0};
    struct dirent **names;
    int count = scandirat(directory, ".", &names, NULL, NULL);
    for (int i = 0; i < count; i++) {
        const char *name = names[i]->d_name;
        struct history_file file;
        if (name[0] != '.' && span_starts(span_of(name), span_of(prefix)) &&
            describe_file(directory, name, with_heads, &file))
            XARRAY_PUSH(&files, file);
        free(names[i]);
    }
    if (count >= 0)
        free(names);
    if (files.count)
        qsort(files.items, files.count, sizeof *files.items, by_recency);
    return files;
}

static struct history_files list_beginning_with(int directory, fingerprint first, bool with_heads)
{
    char prefix[20];
    snprintf(prefix, sizeof prefix, "%016" PRIx64 ".", first);
    return list_files(directory, prefix, with_heads);
}

struct history_files history_directory_list(int directory)
{
    return list_files(directory, "", true);
}

void history_files_free(struct history_files *files)
{
    ARRAY_FOREACH (struct history_file, file, files)
        ARRAY_FREE(&file->head.fingerprints);
    ARRAY_FREE(files);
}

struct history *history_directory_load(int directory, const char *name)
{
    struct buffer bytes = {0};
    struct history *history = NULL;
    if (read_file(directory, name, &bytes))
        history = history_decode(xspan(&bytes));
    buffer_free(&bytes);
    /* The next run must not take the file's intact head for a reason to write nothing. */
    if (!history)
        unlinkat(directory, name, 0);
    return history;
}

/* ---- Writing. ---- */

/* Removes the least recent files, apart from `kept`, until the directory is within its limits. */
static void trim(int directory, const char *kept, uint64_t kept_size)
{
    struct history_files files = list_files(directory, "", false);
    uint64_t bytes = kept_size;
    size_t count = 1;
    ARRAY_FOREACH (const struct history_file, file, &files) {
        if (strcmp(file->name, kept) == 0)
            continue;
        bytes += file->size;
        if (++count > HISTORY_FILE_LIMIT || bytes > HISTORY_BYTE_LIMIT)
            unlinkat(directory, file->name, 0);
    }
    history_files_free(&files);
}

static bool write_file(int directory, const char *name, struct span bytes)
{
    char temporary[32];
    uint64_t random = 0;
    uv_random(NULL, NULL, &random, sizeof random, 0, NULL);
    snprintf(temporary, sizeof temporary, SHARED_NEW "%" PRIx64, random);
    if (bytes.size > LARGEST_FILE)
        return false;
    int fd = openat(directory, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    if (!file_close_after(fd, file_write_fd(fd, bytes)) ||
        renameat(directory, temporary, directory, name) != 0) {
        unlinkat(directory, temporary, 0);
        return false;
    }
    return true;
}

static bool includes_all(const struct history_head *whole, const struct history_head *part)
{
    if (part->fingerprints.count > whole->fingerprints.count)
        return false;
    for (size_t i = 0; i < part->fingerprints.count; i++)
        if (part->fingerprints.items[i] != whole->fingerprints.items[i] &&
            !fingerprints_include(head_fingerprints(whole), part->fingerprints.items[i]))
            return false;
    return true;
}

/* Returns the file that makes it needless to write `head` under `name`, or NULL. */
static const struct history_file *find_equivalent(const struct history_files *files,
                                                  const char *name, const struct history_head *head,
                                                  bool is_partial)
{
    ARRAY_FOREACH (const struct history_file, file, files) {
        if (is_partial && includes_all(&file->head, head))
            return file;
        if (strcmp(file->name, name) == 0 && digest_equal(&file->head.keys, &head->keys))
            return file;
    }
    return NULL;
}

/* Removes the partial histories that the file `name`, with `head`, has made needless. */
static void remove_superseded(int directory, const struct history_files *files, const char *name,
                              const struct history_head *head)
{
    ARRAY_FOREACH (const struct history_file, file, files)
        if (file->is_partial && strcmp(file->name, name) != 0 && includes_all(head, &file->head))
            unlinkat(directory, file->name, 0);
}

void history_directory_store(int directory, const struct history_head *head,
                             const struct past_request *requests, bool is_partial)
{
    fingerprint first = head->fingerprints.items[0];
    fingerprint sum = 0;
    ARRAY_FOREACH (const fingerprint, next, &head->fingerprints)
        sum += *next;
    struct history_file own;
    snprintf(own.name, sizeof own.name, "%016" PRIx64 ".%016" PRIx64 "%s", first, sum,
             is_partial ? PARTIAL_SUFFIX : "");

    struct history_files files = list_beginning_with(directory, first, true);
    const struct history_file *equivalent = find_equivalent(&files, own.name, head, is_partial);
    struct buffer bytes = {0};
    if (equivalent) {
        utimensat(directory, equivalent->name, NULL, AT_SYMLINK_NOFOLLOW);
    } else {
        history_encode(head, requests, &bytes);
        if (write_file(directory, own.name, xspan(&bytes))) {
            remove_superseded(directory, &files, own.name, head);
            trim(directory, own.name, bytes.size);
        }
    }
    buffer_free(&bytes);
    history_files_free(&files);
}

void history_directory_copy(int from, int to, fingerprint first)
{
    struct history_files files = list_beginning_with(from, first, false);
    size_t count = files.count;
    if (count > COPIES_LIMIT)
        count = COPIES_LIMIT;
    /* The most recent is copied last, and so stays the most recent. */
    while (count--) {
        const char *name = files.items[count].name;
        struct buffer bytes = {0};
        if (faccessat(to, name, F_OK, 0) != 0 && read_file(from, name, &bytes) &&
            write_file(to, name, xspan(&bytes)))
            trim(to, name, bytes.size);
        buffer_free(&bytes);
    }
    history_files_free(&files);
}
