#include "common/places.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "common/hash.h"
#include "common/settings.h"
#include "common/user.h"

enum { RUNTIME_DIRECTORY_MAX = 32, NUMBERED_DIRECTORY_LIMIT = 1000 };

#define SCRATCH_ENDING ".tmp"
/* A later modification time of a socket is a real date, and not the mark of a hung daemon. */
#define LONGEST_HUNG_MARK (SECOND * 60 * 60 * 24)

static bool is_local(const char *path)
{
    struct statfs status;
    return statfs(path, &status) == 0 && filesystem_is_local(status.f_type);
}

/* Creates the directory if nothing is at `path`, and reads the status of whatever is there. */
static bool create_and_stat(const char *path, struct stat *status)
{
    if (user_stat(path, AT_SYMLINK_NOFOLLOW, status))
        return true;
    return directory_create(path) && user_stat(path, AT_SYMLINK_NOFOLLOW, status);
}

/* Creates the directory if missing, and returns whether the directory is another user's. */
static bool belongs_to_another_user(const char *path)
{
    struct stat status;
    return create_and_stat(path, &status) && S_ISDIR(status.st_mode) && !user_owns(path, &status);
}

/* Creates the directory if missing. Fails unless this user owns the directory and none of the
 * `forbidden` mode bits is set: whoever can write there decides what code the user's GPU runs. */
static bool ensure_private_directory(const char *path, mode_t forbidden, struct error *error)
{
    struct stat status;
    if (!create_and_stat(path, &status))
        return error_errno(error, ERROR_SERVICE, "cannot create %s", path);
    if (!S_ISDIR(status.st_mode))
        return error_set(error, ERROR_SERVICE, "%s is not a directory", path);
    if (!user_owns(path, &status))
        return error_set(error, ERROR_SERVICE, "%s belongs to another user (uid %u)", path,
                         status.st_uid);
    if (status.st_mode & forbidden)
        return error_set(error, ERROR_SERVICE, "%s is open to other users; run chmod 700 on it",
                         path);
    return true;
}

/* Creates warmjit's directory in the XDG cache directory, and sets `path`. Returns false unless
 * that directory is on a local file system and is this user's. Users who all appear as root may
 * all have the same HOME. */
static bool find_home_cache(char path[PATH_MAX])
{
    const char *xdg = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    char parent[PATH_MAX];
    if (xdg && xdg[0] == '/')
        path_format(parent, "%s", xdg);
    else if (home && home[0] == '/' && access(home, F_OK) == 0)
        path_format(parent, "%s/.cache", home);
    else
        return false;
    if (!directory_create(parent) || !is_local(parent))
        return false;
    if (!path_format(path, "%s/warmjit", parent) || belongs_to_another_user(path))
        return false;
    return is_local(path);
}

static bool find_cache(struct places *places, const char *runtime, struct error *error)
{
    const char *chosen = setting_text(SETTING_DIR);
    char path[PATH_MAX];
    if (!chosen) {
        if (!find_home_cache(path))
            path_format(path, "%s/cache", runtime);
        chosen = path;
    }
    if (!directory_create(chosen) || !realpath(chosen, places->cache))
        return error_errno(error, ERROR_SERVICE, "cannot create the cache directory %s", chosen);
    if (!ensure_private_directory(places->cache, S_IWGRP | S_IWOTH, error))
        return false;
    places->cache_is_local = is_local(places->cache);
    if (places->cache_is_local)
        return true;

    /* Nodes cannot share an SQLite database, so on a network file system each node gets a
     * subdirectory. */
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    if (!path_format(path, "%s/%s", places->cache, host))
        return error_errno(error, ERROR_SERVICE, "cannot use the cache directory %s", chosen);
    memcpy(places->cache, path, sizeof path);
    return ensure_private_directory(places->cache, S_IWGRP | S_IWOTH, error);
}

/* Names the runtime directory after this user's uid, as the users who share /tmp know that uid.
 * TMPDIR and XDG_RUNTIME_DIR are no use here, since both differ between the steps of a batch job.
 */
static void name_runtime_directory(char runtime[RUNTIME_DIRECTORY_MAX])
{
    struct stat tmp;
    uid_t uid = user_id();
    uid_t outer = 0;
    /* If this namespace's root owns /tmp, then /tmp was not brought in from an outer namespace. */
    bool remapped = user_stat("/tmp", 0, &tmp) && tmp.st_uid != 0 && user_is_remapped(&outer);
    if (remapped && outer)
        uid = outer;
    snprintf(runtime, RUNTIME_DIRECTORY_MAX, "/tmp/warmjit-%u", uid);
    if (!remapped || (uid && !belongs_to_another_user(runtime)))
        return;
    /* In nested namespaces even the outer uid may be common to many users. Each such user takes the
     * first numbered directory that no other user has, and leaves the real root's name alone. */
    for (unsigned number = 1; number < NUMBERED_DIRECTORY_LIMIT; number++) {
        snprintf(runtime, RUNTIME_DIRECTORY_MAX, "/tmp/warmjit-%u.%u", uid, number);
        if (!belongs_to_another_user(runtime))
            return;
    }
}

