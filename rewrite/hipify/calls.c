/* Handles calls of functions whose HIP counterparts take different arguments. Each such call is
 * adapted, or draws a warning. tests/e2e/test_hipify_names.py finds these functions by compiling a
 * call of every function in the table. */
#include "rewrite/hipify/pass.h"

enum { ARGUMENT_LIMIT = 16 };

/* Arguments that need a cast, because HIP lacks CUDA's overload or CUDA's const. `place` counts
 * from 0, and `opening` is the cast up to its open parenthesis. */
static const struct {
    const char *function;
    size_t place;
    const char *opening;
} casts[] = {
    {"cudaFuncGetAttributes", 1, "(const void *)("},
    {"cudaFuncSetAttribute", 0, "(const void *)("},
    {"cudaFuncSetCacheConfig", 0, "(const void *)("},
    {"cudaFuncSetSharedMemConfig", 0, "(const void *)("},
    {"cudaGetFuncBySymbol", 1, "(const void *)("},
    {"cudaLaunchKernel", 0, "(const void *)("},
    {"cudaHostGetDevicePointer", 0, "(void **)("},
    {"cudaGraphExecMemcpyNodeSetParams", 2, "(hipMemcpy3DParms *)("},
    {"cuCtxGetApiVersion", 1, "(int *)("},
    {"cuMemcpyHtoD", 1, "(void *)("},
    {"cuMemcpyHtoDAsync", 1, "(void *)("},
    {"nvrtcCompileProgram", 2, "(const char **)("},
    {"nvrtcCreateProgram", 4, "(const char **)("},
    {"nvrtcCreateProgram", 5, "(const char **)("},
};

/* A call with `count` arguments needs the HIP function `instead`. NULL means that HIP has no such
 * function. */
static const struct {
    const char *function;
    size_t count;
    const char *instead;
} overloads[] = {
    {"cudaEventCreate", 2, "hipEventCreateWithFlags"},
    {"cudaGraphInstantiate", 3, "hipGraphInstantiateWithFlags"},
    {"cudaGraphInstantiate", 2, NULL},
    {"cudaGraphExecUpdate", 3, NULL},
    {"cuGraphExecUpdate", 3, NULL},
    {"cuCtxCreate", 4, NULL},
    /* CUDA 13 added an argument for the data of a graph's edges. */
    {"cudaGraphAddDependencies", 5, NULL},
    {"cuGraphAddDependencies", 5, NULL},
    {"cudaGraphRemoveDependencies", 5, NULL},
    {"cuGraphRemoveDependencies", 5, NULL},
    {"cudaGraphGetEdges", 5, NULL},
    {"cuGraphGetEdges", 5, NULL},
    {"cudaGraphNodeGetDependencies", 4, NULL},
    {"cuGraphNodeGetDependencies", 4, NULL},
    {"cudaGraphNodeGetDependentNodes", 4, NULL},
    {"cuGraphNodeGetDependentNodes", 4, NULL},
    {"cudaStreamUpdateCaptureDependencies", 5, NULL},
    {"cuStreamUpdateCaptureDependencies", 5, NULL},
    {"cudaGraphAddNode", 6, NULL},
};

/* Functions whose arguments differ in ways that the number of arguments does not reveal. */
static const char *const always_warned[] = {"cudaMemAdvise",
                                            "cudaMemPrefetchAsync",
                                            "cudaStreamGetCaptureInfo",
                                            "cuMemAdvise",
                                            "cuMemPrefetchAsync",
                                            "cuStreamGetCaptureInfo",
                                            NULL};

/* Returns the `>` that ends the template arguments at `open`, as in k<T, 2>. Returns `open` if that
 * `<` is a comparison. */
static const struct token *skip_template_arguments(const struct token *open,
                                                   const struct token *close)
{
    int depth = 0;
    for (const struct token *token = open; token < close && token - open < SEARCH_LIMIT; token++) {
        if (token_is(token, "<"))
            depth++;
        else if (token_among(token, "> >>"))
            depth -= (int)token->text.size;
        if (depth <= 0) {
            if (token_among(token + 1, ", ) ( ::"))
                return token;
            return open;
        }
        token = token_group_end(token);
    }
    return open;
}

/* Fills `bounds` with the call's `(`, followed by the `,` or `)` after each argument. Returns the
 * number of arguments. */
static size_t split_arguments(const struct token *open,
                              const struct token *bounds[ARGUMENT_LIMIT + 1])
{
    const struct token *close = token_partner(open);
    size_t count = 0;
    bounds[0] = open;
    for (const struct token *token = open + 1; token < close && count + 1 < ARGUMENT_LIMIT;
         token++) {
        if (token_is(token, ","))
            bounds[++count] = token;
        else if (token_is(token, "<") && token[-1].kind == TOKEN_NAME)
            token = skip_template_arguments(token, close);
        else
            token = token_group_end(token);
    }
    bounds[++count] = close;
    return count;
}

/* Whether the argument that starts at `first` is already cast, is a null pointer, or is empty. */
static bool needs_no_cast(const struct token *first)
{
    return (token_is(first, "(") && token_among(first + 1, "const void")) ||
           token_among(first, "reinterpret_cast NULL nullptr 0 , )");
}

static void warn(struct pass *pass, const struct token *name)
{
    pass_warn(pass, TOPIC_NAME, name, "may take other arguments in HIP; check this use");
}

static bool has_cast_or_overload(const struct token *name)
{
    for (size_t i = 0; i < COUNT_OF(casts); i++)
        if (token_is(name, casts[i].function))
            return true;
    for (size_t i = 0; i < COUNT_OF(overloads); i++)
        if (token_is(name, overloads[i].function))
            return true;
    return false;
}

void calls_visit(struct pass *pass, const struct token *name)
{
    if (token_is_any(name, always_warned))
        warn(pass, name);
    if (!token_is(name + 1, "(") || name[1].reach <= 0 || !has_cast_or_overload(name))
        return;
    const struct token *bounds[ARGUMENT_LIMIT + 1];
    size_t count = split_arguments(name + 1, bounds);
    for (size_t i = 0; i < COUNT_OF(casts); i++) {
        size_t place = casts[i].place;
        if (!token_is(name, casts[i].function))
            continue;
        if (place >= count || token_is(bounds[place] + 1, "__VA_ARGS__") ||
            bounds[place][1].kind == TOKEN_DIRECTIVE) {
            warn(pass, name);
        } else if (!needs_no_cast(bounds[place] + 1)) {
            pass_change(pass, bounds[place] + 1)->before = casts[i].opening;
            pass_change(pass, bounds[place + 1])->before = ")";
        }
    }
    for (size_t i = 0; i < COUNT_OF(overloads); i++) {
        if (!token_is(name, overloads[i].function) || count != overloads[i].count)
            continue;
        if (overloads[i].instead)
            *pass_change(pass, name) = (struct change){.before = pass_change(pass, name)->before,
                                                       .instead = overloads[i].instead};
        else
            warn(pass, name);
    }
}
