#include "server/worker/libraries.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/cache/manifest.h"

enum { LIBRARY_LIMIT = 32 };

static struct fact facts[LIBRARY_LIMIT];
static struct manifest libraries = {.facts = facts};

void libraries_note(const char *path)
{
    if (libraries.count == LIBRARY_LIMIT)
        abort(); /* back ends name a fixed handful */
    facts[libraries.count++] =
        (struct fact){.path = xstring(span_of(path)), .seen = sight_path(path, false, NULL)};
}

bool libraries_unchanged(struct error *error)
{
    for (const struct fact *fact = facts; fact < facts + libraries.count; fact++) {
        struct sighting now = sight_path(fact->path, false, NULL);
        if (now.kind != fact->seen.kind || !stamp_equal(&now.stamp, &fact->seen.stamp))
            return error_set(error, ERROR_TOOLCHAIN, "%s changed after it was loaded", fact->path);
    }
    return true;
}

void libraries_describe(struct span earlier, struct buffer *out)
{
    struct manifest *known = manifest_decode(earlier);
    for (size_t i = 0; i < libraries.count; i++) {
        struct sighting now = sight_path(facts[i].path, true,
                                         known && i < known->count ? &known->facts[i].seen : NULL);
        /* If it has changed, the old stamp stays, and libraries_unchanged() says so. */
        if (stamp_equal(&now.stamp, &facts[i].seen.stamp))
            facts[i].seen = now;
    }
    free(known);
    manifest_link(&libraries);
    manifest_encode(&libraries, true, out);
}

struct census {
    const char *const *words;
    const char *first;
};

static int note_if_wanted(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    struct census *census = context;
    struct span name = path_base(span_of(library->dlpi_name));
    const char *const *word = census->words;
    char path[PATH_MAX];
    while (*word && !span_contains(name, *word))
        word++;
    if (*word && path_absolute(path, library->dlpi_name))
        libraries_note(path);
    if (word == census->words && !census->first)
        census->first = library->dlpi_name;
    return 0;
}

void *libraries_note_loaded(const char *const *words)
{
    struct census census = {words, NULL};
    dl_iterate_phdr(note_if_wanted, &census);
    return census.first ? dlopen(census.first, RTLD_NOW | RTLD_NOLOAD) : NULL;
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
