/* Explains a compile that failed for want of a standard header, or of the toolkit's. The words go
 * in the result's message, so the log stays the compiler's own. */
#include "common/files.h"
#include "server/base/alloc.h"
#include "server/worker/tools/std_headers.h"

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

static bool is_supplied(const struct std_headers *headers, struct span name)
{
    for (size_t i = 0; i < headers->names.count; i++)
        if (span_equal(headers->names.items[i], name))
            return true;
    return false;
}

/* Where the machine has a C++ library, hiprtc finds its headers and fails somewhere inside them. */
static struct span host_header(struct span log)
{
    while (log.size) {
        struct span line = span_cut(&log, '\n');
        struct span file = span_cut(&line, ':');
        if (span_contains(file, "/include/c++/") || span_contains(file, "/usr/include/"))
            return path_base(file);
    }
    return (struct span){0};
}

static struct span header_at_fault(const struct compiler *compiler, struct span log)
{
    if (compiler->id == COMPILER_NVRTC)
        return text_after(log, " open source file \"", '"');
    struct span host = host_header(log);
    return host.size ? host : text_after(log, "fatal error: '", '\'');
}

static char *advise(const struct request *request, struct span name)
{
    const struct compiler *compiler = request->toolchain.compiler;
    struct std_headers headers = std_headers_for(compiler);
    struct std_headers most = std_headers_for(&compilers[COMPILER_NVRTC]);
    const struct package *package = compiler->id == COMPILER_NVRTC ? package_of(name) : NULL;
    bool implied = request->tools & 1U << TOOL_HIPIFY && compiler->id == COMPILER_HIPRTC;
    if (!(request->tools & 1U << TOOL_STD_HEADERS) && !implied)
        return !package && !is_supplied(&headers, name)
                   ? NULL
                   : xformat("%s has no <%.*s> of its own; try --std-headers, or "
                             "WARMJIT_STD_HEADERS=1",
                             compiler->title, SPAN_ARG(name));
    if (package)
        return xformat("--std-headers needs the CUDA toolkit's <%.*s>, which is not installed with "
                       "%.*s; install it (the wheel is %s), or name its directory with -I",
                       SPAN_ARG(name), SPAN_ARG(request->toolchain.library), package->wheel);
    if (!is_supplied(&headers, name) && is_supplied(&most, name))
        return xformat("--std-headers has no <%.*s> for %s", SPAN_ARG(name), compiler->title);
    return NULL;
}

void std_headers_review(struct workpiece *piece, struct result *result)
{
    const struct request *request = piece->plan->request;
    if (result->verdict != VERDICT_SOURCE || result->message.size)
        return;
    struct span name = header_at_fault(request->toolchain.compiler, result->log);
    if (name.size)
        result->message = span_of(advise(request, name));
}