static bool ensure_runtime_directory(char runtime[RUNTIME_DIRECTORY_MAX], struct error *error)
{
    name_runtime_directory(runtime);
    return ensure_private_directory(runtime, S_IRWXG | S_IRWXO, error);
}

bool places_runtime(char path[PATH_MAX], struct error *error)
{
    return ensure_runtime_directory(path, error);
}

static void set_daemon_paths(struct places *places, struct span stem)
{
    snprintf(places->socket, RUNTIME_PATH_MAX, "%.*s.sock", SPAN_ARG(stem));
    snprintf(places->starter, RUNTIME_PATH_MAX, "%.*s.start", SPAN_ARG(stem));
    snprintf(places->scratch, RUNTIME_PATH_MAX, "%.*s" SCRATCH_ENDING, SPAN_ARG(stem));
    snprintf(places->signature, RUNTIME_PATH_MAX, "%.*s.view", SPAN_ARG(stem));
}

bool places_of_scratch(struct places *places, const char *scratch)
{
    const char *ending = strrchr(scratch, '.');
    if (!ending || strcmp(ending, SCRATCH_ENDING) != 0 || ending - scratch >= RUNTIME_STEM_MAX)
        return false;
    set_daemon_paths(places, (struct span){scratch, (size_t)(ending - scratch)});
    return true;
}

void places_sign(const struct places *places)
{
    unlink(places->signature);
    if (!places->uses_host_socket)
        return;
    /* A failure is safe. Clients in other file namespaces then connect, are refused, and compile
     * locally. */
    if (symlink(places->own_stem, places->signature) != 0)
        return;
}

/* Returns whether a live daemon in another file namespace holds the host's socket. A daemon is
 * alive while the scratch directory is locked. */
static bool is_taken_by_another_namespace(const struct places *places)
{
    char signed_by[RUNTIME_STEM_MAX] = "";
    if (readlink(places->signature, signed_by, sizeof signed_by - 1) < 0 ||
        strcmp(signed_by, places->own_stem) == 0)
        return false;
    int fd = open(places->scratch, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool alive = flock(fd, LOCK_SH | LOCK_NB) != 0;
    close(fd);
    return alive;
}

void places_choose_host_socket(struct places *places)
{
    places->uses_host_socket = true;
    set_daemon_paths(places, span_of(places->host_stem));
}

void places_choose_socket(struct places *places)
{
    places->uses_host_socket = false;
    set_daemon_paths(places, span_of(places->own_stem));
    if (places->in_container || scope_job() || access(places->socket, F_OK) == 0)
        return;
    places_choose_host_socket(places);
    if (is_taken_by_another_namespace(places)) {
        places->uses_host_socket = false;
        set_daemon_paths(places, span_of(places->own_stem));
    }
}

bool places_is_served(const char *socket_path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct stat status;
    if (lstat(socket_path, &status) != 0 || !S_ISSOCK(status.st_mode))
        return false;
    snprintf(address.sun_path, sizeof address.sun_path, "%s", socket_path);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return false;
    bool served = connect(fd, (struct sockaddr *)&address, sizeof address) == 0 || errno == EAGAIN;
    close(fd);
    return served;
}

void places_mark_hung(const char *socket_path, int64_t waited)
{
    struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}, {waited / SECOND, waited % SECOND}};
    utimensat(AT_FDCWD, socket_path, times, AT_SYMLINK_NOFOLLOW);
}

int64_t places_hung_for(const char *socket_path)
{
    struct stat status;
    if (lstat(socket_path, &status) != 0 || clock_nanoseconds(status.st_mtim) > LONGEST_HUNG_MARK)
        return 0;
    return clock_nanoseconds(status.st_mtim);
}

bool places_find(struct places *places, struct error *error)
{
    char runtime[RUNTIME_DIRECTORY_MAX];
    if (!ensure_runtime_directory(runtime, error) || !find_cache(places, runtime, error))
        return false;
    places->files = scope_file_namespace();
    places->in_container = scope_is_container(&places->files);
    uint64_t id = hash_bytes(HASH_SEED, span_of(places->cache));
    snprintf(places->host_stem, RUNTIME_STEM_MAX, "%s/%016" PRIx64, runtime, id);
    snprintf(places->own_stem, RUNTIME_STEM_MAX, "%s/%016" PRIx64 "-%016" PRIx64, runtime, id,
             scope_id(&places->files));
    places_choose_socket(places);
    return true;
}
