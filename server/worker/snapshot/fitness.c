#include "server/worker/snapshot/fitness.h"

#include <stdlib.h>

#include "common/files.h"
#include "server/worker/trace/trace.h"

/* A source that includes itself would read the stand-in's padded text. The tripwire (see
 * REREAD_MARK) catches every such source, but only after a wasted compile. This catches the
 * obvious cases first. */
static bool may_include_itself(const struct request *request)
{
    struct span name = span_of("default_program");
    if (request->name.size)
        name = path_base(request->name);
    for (struct span rest = request->source; rest.size;) {
        struct span line = span_cut(&rest, '\n');
        if ((span_contains(line, "include") || span_contains(line, "embed")) &&
            (span_contains(line, "_FILE_") || memmem(line.data, line.size, name.data, name.size)))
            return true;
    }
    return false;
}

static bool are_one_line_each(struct spans list)
{
    for (size_t i = 0; i < list.count; i++)
        if (!list.items[i].size || span_contains(list.items[i], "\n") ||
            span_contains(list.items[i], "\r"))
            return false;
    return true;
}

const char *why_unfit_for_stages(const struct request *request)
{
    if (request_mentions(request) & MENTIONS_TIME)
        return "the request mentions the date or time";
    if (span_contains(request->source, "nv_mangled_name"))
        return "the source mentions nv_mangled_name";
    if (may_include_itself(request))
        return "the source may include itself";
    if (!are_one_line_each(request->name_expressions))
        return "a name expression is empty or has several lines";
    return NULL;
}

bool spans_equal(struct spans a, struct spans b)
{
    if (a.count != b.count)
        return false;
    for (size_t i = 0; i < a.count; i++)
        if (!span_equal(a.items[i], b.items[i]))
            return false;
    return true;
}

/* Returns the options of `request` without the -D options that can be deferred. The caller frees
 * the items. */
static struct spans fixed_options(const struct request *request)
{
    struct defines defines;
    defines_find(&defines, request);
    return options_without(request, &defines);
}

bool starts_alike(const struct request *a, const struct request *b)
{
    struct name_parts names[] = {name_split(a->name), name_split(b->name)};
    struct spans options[] = {fixed_options(a), fixed_options(b)};
    bool alike = !a->name.data == !b->name.data && !names[0].stem.size == !names[1].stem.size &&
                 span_equal(names[0].directory, names[1].directory) &&
                 span_equal(names[0].extension, names[1].extension) &&
                 spans_equal(options[0], options[1]) &&
                 spans_equal(a->header_names, b->header_names) &&
                 spans_equal(a->header_texts, b->header_texts) &&
                 (!(a->traits & TRAIT_DIRECTORY) ||
                  (span_equal(a->cwd, b->cwd) && span_equal(a->pwd, b->pwd)));
    free(options[0].items);
    free(options[1].items);
    return alike;
}
