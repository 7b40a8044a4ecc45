#include "common/skip.h"

#include "common/settings.h"
#include "common/span.h"

#define KNOWN_NAMES "nvrtc,nvjitlink,hiprtc,nvcc,triton,ptxas,tileiras,hipcc,host"

static bool list_has(const char *list, struct span name)
{
    for (struct span rest = span_of(list); rest.size;)
        if (span_equal(span_cut(&rest, ','), name))
            return true;
    return false;
}

bool skip_includes(const char *name)
{
    return list_has(setting_text(SETTING_SKIP), span_of(name));
}

bool skip_check(struct error *error)
{
    for (struct span rest = span_of(setting_text(SETTING_SKIP)); rest.size;) {
        struct span name = span_cut(&rest, ',');
        if (name.size && !list_has(KNOWN_NAMES, name))
            return error_set(error, ERROR_INVALID,
                             "%s has the unknown name \"%.*s\"; expected any of " KNOWN_NAMES,
                             setting_name(SETTING_SKIP), SPAN_ARG(name));
    }
    return true;
}
