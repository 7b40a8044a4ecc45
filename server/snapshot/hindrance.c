#include "server/snapshot/hindrance.h"

#include <stdlib.h>

#include "server/base/alloc.h"

#define BEFORE_INCLUDE "before the #include at line %d"

static char *describe_option(const struct request *request)
{
    for (size_t i = 0, width; i < request->options.count; i += width) {
        unsigned traits =
            compiler_option_traits(request->toolchain.compiler, request->options, i, &width);
        if (traits & (TRAIT_BYPASS | TRAIT_NO_SNAPSHOT))
            return xformat("the option %.*s rules snapshots out",
                           SPAN_ARG(request->options.items[i]));
    }
    return xformat("an environment variable of the compiler's rules snapshots out");
}

/* For a request that has no outline. */
static char *describe_request(const struct request *request)
{
    if (request->links || request->view)
        return NULL;
    if (request->traits & (TRAIT_BYPASS | TRAIT_NO_SNAPSHOT))
        return describe_option(request);
    const char *why = request_find_unfitness(request);
    if (!why)
        return NULL;
    return xstring(span_of(why));
}

/* Names a macro that differs between requests, and that the compiler needs before the #include. */
static char *describe_macro(const struct stages *stages, int line)
{
    const struct outline *outline = stages->outline;
    for (size_t i = 0; i < outline->whole.defined.count; i++) {
        struct span name = outline->whole.defined.items[i].name;
        if (!outline->similarity.varies[i])
            continue;
        if (outline->macro_deadlines[i] < line)
            return xformat("the macro %.*s varies, and line %d names it " BEFORE_INCLUDE,
                           SPAN_ARG(name), outline->macro_deadlines[i] + 1, line);
        if (family_deadline(&outline->whole.family, OBSTACLE_MACRO, name, outline->whole.prefix) <
            line)
            return xformat("the macro %.*s varies, and a header or a diagnostic names it",
                           SPAN_ARG(name));
    }
    return NULL;
}

/* Says why the source has no cut just after the #include at `line`, or returns NULL if it has. */
static char *describe_missing_cut(const struct outline *outline, int line)
{
    struct cut_search search = cuts_begin(outline->whole.prefix);
    struct cut last = search.cut;
    while (last.line < line && cuts_next(&search)) {
        if (outline->has_steps && search.cut.after_line_directive)
            return xformat("a #line comes " BEFORE_INCLUDE, line);
        last = search.cut;
    }
    if (last.line < line)
        return xformat("the source cannot be cut between line %d and the #include at line %d, "
                       "because of a #line, a trigraph, a digraph, a lone carriage return or an "
                       "open bracket",
                       last.line, line);
    if (last.after_kernel && last.offset > outline->shared)
        return xformat("the #include at line %d follows a kernel, or shares a conditional or a "
                       "bracket with one",
                       line);
    return NULL;
}

/* Finds the most recently used snapshot that has read the #include at `line` too, but after other
 * text. Returns how many bytes the two sources start alike, or SIZE_MAX if there is none. */
static size_t shared_with_snapshots(const struct outline *outline, int line)
{
    struct span text = outline_lines(outline, line);
    struct span include = span_from(text, outline_lines(outline, line - 1).size);
    size_t shared = SIZE_MAX;
    for (const struct snapshot *snapshot = NULL; (snapshot = snapshots_next(snapshot));) {
        struct span other = snapshot->point.prefix;
        if (digest_equal(&snapshot->point.family, &outline->whole.family) &&
            other.size >= include.size && !span_starts(outline->whole.prefix, other) &&
            span_equal(span_from(other, other.size - include.size), include))
            shared = shared_start(text, other);
    }
    return shared;
}

/* Compares the request with earlier requests that had the #include at `line`. */
static char *describe_difference(const struct request *request, const struct stages *stages,
                                 int line)
{
    const struct outline *outline = stages->outline;
    const struct similarity *similarity = &outline->similarity;
    struct span text = outline_lines(outline, line);
    if (similarity->is_first)
        return family_describe_difference(&outline->whole.family, text);
    size_t shared = shared_with_snapshots(outline, line);
    if (similarity->had_include && similarity->shared < text.size)
        shared = similarity->shared;
    if (shared < text.size) {
        int differing = 1;
        for (size_t i = 0; i < shared; i++)
            if (text.data[i] == '\n')
                differing++;
        return xformat(
            "line %d differs from an earlier request's, and the last #include is at line %d",
            differing, line);
    }
    if (similarity->had_include && similarity->has_other_name && !outline->has_steps &&
        stages->name_deadline < line)
        return xformat(
            "the name %.*s differs from the last request's, and may be used " BEFORE_INCLUDE,
            SPAN_ARG(request->name), line);
    return NULL;
}

static char *describe_source(const struct request *request, const struct attempt *attempt)
{
    const struct outline *outline = attempt->outline;
    int line = outline->last_include_line;
    if (family_is_hopeless(&outline->whole.family))
        return xformat("too many compiles with these options could not be resumed");
    if (!line || attempt->resumed_at >= line)
        return NULL;
    if (family_deadline(&outline->whole.family, OBSTACLE_CUT, span_of(""), outline->whole.prefix) <
        line)
        return xformat("an earlier compile could not be paused after the #include at line %d",
                       line);
    if (!attempt->was_staged)
        return NULL;
    char *description = describe_macro(&attempt->stages, line);
    if (!description)
        description = describe_missing_cut(outline, line);
    if (!description)
        description = describe_difference(request, &attempt->stages, line);
    return description;
}

char *hindrance_describe(const struct request *request, const struct attempt *attempt,
                         wire_value done)
{
    if (!snapshots_are_enabled())
        return NULL;
    if (!attempt->outline)
        return describe_request(request);
    struct span unfitness = get_bytes(get_field(done, "unfit"));
    if (unfitness.size)
        return xstring(unfitness);
    if (*attempt->declined)
        return xformat("the compile had to start again, since %s", attempt->declined);
    return describe_source(request, attempt);
}
