/* The two helpers of --std-headers, which std_headers.c and std_headers_hint.c both call:
 * std_headers_text.c builds the headers, and std_headers_toolkit.c finds the CUDA toolkit's. */
#ifndef SERVER_WORKER_TOOLS_STD_HEADERS_H
#define SERVER_WORKER_TOOLS_STD_HEADERS_H

#include "server/worker/tools/tool_run.h"

/* The folder that has the text of each header. A name that programs include, such as <cstdint>,
 * only forwards to this folder. */
#define STD_FOLDER "warmjit/std/"

struct std_headers {
    struct spans names;
    struct spans texts;
};

/* Returns the name and text of every header that `compiler` is given. */
struct std_headers std_headers_for(const struct compiler *compiler);
/* Returns the header's `name` in a form that can be part of an identifier: sys_time_h for
 * "sys/time.h". */
char *std_header_word(struct span name);

/* Returns the include directories of the toolkit to which the NVRTC at the path `library`
 * belongs. */
struct spans toolkit_includes(struct span library);

#endif
