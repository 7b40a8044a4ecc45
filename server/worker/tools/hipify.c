/* --hipify: turns a request that was written for NVRTC into a request for hiprtc.
 *
 * The source, the caller's in-memory headers and the name expressions are translated before the
 * compile. A header on disk is translated when the compiler opens the file; see
 * server/worker/trace/hooks/file_overlay.h. What CUDA has and hiprtc lacks comes from
 * include/warmjit/device/hipify, and from --std-headers. */
#include "rewrite/hipify/hipify.h"

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/base/builtin.h"
#include "server/worker/tools/hipify_options.h"
#include "server/worker/tools/request_edit.h"
#include "server/worker/tools/tool_run.h"
#include "server/worker/trace/hooks/file_overlay.h"

#define FOLDER "warmjit/device/hipify/"
#define OPTIONS_HEADER FOLDER "options.h"

struct translator {
    struct tool_run *run;
    struct hipify_options options;
};

/* Returns the HIP form of `text`, followed by a NUL. Diagnostics go to the run's log under
 * `name`. Only a fault in the main source sets the run's verdict, and not a fault in a header or
 * a name expression. */
static struct span translate(const struct translator *translator, struct span name,
                             struct span text)
{
    struct buffer out = {0};
    struct diagnostics diagnostics = {&translator->run->log, name, 0};
    if (!hipify(text, translator->options, &out, &diagnostics) && !translator->options.is_fragment)
        translator->run->verdict = VERDICT_SOURCE;
    return xspan(&out);
}

/* ---- Headers on disk. ---- */

/* Returns whether the file at `path` is to be translated. The headers of HIP and of the C and
 * C++ libraries are not: they mention CUDA only in order to work beside CUDA. */
static bool is_callers_file(void *context, struct span path)
{
    static const char *const roots[] = {"/proc", "/sys", "/etc"};
    static const char *const parts[] = {"/include/hip/", "/opt/rocm",    "/lib/clang/",
                                        "/include/c++/", "/bits/floatn", "hiprtc_runtime.h"};
    const struct translator *translator = context;
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        if (path_is_under(path, span_of(roots[i])))
            return false;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (span_contains(path, parts[i]))
            return false;
    return !path_is_under(path, span_of(translator->run->host->scratch));
}

static struct span translate_file(void *context, struct span path, struct span text)
{
    bool is_binary = text.size && memchr(text.data, '\0', text.size);
    if (is_binary)
        return text;
    return translate(context, path, text);
}

/* ---- The request. ---- */

/* Returns a copy of `texts` in which the first `count` texts, the caller's, are translated. The
 * rest were added by other tools, and are HIP already. */
static struct spans translate_list(const struct translator *translator, struct spans names,
                                   struct spans texts, size_t count)
{
    struct spans result = {xcalloc(texts.count, sizeof(struct span)), texts.count};
    for (size_t i = 0; i < texts.count; i++) {
        result.items[i] = texts.items[i];
        if (i < count)
            result.items[i] = translate(translator, names.items[i], texts.items[i]);
    }
    return result;
}

/* Returns the text of names.h, which vectors.h includes. The text declares CUDA's vector types
 * and their make_ functions, and defines macros that put them in the place of HIP's. */
static struct span vector_names(void)
{
    static const char *const elements[][2] = {
        {"char", "signed char"},
        {"uchar", "unsigned char"},
        {"short", "short"},
        {"ushort", "unsigned short"},
        {"int", "int"},
        {"uint", "unsigned"},
        {"long", "long"},
        {"ulong", "unsigned long"},
        {"longlong", "long long"},
        {"ulonglong", "unsigned long long"},
        {"float", "float"},
        {"double", "double"},
    };
    struct buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(elements); i++) {
        const char *name = elements[i][0];
        buffer_printf(&text, "__WJ_VECTORS(%s, %s)\n", name, elements[i][1]);
        for (int count = 1; count <= 4; count++) {
            const char *type = xformat("%s%d", name, count);
            buffer_printf(&text, "#define %s __wj_%s\n#define make_%s __wj_make_%s\n", type, type,
                          type, type);
        }
    }
    return xspan(&text);
}

