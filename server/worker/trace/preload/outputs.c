#include "server/worker/trace/preload/outputs.h"

#include <unistd.h>

#include "common/paths.h"
#include "protocol/request.h"
#include "server/worker/trace/preload/report.h"

/* Clang writes NAME.o as NAME-RANDOM.o.tmp, and LLVM's other tools as NAME.o.temp-stream-RANDOM.
 * The file is then renamed. */
static bool is_temporary_name(struct span path, struct span output)
{
    struct span stem = path_without_extension(output);
    if (!span_starts(path, stem) || span_contains(span_from(path, stem.size), "/"))
        return false;
    if (span_starts(path, output) &&
        span_starts(span_from(path, output.size), span_of(".temp-stream-")))
        return true;
    return span_starts(span_from(path, stem.size), span_of("-")) &&
           span_is(path_extension(path), ".tmp");
}

const char *outputs_redirect(const char *path)
{
    static const char *const variables[SLOT_COUNT] = {
        TRACED_OUTPUT_VARIABLE "0", TRACED_OUTPUT_VARIABLE "1", TRACED_OUTPUT_VARIABLE "2"};
    static const char *const files[SLOT_COUNT] = {
        REDIRECTED_DIRECTORY "/0", REDIRECTED_DIRECTORY "/1", REDIRECTED_DIRECTORY "/2"};
    const char *output = variable_in(environ, variables[SLOT_OUTPUT]);
    if (!path || !output)
        return path;
    for (enum output_slot slot = 0; slot < SLOT_COUNT; slot++) {
        const char *named = variable_in(environ, variables[slot]);
        if (named && strcmp(path, named) == 0)
            return files[slot];
    }
    if (is_temporary_name(span_of(path), span_of(output)))
        return REDIRECTED_DIRECTORY "/temporary";
    return path;
}
