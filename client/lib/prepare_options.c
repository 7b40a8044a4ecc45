#include "client/lib/prepare_options.h"

static bool has_any(struct spans options, const char *const *spellings)
{
    for (; *spellings; spellings++)
        for (size_t i = 0; i < options.count; i++)
            if (span_is(options.items[i], *spellings))
                return true;
    return false;
}

/* Adds an option to `options`, unless any spelling of the option is already there or among the
 * caller's `own` options. `spellings` ends with NULL, and is NULL if no option is needed. */
static bool add_implied(struct preparation *preparation, struct spans *options, struct spans own,
                        const char *const *spellings)
{
    if (!spellings || has_any(*options, spellings) || has_any(own, spellings))
        return true;
    return preparation_add(preparation, options, span_of(spellings[0]));
}

bool prepare_options(struct preparation *preparation, const wj_request *request,
                     const wj_request *link, struct span arch, struct request *out)
{
    const struct compiler *compiler = out->toolchain.compiler;
    struct spans own = request->fields.options;
    struct spans *options = &out->options;
    *options = (struct spans){0};
    if (arch.data) {
        struct span target;
        if (!preparation_join(preparation, JOINED(span_of(compiler->target_option), arch),
                              &target) ||
            !preparation_add(preparation, options, target))
            return false;
    }

    const char *const *link_option = NULL;
    if (link)
        link_option = compiler->linkable_options[link->lto];
    else if (request->lto)
        link_option = compiler->lto_option;
    if (!add_implied(preparation, options, own, link_option))
        return false;

    for (unsigned kind = 0; kind < OUTPUT_COUNT; kind++)
        if (request->fields.outputs & 1U << kind &&
            !add_implied(preparation, options, own, compiler->output_options[kind]))
            return false;
    for (size_t i = 0; i < own.count; i++)
        if (!preparation_add(preparation, options, own.items[i]))
            return false;
    return true;
}
