/* The wire names of the source tools and source views that a request can ask for. A tool rewrites
 * the source before the compile; a view returns text instead of code. server/worker/tools
 * implements both. */
#ifndef PROTOCOL_TOOLS_H
#define PROTOCOL_TOOLS_H

#include "protocol/wire.h"

/* Both enums have the order of the public wj_tool and wj_view. A set of tools is a mask with bit `1
 * << tool` for each member. */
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

/* Writes a set of tools as a list of names. */
void tools_put(struct writer *writer, unsigned tools);
/* tools_get() and view_get() fail with ERROR_HANDBACK on an unknown name, as from a later release,
 * since ignoring the name would give a different answer. A missing view is VIEW_NONE. */
bool tools_get(wire_value list, unsigned *tools, struct error *error);
bool view_get(wire_value name, enum source_view *view, struct error *error);

#endif
