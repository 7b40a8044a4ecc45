#include "server/worker/tools/preprocess.h"

#include "server/base/alloc.h"
#include "server/worker/tools/header_owners.h"
#include "server/worker/tools/preprocess_cpp.h"
#include "server/worker/tools/preprocess_hiprtc.h"
#include "server/worker/tools/request_edit.h"

enum { MISSING_LIMIT = 256 };

/* Each missing header costs another run, so the usual ones are supplied from the start. C's are
 * not, since a "math.h" may be the user's. */
static const char host_headers[] =
    "algorithm array atomic cassert cfloat chrono climits cmath complex cstddef cstdint cstdio "
    "cstdlib cstring ctime exception fstream functional initializer_list iomanip iosfwd iostream "
    "istream iterator limits map memory mutex new numeric ostream random set sstream stdexcept "
    "string thread tuple type_traits typeinfo unordered_map utility vector";

static bool run_preprocessor(const struct tool_run *run, const struct request *request,
                             struct result *result, struct error *error)
{
    *result = (struct result){0};
    return request->toolchain.compiler->id == COMPILER_HIPRTC
               ? preprocess_with_hiprtc(run, request, result, error)
               : preprocess_with_cpp(run, request, result, error);
}

static void conclude(struct tool_run *run, const struct request *request,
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
    conclude(run, request, &result, transcript);
    return true;
}

/* The name of the <header> that stopped the preprocessor, or NULL. Clang quotes the #include in its
 * log, and GCC's transcript ends with it. */
static char *missing_header(const struct result *result)
{
    static const char fatal[] = "fatal error: ";
    const char *name = strstr(xstring(result->log), fatal);
    if (result->verdict != VERDICT_SOURCE || !name)
        return NULL;
    name += strlen(fatal);
    name += *name == '\'';
    char *header = xstring((struct span){name, strcspn(name, "':\n")});
    char *bracketed = xformat("<%s>", header);
    return span_contains(result->log, bracketed) ||
                   span_contains(result->outputs[OUTPUT_TEXT], bracketed)
               ? header
               : NULL;
}

bool preprocess_host_code(struct tool_run *run, const struct request *request,
                          struct transcript *transcript, struct error *error)
{
    struct request own = *request;
    struct result result;
    if (own.toolchain.compiler->id == COMPILER_HIPRTC)
        spans_add(&own.options, span_of("-nostdinc")); /* it finds half of the host's */
    for (struct span rest = span_of(host_headers); rest.size;)
        header_offer(&own, span_cut(&rest, ' '), span_of("\n"));
    for (int i = 0;; i++) {
        if (!run_preprocessor(run, &own, &result, error))
            return false;
        const char *missing = i < MISSING_LIMIT ? missing_header(&result) : NULL;
        if (!missing || spans_have(own.header_names, span_of(missing)))
            break;
        spans_add(&own.header_names, span_of(missing));
        spans_add(&own.header_texts, span_of("\n"));
    }
    conclude(run, &own, &result, transcript);
    return true;
}