static void offer_headers(struct request *request)
{
    header_offer(request, span_of(FOLDER "names.h"), vector_names());
    for (const struct builtin *header = builtins; header->path; header++)
        if (span_starts(span_of(header->path), span_of(FOLDER)))
            header_offer(request, span_of(header->path), header->text);
}

/* Replaces the request's options by warmjit's defaults followed by `translated`, so that the
 * caller's options override the defaults. */
static void set_options(struct request *request, struct spans translated, bool has_own_headers)
{
    static const char *const defaults[] = {
        "-std=c++17",           /* NVRTC's default */
        "-Wno-macro-redefined", /* the source may define INT_MAX, which NVRTC lacks */
        "-DHIP_ENABLE_WARP_SYNC_BUILTINS",
        ("--include=" FOLDER "cuda.h"),
        ("--include=" OPTIONS_HEADER),
    };
    request->options = (struct spans){0};
    for (size_t i = 0; i < COUNT_OF(defaults); i++)
        spans_add(&request->options, span_of(defaults[i]));

    /* NVRTC looks for a header in memory, then beside the program, then along -I. Clang would
     * put an -iquote directory before the in-memory headers, so -I is used if the caller has
     * any. Clang also ignores an -I that is an -idirafter too, so such an -idirafter is dropped. */
    const char *beside = xstring(path_directory(span_of(xstring(request->name))));
    if (!*beside)
        beside = ".";
    char *last_resort = xformat("-idirafter%s", beside);
    spans_add(&request->options,
              span_of(xformat("%s%s", has_own_headers ? "-I" : "-iquote", beside)));
    for (size_t i = 0; i < translated.count; i++)
        if (!span_is(translated.items[i], last_resort))
            spans_add(&request->options, translated.items[i]);
}

static bool prepare_compile(struct translator *translator, struct hip_options *hip,
                            struct error *error)
{
    struct tool_run *run = translator->run;
    struct request *request = &run->request;
    size_t own_headers = run->plan->request->header_names.count;
    translator->options.is_fragment = true;
    request->header_texts =
        translate_list(translator, request->header_names, request->header_texts, own_headers);
    for (size_t i = 0; i < own_headers; i++)
        if (!request->header_texts.items[i]
                 .size) /* hiprtc, unlike NVRTC, refuses an empty header */
            request->header_texts.items[i] = span_of("\n");
    request->name_expressions =
        translate_list(translator, request->name_expressions, request->name_expressions,
                       request->name_expressions.count);

    if (hip->is_device_default)
        buffer_printf(&hip->macros, "#pragma clang force_cuda_host_device begin");
    buffer_printf(&hip->macros, "\n");
    set_options(request, hip->options, own_headers);
    header_offer(request, span_of(OPTIONS_HEADER),
                 translate(translator, span_of("<command line>"), xspan(&hip->macros)));
    offer_headers(request);
    file_overlay_set(
        (struct file_overlay){run->plan->temporary, is_callers_file, translate_file, translator});
    if (request->tools & 1U << TOOL_STD_HEADERS)
        return true; /* the standard headers have been added already */
    return std_headers_apply(run, error);
}

bool hipify_apply(struct tool_run *run, struct error *error)
{
    struct request *request = &run->request;
    bool is_view = request->view == VIEW_REWRITTEN;
    if (request->toolchain.compiler->id != COMPILER_HIPRTC && !is_view)
        return true; /* so that the same call serves both vendors */

    struct span name = request->name;
    if (!name.size)
        name = span_of("CompileSource");
    /* A view shows only the source, so what is said about the options is discarded. */
    struct buffer discarded = {0};
    struct diagnostics diagnostics = {is_view ? &discarded : &run->log, name, 0};
    struct hip_options hip = hipify_options_translate(request->options, &diagnostics);
    if (diagnostics.errors && !is_view) {
        run->verdict = VERDICT_USAGE;
        return true;
    }
    struct translator *translator = NEW(struct translator);
    *translator =
        (struct translator){run, {.has_32_lanes = hip.has_32_lanes, .is_for_hiprtc = !is_view}};
    request->source = translate(translator, name, request->source);
    if (is_view)
        return true;
    return prepare_compile(translator, &hip, error);
}
