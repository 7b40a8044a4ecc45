#include "server/worker/compilers/library_loader.h"

#include <dlfcn.h>
#include <sys/stat.h>

#include "common/files.h"
#include "server/worker/compilers/libraries.h"
#include "server/worker/trace/loader_search.h"

bool library_of(void *handle, struct loaded *library)
{
    struct link_map *map;
    return handle && dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 && loaded_at(map->l_ld, library);
}

bool library_open_companions(struct spans paths, struct error *error)
{
    char path[PATH_MAX];
    for (size_t i = 0; i < paths.count; i++)
        if (!path_copy(path, paths.items[i]) || !dlopen(path, RTLD_LAZY | RTLD_LOCAL))
            return error_set(error, ERROR_TOOLCHAIN, "cannot load what the program has loaded: %s",
                             dlerror());
    return true;
}

static void *opened; /* the first library that try_to_open() has opened in this search */

/* A callback for loader_search(), which opens the first candidate `path` that can be loaded. */
static bool try_to_open(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    if (!opened && S_ISREG(status.st_mode))
        opened = dlopen(path, RTLD_NOW);
    return opened || S_ISDIR(status.st_mode);
}

void *library_open_as(void *opener, const char *name)
{
    struct loaded library;
    if (loaded_named(name, &library))
        return dlopen(library.path, RTLD_NOW | RTLD_NOLOAD);
    opened = NULL;
    loader_search(opener, name, try_to_open);
    if (opened)
        return opened;
    return dlopen(name, RTLD_NOW);
}

bool library_bind(void *handle, const char *title, const char *path, const struct symbol *symbols,
                  struct error *error)
{
    for (const struct symbol *symbol = symbols; symbol->name; symbol++) {
        void *address = dlsym(handle, symbol->name);
        if (!address && !symbol->optional)
            return error_set(error, ERROR_TOOLCHAIN, "cannot load %s: %s has no %s", title, path,
                             symbol->name);
        memcpy(symbol->slot, &address, sizeof address);
    }
    return true;
}

void *library_open(const char *title, const char *path, const struct symbol *symbols,
                   struct error *error)
{
    libraries_note(path);
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        error_set(error, ERROR_TOOLCHAIN, "cannot load %s: %s", title, dlerror());
        return NULL;
    }
    if (!library_bind(handle, title, path, symbols, error))
        return NULL;
    return handle;
}
