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

/* A callback for loader_search(), which notes a `path` that the loader tries. Returns whether a
 * file or a directory is at the path. */
static bool note_candidate(const char *path)
{
    struct path_state state = path_state_of_path(path, false, NULL);
    /* An existing file needs no note: it is either the library, which is noted already, or a file
     * that the loader skips. An entry of the loader's cache is noted, though. */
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

/* Notes the search for the library at `index`. Any earlier library in the list may have asked
 * for that library, so the search is repeated from each. */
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
        const struct path_state *hashed = NULL;
        if (known && i < known->count)
            hashed = &known->dependencies[i].state;
        struct path_state now = path_state_of_path(dependencies[i].path, true, hashed);
        /* A file that has changed keeps its old stamp, so that libraries_unchanged() fails. */
        if (stamp_equal(&now.stamp, &dependencies[i].state.stamp))
            dependencies[i].state = now;
    }
    free(known);
    manifest_link(&libraries);
    manifest_encode(&libraries, true, out);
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

struct library_queue ARRAY_OF(struct loaded);

static void enqueue_once(struct library_queue *queue, const struct loaded *library)
{
    ARRAY_FOREACH (struct loaded, queued, queue)
        if (queued->dynamic == library->dynamic)
            return;
    XARRAY_PUSH(queue, *library);
}

/* The order of the list is part of the compiler's identity. The order here is the dynamic
 * loader's own, breadth first, and so does not depend on which libraries were loaded beforehand. */
void libraries_note_needed(const struct loaded *roots, size_t count, const char *const *words)
{
    struct library_queue queue = {0};
    size_t next = 0;
    for (size_t i = 0; i < count; i++) {
        enqueue_once(&queue, &roots[i]);
        for (; next < queue.count; next++) {
            struct loaded library = queue.items[next];
            struct loaded needed;
            const char *name;
            if (has_any_word(&library, words))
                libraries_note_loaded(&library);
            for (size_t place = 0; (name = loaded_next_needed(&library, &place));)
                if (loaded_named(name, &needed))
                    enqueue_once(&queue, &needed);
        }
    }
    ARRAY_FREE(&queue);
}
