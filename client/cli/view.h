/* What `expand` and `wrap` have in common. Each prints a view of its source. */
#ifndef CLIENT_CLI_VIEW_H
#define CLIENT_CLI_VIEW_H

#include "client/cli/invocation.h"

#define VIEW_OPTIONS                                                           \
    {"arch", required_argument, NULL, OPTION_ARCH},                            \
        {"header", required_argument, NULL, OPTION_HEADER},                    \
        {"name", required_argument, NULL, OPTION_NAME},                        \
        {"std-headers", no_argument, NULL, OPTION_TOOL + WJ_TOOL_STD_HEADERS}, \
        {"hipify", no_argument, NULL, OPTION_TOOL + WJ_TOOL_HIPIFY},           \
    {                                                                          \
        "timeout", required_argument, NULL, OPTION_TIMEOUT                     \
    }

#define VIEW_HELP                                                                    \
    "  --arch TARGET        whose macros to predefine; the default is NVRTC's own\n" \
    "  -o OUT               where to write, instead of standard output\n"            \
    "  -I DIR, -D NAME[=VALUE], --header NAME=FILE, --name NAME, --std-headers,\n"   \
    "  --hipify, --timeout DURATION\n"                                               \
    "                       as for compile\n"

#endif
