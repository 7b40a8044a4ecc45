#include "server/worker/tools/preprocess.h"

#include <sys/stat.h>

#include "common/files.h"
#include "rewrite/edit.h"
#include "server/base/alloc.h"
#include "server/worker/tools/device_headers.h"
#include "server/worker/trace/comgr_directory.h"
#include "server/worker/trace/trace.h"

enum { MISSING_LIMIT = 256 };

/* Each missing header costs another run, so the usual ones are supplied from the start. C's are
 * not, since a "math.h" may be the user's. */
static const char host_headers[] =
    "algorithm array atomic cassert cfloat chrono climits cmath complex cstddef cstdint cstdio "
    "cstdlib cstring ctime exception fstream functional initializer_list iomanip iosfwd iostream "
    "istream iterator limits map memory mutex new numeric ostream random set sstream stdexcept "
    "string thread tuple type_traits typeinfo unordered_map utility vector";

struct span program_name(const struct request *request)
{
    bool nvrtc = request->toolchain.compiler->id == COMPILER_NVRTC;
    return request->name.size ? request->name
                              : span_of(nvrtc ? "default_program" : "CompileSource");
}

/* ---- Whose a header is. ---- */

/* Clang puts "./" before what it finds in the working directory, and before some other names. */
static const struct span *in_memory(const struct request *request, struct span path)
{
    struct span bare = span_starts(path, span_of("./")) ? span_from(path, 2) : path;
    for (size_t i = 0; i < request->header_names.count; i++)
        if (span_equal(request->header_names.items[i], path) ||
            span_equal(request->header_names.items[i], bare))
            return &request->header_texts.items[i];
    return NULL;
}

static bool is_toolkit(struct span directory)
{
    static const char *const landmarks[] = {"cuda_runtime.h", "cuda/std/version", "cub/cub.cuh",
                                            "hip/hip_runtime.h"};
    char path[PATH_MAX];
    struct stat status;
    for (size_t i = 0; i < COUNT_OF(landmarks); i++)
        if (path_format(path, "%.*s/%s", SPAN_ARG(directory), landmarks[i]) &&
            stat(path, &status) == 0)
            return true;
    return false;
}

struct owners {
    const struct request *callers; /* as it came */
    struct request request;        /* as it was preprocessed */
    struct spans toolkits;         /* include directories */
    struct spans last_resorts;     /* those of -idirafter, which Clang calls the system's */
};

static const struct owners *find_owners(const struct tool_run *run, const struct request *request)
{
    struct owners *owners = NEW(struct owners);
    *owners = (struct owners){.callers = run->plan->request, .request = *request};
    for (size_t i = 0; i < request->options.count;) {
        struct span last_resort = span_of("-idirafter");
        if (span_starts(request->options.items[i], last_resort))
            spans_add(&owners->last_resorts,
                      span_from(request->options.items[i], last_resort.size));
        struct cpp_option option = cpp_option_next(request->options, &i);
        if (span_is(span_of(option.flag), "-I") && option.value.size && is_toolkit(option.value))
            spans_add(&owners->toolkits, option.value);
    }
    return owners;
}

static bool is_under_any(struct span path, struct spans directories)
{
    for (size_t i = 0; i < directories.count; i++)
        if (directories.items[i].size && path_is_under(path, directories.items[i]))
            return true;
    return false;
}

static bool is_own(const void *context, struct span path, bool system)
{
    const struct owners *owners = context;
    if (in_memory(owners->callers, path))
        return true;
    if (in_memory(&owners->request, path) || span_is(path_base(path), "hiprtc_runtime.h") ||
        span_contains(path, "warmjit/device/") || path_is_under(path, span_of(TEMPORARY_ALIAS)))
        return false;
    return !is_under_any(path, owners->toolkits) &&
           (!system || is_under_any(path, owners->last_resorts));
}

struct span preprocess_header_text(const void *context, struct span path)
{
    const struct owners *owners = context;
    const struct span *known = in_memory(&owners->request, path);
    struct buffer text = {0};
    if (!known)
        file_read(xstring(path), &text);
    return known ? *known : xspan(&text);
}

/* ---- hiprtc. ---- */

static struct span replace(struct span text, const char *part, struct span replacement)
{
    struct buffer out = {0};
    buffer_append_replacing(&out, text, part, replacement);
    return xspan(&out);
}

/* comgr copies the program to /tmp/comgr-XXXXXX/input, and in-memory headers to include. */
static struct span hide_copies(struct span text, struct span name)
{
    const char *stem = COMGR_ROOT "/comgr-";
    const char *found = text.size ? memmem(text.data, text.size, stem, strlen(stem)) : NULL;
    if (!found)
        return text;
    struct span rest = span_from(text, (size_t)(found - text.data) + strlen(stem));
    struct span random_part = span_cut(&rest, '/');
    char *directory = xformat("%s%.*s", stem, SPAN_ARG(random_part));
    text = replace(text, xformat("%s/input/", directory),
                   span_of(span_starts(name, span_of("/")) ? "/" : ""));
    return replace(text, xformat("%s/include/", directory), span_of(""));
}

/* Clang does not count the newlines that it prints within a raw string, and so prints as many again
 * before the next line of code. */
static struct span drop_repeated_newlines(struct span text)
{
    if (!span_contains(text, "R\""))
        return text;
    struct buffer out = {0};
    struct editor editor = {&out, text};
    struct lexer lexer = lexer_start(text);
    unsigned repeated = 0, line = lexer.line;
    const char *end = text.data; /* of the token before, which is on `line` */
    for (struct token token; (token = lexer_next(&lexer)).kind != TOKEN_END; line = lexer.line) {
        if (repeated && token.line > line) {
            edit_copy(&editor, end);
            for (; repeated && span_starts(editor.rest, span_of("\n\n")); repeated--)
                editor.rest = span_from(editor.rest, 1);
            repeated = 0;
        }
        repeated += token.kind == TOKEN_STRING ? lexer.line - token.line : 0;
        end = lexer.at;
    }
    edit_finish(&editor);
    return xspan(&out);
}

/* Under -fgpu-rdc, hiprtc hands over whatever Clang has written, taking it for bitcode. */
static bool preprocess_with_hiprtc(const struct tool_run *run, const struct request *request,
                                   struct result *result, struct error *error)
{
    static const char *const options[] = {"-fgpu-rdc", "-w",  "-Xclang", "-E",
                                          "-Xclang",   "-dD", "-Xclang", "-dI"};
    struct request own = *request;
    own.name_expressions.count = 0;
    own.source = own.source.size ? own.source : span_of("\n");
    for (size_t i = 0; i < COUNT_OF(options); i++)
        spans_add(&own.options, span_of(options[i]));
    struct compile_plan plan = {.request = &own, .temporary = run->plan->temporary};
    if (!run->host->backend->compile(&plan, result, error))
        return false;
    result->outputs[OUTPUT_TEXT] =
        drop_repeated_newlines(hide_copies(result->outputs[OUTPUT_BITCODE], own.name));
    result->log = hide_copies(result->log, own.name);
    return true;
}

/* ---- Either. ---- */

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
        (struct transcript){result->outputs[OUTPUT_TEXT], is_own, find_owners(run, request)};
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
