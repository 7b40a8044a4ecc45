#include "server/worker/compilers/host_search.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/worker/compilers/printed.h"

/* A look at this notes in the trace that every dependency counts. */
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
    if (request->links) /* it has no front end to do so */
        trace_touched(TRIPWIRE);
    return true;
}

/* A word that names a GCC's directory as clang does, or a file of more words, would hide from
 * is_gccs_own(). */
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

/* As -v does, or an option that puts clang's own command line into the code. */
static bool shows_search(const struct compile_plan *plan, const struct result *result)
{
    struct buffer printed = {0};
    bool shown = printed_read(plan->temporary, &printed).size ||
                 span_contains(result->log, TRIPWIRE) || span_contains(result->log, "InstalledDir");
    buffer_free(&printed);
    for (size_t i = 0; i < OUTPUT_COUNT; i++)
        shown |= span_contains(result->outputs[i], TRIPWIRE);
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

/* Only what was there. The front end may have asked for a missing directory too, and the trace
 * would not show it; but its use of one that exists leaves a dependency below that directory. */
static bool is_of_gcc_search(const struct dependency *dependency)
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

/* An -I that is also a system directory moves behind the others, so the GCC decides its place. */
static bool is_gccs_own(const struct dependency *dependency)
{
    char real[PATH_MAX];
    return dependency->state.kind == PATH_DIRECTORY && !is_in_gcc(dependency) &&
           realpath(dependency->path, real) &&
           matches_any(real, STRINGS("/usr/*++*", "/usr/*-linux*/include", "/opt/rh/*"));
}

void host_search_prune(struct manifest *manifest)
{
    const struct dependency *end = manifest->dependencies + manifest->count;
    const struct dependency *front_end = manifest->dependencies;
    while (front_end < end && strcmp(front_end->path, TRIPWIRE) != 0)
        front_end++;
    bool gcc_counts = front_end == end;
    /* /opt is listed for the newest ROCm, in which a later step can want only device libraries. */
    bool opt_counts = front_end == end;
    for (const struct dependency *dependency = manifest->dependencies; dependency < end;
         dependency++) {
        bool searched = span_starts(span_of(dependency->path), span_of(TRIPWIRE "/"));
        gcc_counts = gcc_counts || searched || is_gccs_own(dependency);
        opt_counts |= strcmp(dependency->path, KEEP_ALL) == 0 ||
                      (dependency > front_end && dependency->read &&
                       matches_any(dependency->path, STRINGS("*.bc")));
    }
    manifest->count = 0;
    for (const struct dependency *dependency = manifest->dependencies; dependency < end;
         dependency++) {
        bool lists_opt = dependency > front_end && dependency->state.hashed &&
                         strcmp(dependency->path, "/opt") == 0;
        bool idle = lists_opt ? !opt_counts : !gcc_counts && is_of_gcc_search(dependency);
        if (!idle && !path_is_under(span_of(dependency->path), span_of(TEMPORARY_ALIAS_TRACED)))
            manifest->dependencies[manifest->count++] = *dependency;
    }
}
