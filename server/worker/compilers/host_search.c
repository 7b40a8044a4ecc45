#include "server/worker/compilers/host_search.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/worker/compilers/printed.h"

/* Touching this path leaves a mark in the trace, which tells host_search_prune() to keep
 * everything. */
#define KEEP_ALL TRIPWIRE "/keep all"

static bool matches_any(const char *text, const char *const *patterns)
{
    while (*patterns && fnmatch(*patterns, text, 0) != 0)
        patterns++;
    return *patterns;
}

bool host_search_begin(const struct request *request, struct error *error)
{
    if (!request->links && request->traits & TRAIT_UNVETTED)
        return true; /* with no TRIPWIRE in the trace, every dependency counts */
    if (!directory_create(TRIPWIRE))
        return error_errno(error, ERROR_SERVICE, "cannot create a temporary directory");
    if (request->links) /* a link has no front end that would look at TRIPWIRE */
        trace_touched(TRIPWIRE);
    return true;
}

/* Whether an option or a variable may name a directory of GCC's in a way that
 * is_gcc_include_alias() would miss: by the same spelling as Clang's search, or through a file of
 * more options. */
static bool may_name_gcc(struct spans words)
{
    bool named = false;
    for (size_t i = 0; i < words.count && !named; i++) {
        char *word = xstring(words.items[i]);
        named = matches_any(word, STRINGS("*/usr/lib*/gcc*", "*/opt/rh/*", "@*", "*[ =]@*",
                                          "*--config*", "*--gcc-*", "*--sysroot*"));
        free(word);
    }
    return named;
}

/* Whether the search's findings appear in the messages, as under -v, or in the output, as under an
 * option that records Clang's command line. */
static bool shows_search(const struct compile_plan *plan, const struct result *result)
{
    struct buffer printed = {0};
    bool shown = printed_read(plan->temporary, &printed).size ||
                 span_contains(result->log, TRIPWIRE) || span_contains(result->log, "InstalledDir");
    buffer_free(&printed);
    for (size_t i = 0; i < OUTPUT_COUNT; i++)
        if (span_contains(result->outputs[i], TRIPWIRE))
            shown = true;
    return shown;
}

void host_search_end(const struct compile_plan *plan, const struct result *result)
{
    const struct request *request = plan->request;
    if (result->status || shows_search(plan, result) || may_name_gcc(request->options) ||
        may_name_gcc(request->toolchain.environment))
        trace_touched(KEEP_ALL);
}

static bool is_in_gcc(const struct dependency *dependency)
{
    return matches_any(dependency->path, STRINGS("/usr/lib*/gcc*", "/opt/rh", "/opt/rh/*"));
}

/* Whether the search for GCC explains `dependency`. Only a path that exists qualifies. The front
 * end may also have asked for a missing directory, and the trace could not tell the two requests
 * apart. But if the front end uses an existing directory, another dependency lies below the
 * directory. */
static bool is_from_gcc_search(const struct dependency *dependency)
{
    static const char *const beside_gcc[] = {"/usr/lib32",         "/usr/libx32",
                                             "/usr/include",       "/usr/include/*-linux-gnu",
                                             "/usr/local/include", NULL};
    if (dependency->state.kind == PATH_FILE)
        return !dependency->opened && is_in_gcc(dependency) &&
               span_is(path_base(span_of(dependency->path)), "crtbegin.o");
    return dependency->state.kind == PATH_DIRECTORY &&
           (is_in_gcc(dependency) ||
            (!dependency->state.hashed && matches_any(dependency->path, beside_gcc)));
}

/* Whether `dependency` is another name for an include directory of GCC's. Clang moves an -I that is
 * also a system directory behind the other -I directories, so the GCC affects the search order. */
static bool is_gcc_include_alias(const struct dependency *dependency)
{
    char real[PATH_MAX];
    return dependency->state.kind == PATH_DIRECTORY && !is_in_gcc(dependency) &&
           realpath(dependency->path, real) &&
           matches_any(real, STRINGS("/usr/*++*", "/usr/*-linux*/include", "/opt/rh/*"));
}

void host_search_prune(struct manifest *manifest)
{
    /* Dependencies are in the order of first use, and TRIPWIRE marks where the front end began. */
    const struct dependency *end = manifest->dependencies + manifest->count;
    const struct dependency *front_end = manifest->dependencies;
    while (front_end < end && strcmp(front_end->path, TRIPWIRE) != 0)
        front_end++;
    bool gcc_matters = front_end == end;
    /* Clang lists /opt to find the newest ROCm. After the front end, a step can only want device
     * libraries from there, so the listing matters only if bitcode was read. */
    bool opt_matters = front_end == end;
    for (const struct dependency *dependency = manifest->dependencies; dependency < end;
         dependency++) {
        if (span_starts(span_of(dependency->path), span_of(TRIPWIRE "/")))
            gcc_matters = true;
        if (!gcc_matters)
            gcc_matters = is_gcc_include_alias(dependency);
        if (strcmp(dependency->path, KEEP_ALL) == 0 ||
            (dependency > front_end && dependency->read &&
             matches_any(dependency->path, STRINGS("*.bc"))))
            opt_matters = true;
    }
    manifest->count = 0;
    for (const struct dependency *dependency = manifest->dependencies; dependency < end;
         dependency++) {
        bool lists_opt = dependency > front_end && dependency->state.hashed &&
                         strcmp(dependency->path, "/opt") == 0;
        bool matters = opt_matters;
        if (!lists_opt)
            matters = gcc_matters || !is_from_gcc_search(dependency);
        if (matters && !path_is_under(span_of(dependency->path), span_of(TEMPORARY_ALIAS_TRACED)))
            manifest->dependencies[manifest->count++] = *dependency;
    }
}
