#include "common/places.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/files.h"
#include "common/hash.h"
#include "common/settings.h"

enum { RUNTIME_DIRECTORY_MAX = 32 };

/* The build directory has bin/ and lib/, wherever the two are to be installed. */
#define BUILT_LIB_TO_BIN "../bin"
#define BUILT_BIN_TO_LIB "../lib"

static bool is_local(const char *path)
{
    struct statfs status;
    return statfs(path, &status) == 0 && filesystem_is_local(status.f_type);
}

/* Whoever can write to these directories decides what code the user's GPU runs. */
static bool make_private(const char *path, mode_t forbidden, struct error *error)
{
    struct stat status;
    if (!directory_create(path) || lstat(path, &status) != 0)
        return error_errno(error, ERROR_SERVICE, "cannot create %s", path);
    if (!S_ISDIR(status.st_mode))
        return error_set(error, ERROR_SERVICE, "%s is not a directory", path);
    if (status.st_uid != geteuid())
        return error_set(error, ERROR_SERVICE, "%s belongs to another user (uid %u)", path,
                         status.st_uid);
    if (status.st_mode & forbidden)
        return error_set(error, ERROR_SERVICE, "%s is open to other users; run chmod 700 on it",
                         path);
    return true;
}

/* The XDG cache directory, if it is on a local file system. */
static bool home_cache(char path[PATH_MAX])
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
    return directory_create(parent) && is_local(parent) &&
           path_format(path, "%s/warmjit", parent) && directory_create(path) && is_local(path);
}

static bool find_cache(struct places *places, const char *runtime, struct error *error)
{
    const char *chosen = setting_text(SETTING_DIR);
    char path[PATH_MAX];
    if (!chosen) {
        if (!home_cache(path))
            path_format(path, "%s/cache", runtime);
        chosen = path;
    }
    if (!directory_create(chosen) || !realpath(chosen, places->cache))
        return error_errno(error, ERROR_SERVICE, "cannot create the cache directory %s", chosen);
    if (!make_private(places->cache, S_IWGRP | S_IWOTH, error))
        return false;
    places->cache_is_local = is_local(places->cache);
    if (places->cache_is_local)
        return true;

    /* SQLite cannot be shared between nodes, so each takes a directory of its own. */
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    if (!path_format(path, "%s/%s", places->cache, host))
        return error_errno(error, ERROR_SERVICE, "cannot use the cache directory %s", chosen);
    memcpy(places->cache, path, sizeof path);
    return make_private(places->cache, S_IWGRP | S_IWOTH, error);
}

static bool claim_runtime(char runtime[RUNTIME_DIRECTORY_MAX], struct error *error)
{
    /* Neither TMPDIR nor XDG_RUNTIME_DIR: they differ between the steps of one batch job. */
    snprintf(runtime, RUNTIME_DIRECTORY_MAX, "/tmp/warmjit-%u", geteuid());
    return make_private(runtime, S_IRWXG | S_IRWXO, error);
}

bool places_runtime(char path[PATH_MAX], struct error *error)
{
    return claim_runtime(path, error);
}

bool places_find(struct places *places, struct error *error)
{
    char runtime[RUNTIME_DIRECTORY_MAX];
    if (!claim_runtime(runtime, error) || !find_cache(places, runtime, error))
        return false;

    uint64_t id = hash_bytes(HASH_SEED, span_of(places->cache));
    snprintf(places->socket, RUNTIME_PATH_MAX, "%s/%016" PRIx64 ".sock", runtime, id);
    snprintf(places->starter, RUNTIME_PATH_MAX, "%s/%016" PRIx64 ".start", runtime, id);
    snprintf(places->scratch, RUNTIME_PATH_MAX, "%s/%016" PRIx64 ".tmp", runtime, id);
    return true;
}

static bool runnable(char path[PATH_MAX], struct span directory, const char *below,
                     const char *name)
{
    return directory.size && path_format(path, "%.*s/%s/%s", SPAN_ARG(directory), below, name) &&
           access(path, X_OK) == 0;
}

static bool runnable_near(char path[PATH_MAX], const char *file, const char *name)
{
    char real[PATH_MAX];
    if (!file || !strchr(file, '/') || !realpath(file, real))
        return false;
    struct span directory = path_directory(span_of(real));
    return runnable(path, directory, ".", name) ||
           runnable(path, directory, WARMJIT_LIB_TO_BIN, name) ||
           runnable(path, directory, BUILT_LIB_TO_BIN, name);
}

static bool find_program(const char *name, char path[PATH_MAX])
{
    static const char anchor;
    const char *chosen = setting_text(SETTING_BINDIR);
    if (chosen)
        return runnable(path, span_of(chosen), ".", name);
    Dl_info self;
    if ((dladdr(&anchor, &self) && runnable_near(path, self.dli_fname, name)) ||
        runnable_near(path, "/proc/self/exe", name))
        return true;
    for (struct span rest = span_of(getenv("PATH")); rest.size;)
        if (runnable(path, span_cut(&rest, ':'), ".", name))
            return true;
    return runnable(path, span_of(WARMJIT_INSTALL_BINDIR), ".", name);
}

bool places_program(const char *name, char path[PATH_MAX], struct error *error)
{
    char found[PATH_MAX];
    return (find_program(name, found) && realpath(found, path)) ||
           error_set(error, ERROR_SERVICE,
                     "cannot find %s; set WARMJIT_BINDIR to the directory that holds it", name);
}

bool places_prefix(char path[PATH_MAX])
{
    char daemon[PATH_MAX];
    return find_program("warmjitd", daemon) &&
           path_format(path, "%.*s..", SPAN_ARG(path_directory(span_of(daemon))));
}

bool places_shim(char path[PATH_MAX], struct error *error)
{
    char own[PATH_MAX];
    if (!realpath("/proc/self/exe", own))
        return error_errno(error, ERROR_SERVICE,
                           "cannot find the shim: cannot read /proc/self/exe");
    struct span directory = path_directory(span_of(own));
    char installed[PATH_MAX];
    char built[PATH_MAX];
    path_format(installed, "%.*s" WARMJIT_BIN_TO_LIB "/libwarmjit-shim.so", SPAN_ARG(directory));
    path_format(built, "%.*s" BUILT_BIN_TO_LIB "/libwarmjit-shim.so", SPAN_ARG(directory));
    return realpath(installed, path) || realpath(built, path) ||
           error_errno(error, ERROR_SERVICE, "cannot find the shim, %s", installed);
}

struct view places_view(void)
{
    struct stat mounts = {0};
    struct stat root = {0};
    stat("/proc/self/ns/mnt", &mounts);
    stat("/", &root);
    return (struct view){mounts.st_ino, root.st_dev, root.st_ino};
}
