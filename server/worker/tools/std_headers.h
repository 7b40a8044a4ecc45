/* What the parts of --std-headers share. */
#ifndef SERVER_WORKER_TOOLS_STD_HEADERS_H
#define SERVER_WORKER_TOOLS_STD_HEADERS_H

#include "server/worker/tools/tool_run.h"

/* Where the text of each header is. The names that programs include only forward to it. */
#define STD_FOLDER "warmjit/std/"

struct std_headers {
    struct spans names;
    struct spans texts;
};

/* Every file that this compiler is given. */
struct std_headers std_headers_for(const struct compiler *compiler);
/* A header's name as a part of an identifier, such as sys_time_h. */
char *std_header_word(struct span name);

/* The include directories of the toolkit that this NVRTC belongs to. */
struct spans toolkit_includes(struct span library);

#endif
