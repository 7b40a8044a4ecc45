#include "client/shim/toolchain.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/shim/intercepts.h"
#include "client/shim/mapped.h"
#include "client/shim/vendor.h"
#include "common/files.h"
#include "common/handoff.h"
#include "common/loaded.h"

enum { FILE_LIMIT = 64, NAME_LIMIT = 128 };

/* The result of searching the loaded libraries for a compiler's files. */
struct survey {
    const void *address; /* in the compiler's library */
    const struct vendor *vendor;
    /* An address in each file. A file follows its dependencies, and the compiler's library is last.
     */
    const void *addresses[FILE_LIMIT];
    size_t count;
    bool incomplete;
    /* A function that the program imports and the shim does not export, so calls go unseen. */
    char unknown_import[NAME_LIMIT];
};

/* A survey with the paths of the files. Toolchains are added to the front of a list and never
 * freed, so no lock is needed. */
struct mapped_toolchain {
    struct mapped_toolchain *next;
    struct survey survey;
    uint64_t unloads;
    _Atomic uint64_t loads; /* the count of loads at which the survey was last confirmed */
    const struct mapping *files[FILE_LIMIT];
    struct span paths[FILE_LIMIT];
};

static _Atomic(struct mapped_toolchain *) toolchains;

static bool is_named_like(const char *path, const char *const *starts)
{
    for (; *starts; starts++)
        if (span_starts(path_base(span_of(path)), span_of(*starts)))
            return true;
    return false;
}

/* The libraries whose dependencies are being added, innermost first. This detects a cycle. */
struct chain {
    const void *dynamic;
    const struct chain *outer;
};

static void add_with_dependencies(struct survey *survey, const struct loaded *library,
                                  const struct chain *outer)
{
    if (loaded_is_libc(library))
        return;
    for (size_t i = 0; i < survey->count; i++)
        if (survey->addresses[i] == library->dynamic)
            return;
    for (const struct chain *link = outer; link; link = link->outer)
        if (link->dynamic == library->dynamic)
            return;

    struct loaded needed;
    const char *name;
    for (size_t place = 0; (name = loaded_next_needed(library, &place));)
        if (loaded_named(name, &needed))
            add_with_dependencies(survey, &needed, &(struct chain){library->dynamic, outer});
    if (survey->count == FILE_LIMIT)
        survey->incomplete = true;
    if (!survey->incomplete)
        survey->addresses[survey->count++] = library->dynamic;
}

static bool is_linked_to(const struct loaded *library, const struct vendor *vendor)
{
    const char *name;
    for (size_t place = 0; (name = loaded_next_needed(library, &place));)
        if (is_named_like(name, vendor->file_names))
            return true;
    return false;
}

/* A visitor. Adds a companion that the compiler opens with dlopen(), and checks the imports of a
 * library that is linked to the compiler. Returns false to go on to the next library. */
static bool survey_library(const struct loaded *library, void *context)
{
    struct survey *survey = context;
    if (is_named_like(library->path, survey->vendor->compiler->opened_names))
        add_with_dependencies(survey, library, NULL);
    if (!is_linked_to(library, survey->vendor))
        return false;
    const char *name;
    for (size_t place = 0; (name = loaded_next_import(library, &place));)
        if (intercept_is_unknown(survey->vendor, name))
            snprintf(survey->unknown_import, NAME_LIMIT, "%s", name);
    return false;
}

/* Runs as a visitor of the first loaded library, only to hold the loader's lock, so that no library
 * is unloaded during the survey. */
static bool take_survey(const struct loaded *first, void *context)
{
    (void)first;
    struct survey *survey = context;
    struct loaded library = {0};
    loaded_visit(survey_library, survey);
    if (loaded_at(survey->address, &library))
        add_with_dependencies(survey, &library, NULL);
    if (!survey->count || survey->addresses[survey->count - 1] != library.dynamic)
        survey->incomplete = true;
    return true;
}

static bool surveys_agree(const struct survey *a, const struct survey *b)
{
    return a->count == b->count && a->incomplete == b->incomplete &&
           memcmp(a->addresses, b->addresses, a->count * sizeof *a->addresses) == 0 &&
           strcmp(a->unknown_import, b->unknown_import) == 0;
}

static struct mapped_toolchain *add_toolchain(const struct survey *survey, struct loaded_counts now)
{
    struct mapped_toolchain *toolchain = calloc(1, sizeof *toolchain);
    if (!toolchain)
        return NULL;
    toolchain->survey = *survey;
    toolchain->unloads = now.unloads;
    toolchain->loads = now.loads;
    struct buffer maps = {0};
    size_t found = 0;
    for (; found < survey->count; found++) {
        toolchain->files[found] = mapping_at(survey->addresses[found], &maps);
        if (!toolchain->files[found])
            break;
        toolchain->paths[found] = span_of(toolchain->files[found]->path);
    }
    buffer_free(&maps);
    if (found < survey->count) {
        free(toolchain);
        return NULL;
    }
    handoff_before_store(&toolchains);
    while (!atomic_compare_exchange_weak(&toolchains, &toolchain->next, toolchain))
        continue;
    return toolchain;
}

/* Returns the toolchain of the library that holds `address`, or NULL. The survey is repeated
 * only if a library has been loaded or unloaded since. */
static struct mapped_toolchain *find_toolchain(const struct vendor *vendor, const void *address)
{
    struct loaded_counts now = loaded_counts();
    struct mapped_toolchain *known = toolchains;
    handoff_after_load(&toolchains);
    while (known && known->survey.address != address)
        known = known->next;
    if (known && known->unloads != now.unloads)
        known = NULL;
    if (known && known->loads == now.loads)
        return known;

    struct survey survey = {.address = address, .vendor = vendor};
    loaded_visit(take_survey, &survey);
    if (!known || !surveys_agree(&known->survey, &survey))
        return add_toolchain(&survey, now);
    known->loads = now.loads;
    return known;
}

static bool report_replaced(const char *file, struct error *error)
{
    return error_set(error, ERROR_HANDBACK, "%s has been replaced since the program loaded it",
                     file);
}

bool toolchain_describe(const struct vendor *vendor, const void *address,
                        struct toolchain_spec *spec, struct error *error)
{
    struct mapped_toolchain *toolchain = find_toolchain(vendor, address);
    if (!toolchain || toolchain->survey.incomplete)
        return error_set(error, ERROR_HANDBACK, "the compiler's files cannot all be named");
    size_t companions = toolchain->survey.count - 1;
    const char *library = toolchain->files[companions]->path;
    if (!is_named_like(library, vendor->file_names))
        return error_set(error, ERROR_HANDBACK, "the compiler is built into %s", library);
    for (size_t i = 0; i < companions; i++)
        if (!mapping_is_current(toolchain->files[i]))
            return report_replaced("a companion of the compiler", error);
    if (!mapping_is_current(toolchain->files[companions]))
        return report_replaced("the compiler's library", error);
    if (toolchain->survey.unknown_import[0])
        return error_set(error, ERROR_HANDBACK,
                         "the program is linked to %s, which is newer than this warmjit",
                         toolchain->survey.unknown_import);

    spec->compiler = vendor->compiler;
    spec->library = toolchain->paths[companions];
    spec->companions = (struct spans){toolchain->paths, companions};
    return true;
}
