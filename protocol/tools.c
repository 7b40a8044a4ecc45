#include "protocol/tools.h"

static const char *const tool_names[TOOL_COUNT] = {"std-headers", "wrap", "hipify"};
static const char *const view_names[VIEW_COUNT] = {"none",         "rewritten", "expanded",
                                                   "expanded-all", "skipped",   "kernels"};

const char *view_name(enum source_view view)
{
    return view_names[view];
}

void tools_put(struct writer *writer, unsigned tools)
{
    put_names(writer, tool_names, TOOL_COUNT, tools);
}

static bool fail_on_unknown_name(const char *what, struct span name, struct error *error)
{
    return error_set(error, ERROR_HANDBACK, "warmjit %s knows no %s \"%.*s\"", WARMJIT_VERSION,
                     what, SPAN_ARG(name));
}

bool tools_get(wire_value list, unsigned *tools, struct error *error)
{
    *tools = 0;
    for (size_t i = 0; i < get_count(list); i++) {
        struct span name = get_bytes(get_item(list, i));
        unsigned tool = span_index(name, tool_names, TOOL_COUNT);
        if (tool == TOOL_COUNT)
            return fail_on_unknown_name("tool", name, error);
        *tools |= 1U << tool;
    }
    return true;
}

bool view_get(wire_value name, enum source_view *view, struct error *error)
{
    *view = VIEW_NONE;
    if (name)
        *view = span_index(get_bytes(name), view_names, VIEW_COUNT);
    if (*view == VIEW_COUNT)
        return fail_on_unknown_name("view", get_bytes(name), error);
    return true;
}
