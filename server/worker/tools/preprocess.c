#include "server/worker/tools/preprocess.h"

#include "server/base/alloc.h"
#include "server/worker/tools/header_owners.h"
#include "server/worker/tools/preprocess_cpp.h"
#include "server/worker/tools/preprocess_hiprtc.h"
#include "server/worker/tools/request_edit.h"

/* The most headers that preprocess_host_code() supplies after finding them missing. */
enum { MISSING_LIMIT = 256 };

/* Each missing header costs another run of the preprocessor, so the usual C++ headers are
 * supplied, empty, from the start. The C headers are not, because a "math.h" may be the user's. */
static const char host_headers[] =
    "algorithm array atomic cassert cfloat chrono climits cmath complex cstddef cstdint cstdio "
    "cstdlib cstring ctime exception fstream functional initializer_list iomanip iosfwd iostream "
    "istream iterator limits map memory mutex new numeric ostream random set sstream stdexcept "
    "string thread tuple type_traits typeinfo unordered_map utility vector";

static bool run_preprocessor(const struct tool_run *run, const struct request *request,
                             struct result *result, struct error *error)
{
    *result = (struct result){0};
    if (request->toolchain.compiler->id == COMPILER_HIPRTC)
        return preprocess_with_hiprtc(run, request, result, error);
    return preprocess_with_cpp(run, request, result, error);
}

/* Makes a transcript of the preprocessor's `result`, and moves any fault into the run's verdict
 * and log. */
static void make_transcript(struct tool_run *run, const struct request *request,
                            const struct result *result, struct transcript *transcript)
{
    *transcript =
        header_owners_transcript(result->outputs[OUTPUT_TEXT], run->plan->request, request);
    if (result->verdict == VERDICT_OK)
        return;
    run->verdict = result->verdict;
    if (result->message.size)
        buffer_printf(&run->log, "error: %.*s\n", SPAN_ARG(result->message));
    else
        buffer_append(&run->log, result->log.data, result->log.size);
}

bool preprocess(struct tool_run *run, const struct request *request, struct transcript *transcript,
                struct error *error)
{
    struct result result;
    if (!run_preprocessor(run, request, &result, error))
        return false;
    make_transcript(run, request, &result, transcript);
    return true;
}

/* Returns the name of the missing <header> that stopped the preprocessor, or NULL. A missing
 * "header" does not count. Clang quotes the #include line in the log, and GCC's output ends with
 * that line. */
static char *missing_header(const struct result *result)
{
    static const char fatal[] = "fatal error: ";
    const char *name = strstr(xstring(result->log), fatal);
    if (result->verdict != VERDICT_SOURCE || !name)
        return NULL;
    name += strlen(fatal);
    if (*name == '\'')
        name++;
    char *header = xstring((struct span){name, strcspn(name, "':\n")});
    char *bracketed = xformat("<%s>", header);
    if (span_contains(result->log, bracketed) ||
        span_contains(result->outputs[OUTPUT_TEXT], bracketed))
        return header;
    return NULL;
}

bool preprocess_host_code(struct tool_run *run, const struct request *request,
                          struct transcript *transcript, struct error *error)
{
    struct request extended = *request;
    struct result result;
    /* hiprtc would find some of the host's headers, but not all that those headers include. */
    if (extended.toolchain.compiler->id == COMPILER_HIPRTC)
        spans_add(&extended.options, span_of("-nostdinc"));
    for (struct span rest = span_of(host_headers); rest.size;)
        header_offer(&extended, span_cut(&rest, ' '), span_of("\n"));
    for (int i = 0;; i++) {
        if (!run_preprocessor(run, &extended, &result, error))
            return false;
        const char *missing = missing_header(&result);
        if (!missing || i == MISSING_LIMIT || spans_have(extended.header_names, span_of(missing)))
            break;
        spans_add(&extended.header_names, span_of(missing));
        spans_add(&extended.header_texts, span_of("\n"));
    }
    make_transcript(run, &extended, &result, transcript);
    return true;
}
