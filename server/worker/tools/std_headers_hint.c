/* Explains a compile that failed for want of a standard header or of the toolkit's, or that uses
 * what only the host has. The words go in the result's message, so the log stays the compiler's
 * own. */
#include <unistd.h>

#include "common/files.h"
#include "rewrite/hipify/table.h"
#include "server/base/alloc.h"
#include "server/worker/tools/request_edit.h"
#include "server/worker/tools/std_headers.h"

/* The first few lines lead from the caller's #include to the fault. */
enum { SUSPECT_LIMIT = 4 };

/* How the names of the toolkit's headers start, and the wheel that has them. */
static const struct package {
    const char *start;
    const char *wheel;
} packages[] = {
    {"cuda/", "nvidia-cuda-cccl"},
    {"cub/", "nvidia-cuda-cccl"},
    {"thrust/", "nvidia-cuda-cccl"},
    {"nv/", "nvidia-cuda-cccl"},
    {"crt/", "nvidia-cuda-crt"},
    {"curand_kernel.h", "nvidia-curand"},
    {"cuda_runtime", "nvidia-cuda-runtime"},
    {"cuComplex.h", "nvidia-cuda-runtime"},
    {"math_constants.h", "nvidia-cuda-runtime"},
    {"mma.h", "nvidia-cuda-runtime"},
    {"cuda_fp", "nvidia-cuda-runtime"},
    {"cuda_bf16", "nvidia-cuda-runtime"},
    {"cooperative_groups", "nvidia-cuda-runtime"},
};

static const struct package *package_of(struct span name)
{
    for (size_t i = 0; i < COUNT_OF(packages); i++)
        if (span_starts(name, span_of(packages[i].start)))
            return &packages[i];
    return NULL;
}

/* What lies between the first `before` and the next `end`; or no span. */
static struct span text_after(struct span text, const char *before, char end)
{
    const char *found = text.size ? memmem(text.data, text.size, before, strlen(before)) : NULL;
    if (!found)
        return (struct span){0};
    text = span_from(text, (size_t)(found - text.data) + strlen(before));
    return span_cut(&text, end);
}

/* The header that a line of the log may blame, or no span. Where the machine has a C++ library or
 * CUDA among its own headers, hiprtc finds them and fails somewhere inside. */
static struct span header_in(const struct compiler *compiler, struct span line)
{
    if (compiler->id == COMPILER_NVRTC)
        return text_after(line, " open source file \"", '"');
    struct span missing = text_after(line, "fatal error: '", '\'');
    struct span file = span_cut(&line, ':');
    bool is_hosts = span_contains(file, "/include/c++/") || span_contains(file, "/usr/include/") ||
                    span_contains(file, "/usr/local/include/");
    return is_hosts && !missing.size ? path_base(file) : missing;
}

/* The -I options for NVRTC's own toolkit, if that has the header; or NULL. All are given, since one
 * package's headers include another's. Debian's toolkit is among the host's headers. */
static char *options_that_find(struct span library, struct span name)
{
    struct spans directories = toolkit_includes(library);
    struct buffer options = {0};
    bool found = false;
    for (size_t i = 0; i < directories.count; i++) {
        struct span directory = directories.items[i];
        buffer_printf(&options, "%s-I %.*s", i ? " " : "", SPAN_ARG(directory));
        if (package_of(name) || !span_is(directory, "/usr/include"))
            found |= access(xformat("%.*s/%.*s", SPAN_ARG(directory), SPAN_ARG(name)), F_OK) == 0;
    }
    return found ? xstring(xspan(&options)) : NULL;
}

static char *advise_on_toolkit(const struct request *request, struct span name)
{
    struct span library = request->toolchain.library;
    const char *options = options_that_find(library, name);
    const struct package *package = package_of(name);
    if (options)
        return xformat("NVRTC has no <%.*s> of its own; try --std-headers, or %s", SPAN_ARG(name),
                       options);
    if (package)
        return xformat("this needs the CUDA toolkit's <%.*s>, which is not installed with %.*s; "
                       "install it (the wheel is %s), or name its directory with -I",
                       SPAN_ARG(name), SPAN_ARG(library), package->wheel);
    return NULL;
}

static char *advise_on_hip(const struct request *request, struct span name)
{
    for (const struct header_name *row = hipify_headers; row->cuda; row++)
        if (span_is(name, row->cuda) && !row->is_common && !(request->tools & 1U << TOOL_HIPIFY))
            return xformat("<%s> is CUDA's; try --hipify", row->cuda);
    return NULL;
}

static char *advise(const struct request *request, struct span name)
{
    const struct compiler *compiler = request->toolchain.compiler;
    struct std_headers headers = std_headers_for(compiler);
    bool is_nvrtc = compiler->id == COMPILER_NVRTC;
    if (!spans_have(headers.names, name))
        return (is_nvrtc ? advise_on_toolkit : advise_on_hip)(request, name);
    if (request->tools & 1U << TOOL_STD_HEADERS ||
        (request->tools & 1U << TOOL_HIPIFY && !is_nvrtc))
        return NULL;
    return xformat("%s has no <%.*s> of its own; try --std-headers, or WARMJIT_STD_HEADERS=1",
                   compiler->title, SPAN_ARG(name));
}

/* The header whose word, and an underscore, begin `text`; or no span. In bitcode, the next symbol
 * follows with nothing in between. */
static struct span header_at_start(const struct compiler *compiler, struct span text)
{
    struct span longest = {0};
    if (!text.size)
        return longest;
    struct spans names = std_headers_for(compiler).names;
    for (size_t i = 0; i < names.count; i++)
        if (names.items[i].size > longest.size &&
            span_starts(text, span_of(xformat("%s_", std_header_word(names.items[i])))))
            longest = names.items[i];
    return longest;
}

/* A function that only the host has leaves a symbol undefined; see device/std/base.h. That fails
 * by itself only where the code is linked at once. */
static void refuse_host_facility(const struct compiler *compiler, struct result *result)
{
    const struct span texts[] = {result->log, result->outputs[OUTPUT_PTX],
                                 result->outputs[OUTPUT_BITCODE]};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        /* A diagnostic may quote the headers' own text, in which a name does not follow. */
        struct span rest = text_after(texts[i], "__wj_host_only_", '\n');
        struct span header = header_at_start(compiler, rest);
        if (!header.size)
            continue;
        if (result->verdict == VERDICT_OK)
            *result = (struct result){VERDICT_SOURCE, STATUS_COMPILATION, .log = result->log};
        result->message = span_of(xformat(
            "a kernel uses something of <%.*s>, or of a header like it, that only the host has",
            SPAN_ARG(header)));
        return;
    }
}

void std_headers_review(struct tool_run *run, struct result *result)
{
    const struct request *request = run->plan->request;
    if (request->tools & (1U << TOOL_STD_HEADERS | 1U << TOOL_HIPIFY))
        refuse_host_facility(request->toolchain.compiler, result);
    if (result->verdict != VERDICT_SOURCE)
        return;
    struct span log = result->log;
    for (int tried = 0; log.size && !result->message.size && tried < SUSPECT_LIMIT;) {
        struct span name = header_in(request->toolchain.compiler, span_cut(&log, '\n'));
        if (name.size) {
            result->message = span_of(advise(request, name));
            tried++;
        }
    }
}
