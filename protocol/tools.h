/* The source tools and views that a request can ask for. server/worker/tools runs them. */
#ifndef PROTOCOL_TOOLS_H
#define PROTOCOL_TOOLS_H

#include "protocol/wire.h"

/* In the order of the public wj_tool and wj_view. A set of tools has bit `1 << tool` for each. */
enum tool { TOOL_STD_HEADERS, TOOL_WRAP, TOOL_HIPIFY, TOOL_COUNT };
enum source_view {
    VIEW_NONE,
    VIEW_REWRITTEN,
    VIEW_EXPANDED,
    VIEW_EXPANDED_ALL,
    VIEW_SKIPPED,
    VIEW_KERNELS,
    VIEW_COUNT,
};

const char *view_name(enum source_view view);

void tools_put(struct writer *writer, unsigned tools);
/* Both fail on a name from a later release, since to ignore it would give another answer. */
bool tools_get(wire_value list, unsigned *tools, struct error *error);
bool view_get(wire_value name, enum source_view *view, struct error *error);

#endif
