#include "server/worker/backends/host_search.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/worker/session.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* A look at this notes in the trace that every fact counts. */
#define KEEP_ALL TRIPWIRE "/keep all"

static bool matches_any(const char *text, const char *const *patterns)
{
    while (*patterns && fnmatch(*patterns, text, 0) != 0)
        patterns++;
    return *patterns;
}

bool host_search_begin(const struct request *request, struct error *error)
{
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
        named = matches_any(word, LIST("*/usr/lib*/gcc*", "*/opt/rh/*", "@*", "*[ =]@*",
                                       "*--config*", "*--gcc-*", "*--sysroot*"));
        free(word);
    }
    return named;
}

/* As -v does, or an option that puts clang's own command line into the code. */
static bool shows_search(const struct compile_plan *plan, const struct result *result)
{
    struct buffer printed = {0};
    bool shown = session_printed(plan->temporary, &printed).size ||
                 span_contains(result->log, TRIPWIRE) || span_contains(result->log, "InstalledDir");
    buffer_free(&printed);
    for (size_t i = 0; i < OUTPUT_COUNT && !plan->build_pch; i++)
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

static bool is_in_gcc(const struct fact *fact)
{
    return matches_any(fact->path, LIST("/usr/lib*/gcc*", "/opt/rh", "/opt/rh/*"));
}

/* Only what was there. The front end may have asked for a missing directory too, and the trace
 * would not show it; but its use of one that exists leaves a fact below that directory. */
static bool is_of_gcc_search(const struct fact *fact)
{
    static const char *const beside_gcc[] = {"/usr/lib32",         "/usr/libx32",
                                             "/usr/include",       "/usr/include/*-linux-gnu",
                                             "/usr/local/include", NULL};
    if (fact->seen.kind == PATH_FILE)
        return !fact->opened && is_in_gcc(fact) &&
               span_is(path_base(span_of(fact->path)), "crtbegin.o");
    return fact->seen.kind == PATH_DIRECTORY &&
           (is_in_gcc(fact) || (!fact->seen.hashed && matches_any(fact->path, beside_gcc)));
}

/* An -I that is also a system directory moves behind the others, so the GCC decides its place. */
static bool is_gccs_own(const struct fact *fact)
{
    char real[PATH_MAX];
    return fact->seen.kind == PATH_DIRECTORY && !is_in_gcc(fact) && realpath(fact->path, real) &&
           matches_any(real, LIST("/usr/*++*", "/usr/*-linux*/include", "/opt/rh/*"));
}

/* A PCH passes on its facts as opened, and has these only if they counted for it. No compile opens
 * one, so they are how it says that they did. */
static bool can_carry_word(const struct fact *fact)
{
    return !fact->seen.hashed && is_of_gcc_search(fact);
}

void host_search_prune(struct manifest *manifest)
{
    const struct fact *end = manifest->facts + manifest->count;
    const struct fact *front_end = manifest->facts;
    while (front_end < end && strcmp(front_end->path, TRIPWIRE) != 0)
        front_end++;
    bool gcc_counts = front_end == end;
    bool has_carrier = false;
    /* /opt is listed for the newest ROCm, in which a later step can want only device libraries. */
    bool opt_counts = front_end == end;
    for (const struct fact *fact = manifest->facts; fact < end; fact++) {
        bool searched = span_starts(span_of(fact->path), span_of(TRIPWIRE "/"));
        bool carries = can_carry_word(fact);
        has_carrier |= carries;
        gcc_counts = gcc_counts || searched || (carries && fact->opened) || is_gccs_own(fact);
        opt_counts |= strcmp(fact->path, KEEP_ALL) == 0 ||
                      (fact > front_end && fact->read && matches_any(fact->path, LIST("*.bc")));
    }
    gcc_counts |= !has_carrier;
    manifest->count = 0;
    for (const struct fact *fact = manifest->facts; fact < end; fact++) {
        bool lists_opt = fact > front_end && fact->seen.hashed && strcmp(fact->path, "/opt") == 0;
        bool idle = lists_opt ? !opt_counts : !gcc_counts && is_of_gcc_search(fact);
        if (!idle && !path_is_under(span_of(fact->path), span_of(TEMPORARY_ALIAS_TRACED)))
            manifest->facts[manifest->count++] = *fact;
    }
}
