#include "server/worker/compilers/libraries.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/manifest/loader_cache.h"
#include "server/manifest/manifest.h"
#include "server/worker/trace/imports.h"
#include "server/worker/trace/loader_search.h"

static struct manifest libraries;

static void add_dependency(const char *path, struct path_state state)
{
    size_t size = (libraries.count + 1) * sizeof(struct dependency);
    libraries.dependencies = realloc(libraries.dependencies, size);
    if (!libraries.dependencies)
        out_of_memory();
    libraries.dependencies[libraries.count++] =
        (struct dependency){.path = xstring(span_of(path)), .state = state};
}

void libraries_note(const char *path)
{
    add_dependency(path, path_state_of_path(path, false, NULL));
}

static bool is_noted(const char *path)
{
    for (size_t i = 0; i < libraries.count; i++)
        if (strcmp(libraries.dependencies[i].path, path) == 0)
            return true;
    return false;
}

static bool note_candidate(const char *path)
{
    struct path_state state = path_state_of_path(path, false, NULL);
    /* A file that is there is either the library, which has been noted, or one that is passed over.
     */
    bool counts = state.kind == PATH_ABSENT || (state.hashed && loader_cache_library(path).data);
    if (counts && path[0] == '/' && !is_noted(path))
        add_dependency(path, state);
    return state.kind == PATH_FILE || state.kind == PATH_DIRECTORY;
}

static bool is_among(const char *path, struct spans paths)
{
    for (size_t i = 0; i < paths.count; i++)
        if (span_is(paths.items[i], path))
            return true;
    return false;
}

/* Any library before it may be the one that has asked for the library at `index`. */
static void note_search(size_t index)
{
    const char *name = path_base(span_of(libraries.dependencies[index].path)).data;
    for (size_t i = 0; i < index; i++) {
        void *opener = dlopen(libraries.dependencies[i].path, RTLD_LAZY | RTLD_NOLOAD);
        if (opener)
            loader_search(opener, name, note_candidate);
    }
}

void libraries_note_searches(struct spans companions)
{
    size_t count = libraries.count;
    for (size_t i = 1; i < count; i++)
        if (!is_among(libraries.dependencies[i].path, companions))
            note_search(i);
}

bool libraries_unchanged(struct error *error)
{
    for (const struct dependency *dependency = libraries.dependencies;
         dependency < libraries.dependencies + libraries.count; dependency++) {
        struct path_state now = path_state_of_path(dependency->path, false, NULL);
        if (now.kind != dependency->state.kind ||
            !stamp_equal(&now.stamp, &dependency->state.stamp))
            return error_set(error, ERROR_TOOLCHAIN, "%s changed after it was loaded",
                             dependency->path);
    }
    return true;
}

void libraries_describe(struct span earlier, struct buffer *out)
{
    struct manifest *known = manifest_decode(earlier);
    struct dependency *dependencies = libraries.dependencies;
    for (size_t i = 0; i < libraries.count; i++) {
        struct path_state now =
            path_state_of_path(dependencies[i].path, true,
                               known && i < known->count ? &known->dependencies[i].state : NULL);
        /* If it has changed, the old stamp stays, and libraries_unchanged() says so. */
        if (stamp_equal(&now.stamp, &dependencies[i].state.stamp))
            dependencies[i].state = now;
    }
    free(known);
    manifest_link(&libraries);
    manifest_encode(&libraries, true, out);
}

bool libraries_escaped_first_hooks(void)
{
    struct loaded library;
    for (const struct dependency *dependency = libraries.dependencies;
         dependency < libraries.dependencies + libraries.count; dependency++)
        if (loaded_named(dependency->path, &library) && imports_escaped_first_hooks(&library))
            return true;
    return false;
}

bool library_of(void *handle, struct loaded *library)
{
    struct link_map *map;
    return handle && dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 && loaded_at(map->l_ld, library);
}

void libraries_note_loaded(const struct loaded *library)
{
    char path[PATH_MAX];
    if (path_absolute(path, library->path))
        libraries_note(path);
}

static bool has_any_word(const struct loaded *library, const char *const *words)
{
    while (*words && !span_contains(path_base(span_of(library->path)), *words))
        words++;
    return *words;
}

static void enqueue_once(struct buffer *queue, const struct loaded *library)
{
    const struct loaded *queued = (const void *)queue->data;
    for (size_t i = 0; i < queue->size / sizeof *library; i++)
        if (queued[i].dynamic == library->dynamic)
            return;
    buffer_append(queue, library, sizeof *library);
}

/* The order is part of the compiler's identity. It is the loader's own, breadth first, and so does
 * not depend on which of them were loaded beforehand. */
void libraries_note_needed(const struct loaded *roots, size_t count, const char *const *words)
{
    struct buffer queue = {0};
    size_t next = 0;
    for (size_t i = 0; i < count; i++) {
        enqueue_once(&queue, &roots[i]);
        for (; next < xspan(&queue).size / sizeof *roots; next++) {
            struct loaded library = ((const struct loaded *)(const void *)queue.data)[next];
            struct loaded needed;
            const char *name;
            if (has_any_word(&library, words))
                libraries_note_loaded(&library);
            for (size_t place = 0; (name = loaded_next_needed(&library, &place));)
                if (loaded_named(name, &needed))
                    enqueue_once(&queue, &needed);
        }
    }
    buffer_free(&queue);
}

bool libraries_load_companions(struct spans paths, struct error *error)
{
    char path[PATH_MAX];
    for (size_t i = 0; i < paths.count; i++)
        if (!path_copy(path, paths.items[i]) || !dlopen(path, RTLD_LAZY | RTLD_LOCAL))
            return error_set(error, ERROR_TOOLCHAIN, "cannot load what the program has loaded: %s",
                             dlerror());
    return true;
}

static void *opened; /* by try_to_open() */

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
    if (!handle)
        error_set(error, ERROR_TOOLCHAIN, "cannot load %s: %s", title, dlerror());
    return handle && library_bind(handle, title, path, symbols, error) ? handle : NULL;
}
