#include "server/daemon/request/saved_time.h"

/* The shim asks for every output, since the program may call any of the compiler's getters. */
static bool is_from_shim(const struct request *request)
{
    return request->outputs == OUTPUTS_ALL;
}

static bool has_option_with(const struct request *request, const char *text)
{
    for (size_t i = 0; i < request->options.count; i++)
        if (span_contains(request->options.items[i], text))
            return true;
    return false;
}

/* CuPy adds its own headers to every compile. While its disk cache is on, CuPy gives a library the
 * name of a temporary file, and a request then shows that CuPy's cache has missed. nvcc is given a
 * file in either case. */
static bool replaces_cupys_cache(const struct request *request)
{
    bool may_have_cache_off =
        !request->name.size || request->toolchain.compiler->runner->takes_command_line;
    return may_have_cache_off && has_option_with(request, "/cupy/_core/include");
}

/* The sources that PyTorch keeps in its kernel cache have no name, and define this macro first. */
static bool replaces_pytorchs_cache(const struct request *request)
{
    enum { PREAMBLE_SIZE = 1024 };
    struct span preamble = request->source;
    if (preamble.size > PREAMBLE_SIZE)
        preamble.size = PREAMBLE_SIZE;
    return !request->name.size && span_contains(preamble, "#define CUDA_OR_ROCM_NUM_THREADS");
}

/* Triton's cache manager looks in Triton's own directory. But warmjit turns CuPy's and PyTorch's
 * caches off, so nobody can look there. Such a cache would have kept each successful compile, just
 * as warmjit has. */
bool is_framework_hit(const struct request *request, enum outcome outcome,
                      const struct result *result)
{
    if (outcome != OUTCOME_HIT || result->verdict != VERDICT_OK || request->sharing.background ||
        request->uploaded_files.size || request->links || !is_from_shim(request))
        return false;
    return request->framework_has_it || replaces_cupys_cache(request) ||
           replaces_pytorchs_cache(request);
}

/* nvJitLink compiles PTX as each input is added, and the shim lets that happen in the program. Only
 * link-time optimisation leaves much work for the call that the daemon answers. */
static bool caller_has_compiled_inputs(const struct request *request)
{
    const struct compiler *linker = request->toolchain.compiler;
    return is_from_shim(request) && linker->id == COMPILER_NVJITLINK &&
           !has_option_with(request, linker->lto_option[0]);
}

static bool caller_runs_compiler(const struct request *request, const struct result *result)
{
    if (request->sharing.verifies || request->uploaded_files.size || result->withheld)
        return true;
    if (request->links)
        return result->verdict != VERDICT_OK || caller_has_compiled_inputs(request);
    return result->verdict == VERDICT_USAGE;
}

int64_t avoided_compile_time(const struct request *request, enum outcome outcome,
                             const struct cached_result *cached)
{
    bool was_shared = outcome == OUTCOME_HIT || outcome == OUTCOME_JOINED;
    if (!was_shared || request->sharing.background || request->framework_has_it ||
        caller_runs_compiler(request, &cached->result) ||
        is_framework_hit(request, outcome, &cached->result))
        return 0;
    return cached->compile_time;
}
