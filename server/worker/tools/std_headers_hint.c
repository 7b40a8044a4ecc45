/* Explains a compile that failed for want of a standard header or a toolkit header, or that uses
 * something that only the host has. The explanation goes in the result's message, so the log
 * stays exactly the compiler's. */
#include <unistd.h>

#include "common/files.h"
#include "rewrite/hipify/table.h"
#include "server/base/alloc.h"
#include "server/worker/tools/request_edit.h"
#include "server/worker/tools/std_headers.h"

/* How many of the headers that a log names are considered. The first few lines of a log lead
 * from the caller's #include to the fault. */
enum { SUSPECT_LIMIT = 4 };

/* How the name of a toolkit header starts, and the Python wheel that has the header. */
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

/* Returns the part of `text` between the first `before` and the next `end`, or no span. */
static struct span text_after(struct span text, const char *before, char end)
{
    if (!text.size)
        return (struct span){0};
    const char *found = memmem(text.data, text.size, before, strlen(before));
    if (!found)
        return (struct span){0};
    text = span_from(text, (size_t)(found - text.data) + strlen(before));
    return span_cut(&text, end);
}

/* Returns the header that a line of the log may blame, or no span. If the machine has a C++
 * library or CUDA among its system headers, hiprtc finds such a header and fails somewhere
 * inside, so an error in a system header counts too. */
static struct span header_in(const struct compiler *compiler, struct span line)
{
    if (compiler->id == COMPILER_NVRTC)
        return text_after(line, " open source file \"", '"');
    struct span missing = text_after(line, "fatal error: '", '\'');
    struct span file = span_cut(&line, ':');
    bool uses_host_socket = span_contains(file, "/include/c++/") ||
                            span_contains(file, "/usr/include/") ||
                            span_contains(file, "/usr/local/include/");
    if (uses_host_socket && !missing.size)
        return path_base(file);
    return missing;
}

/* Returns the -I options for NVRTC's own toolkit if the toolkit has the header `name`, and
 * otherwise NULL. All the toolkit's directories are listed, because each package's headers
 * include other packages'. Debian's toolkit is in /usr/include, so there only a known toolkit
 * header counts. */
static char *options_that_find(struct span library, struct span name)
{
    struct spans directories = toolkit_includes(library);
    struct buffer options = {0};
    bool found = false;
    for (size_t i = 0; i < directories.count; i++) {
        struct span directory = directories.items[i];
        if (i > 0)
            buffer_printf(&options, " ");
        buffer_printf(&options, "-I %.*s", SPAN_ARG(directory));
        if (!package_of(name) && span_is(directory, "/usr/include"))
            continue;
        if (access(xformat("%.*s/%.*s", SPAN_ARG(directory), SPAN_ARG(name)), F_OK) == 0)
            found = true;
    }
    if (!found)
        return NULL;
    return xstring(xspan(&options));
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

/* Returns advice about the missing header `name`, or NULL if there is none to give. */
static char *advise(const struct request *request, struct span name)
{
    const struct compiler *compiler = request->toolchain.compiler;
    struct std_headers headers = std_headers_for(compiler);
    bool is_nvrtc = compiler->id == COMPILER_NVRTC;
    if (!spans_have(headers.names, name)) {
        if (is_nvrtc)
            return advise_on_toolkit(request, name);
        return advise_on_hip(request, name);
    }
    if (request->tools & 1U << TOOL_STD_HEADERS ||
        (request->tools & 1U << TOOL_HIPIFY && !is_nvrtc))
        return NULL;
    return xformat("%s has no <%.*s> of its own; try --std-headers, or WARMJIT_STD_HEADERS=1",
                   compiler->title, SPAN_ARG(name));
}

/* Returns the header whose std_header_word(), followed by an underscore, begins `text`; or no
 * span. The longest match wins, because `text` has no clear end: in bitcode, the next symbol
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

/* Fails a compile that calls a function that only the host has. Such a call leaves a symbol
 * undefined; see device/std/base.h. The compiler reports that only if it links the code at once. */
static void refuse_host_facility(const struct compiler *compiler, struct result *result)
{
    const struct span texts[] = {result->log, result->outputs[OUTPUT_PTX],
                                 result->outputs[OUTPUT_BITCODE]};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        /* A diagnostic may quote the headers' own text, where no header's name follows the
         * prefix. */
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
