/* Recognises the headers of libcu++ and libstdc++, which searches of a compile's texts
 * skip. Those headers define source_location, and so name __builtin_FILE in every compile that
 * includes them. But a program gets its own path that way only if its own text names
 * source_location. */
#ifndef SERVER_WORKER_TRACE_STANDARD_HEADER_H
#define SERVER_WORKER_TRACE_STANDARD_HEADER_H

#include "common/span.h"

static inline bool is_standard_header(struct span path)
{
    return span_contains(path, "/cuda/std/") || span_contains(path, "/cuda/__") ||
           span_contains(path, "/include/c++/");
}

#endif
