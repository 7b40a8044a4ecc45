/* Calls of functions whose counterparts in HIP take other arguments. Each is adapted, or draws a
 * warning. tests/e2e/test_hipify_names.py finds them, by compiling a call of every function. */
#include "rewrite/hipify/pass.h"

enum { ARGUMENT_LIMIT = 16 };

/* HIP lacks CUDA's overload for this argument, or its const. */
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

/* With this many arguments, the call is of another function; or of none, if that is NULL. */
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
    /* CUDA 13 has added the data of a graph's edges. */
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

/* For these the number of arguments does not tell. */
static const char *const unlike[] = {"cudaMemAdvise",
                                     "cudaMemPrefetchAsync",
                                     "cudaStreamGetCaptureInfo",
                                     "cuMemAdvise",
                                     "cuMemPrefetchAsync",
                                     "cuStreamGetCaptureInfo",
                                     NULL};

/* The `>` that ends the template arguments at `open`, as in k<T, 2>; or else `open` itself. */
static const struct token *skip_template_arguments(const struct token *open,
                                                   const struct token *close)
{
    int depth = 0;
    for (const struct token *token = open; token < close && token - open < SEARCH_LIMIT; token++) {
        if (token_among(token, "< > >>"))
            depth += *token->text.data == '<' ? 1 : -(int)token->text.size;
        if (depth <= 0)
            return token_among(token + 1, ", ) ( ::") ? token : open;
        token += token->reach > 0 ? token->reach : 0;
    }
    return open;
}

/* Fills in the `(` and the `,` or `)` after each argument, and returns how many arguments there
 * are. */
static size_t split(const struct token *open, const struct token *bounds[ARGUMENT_LIMIT + 1])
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
        else if (token->reach > 0)
            token += token->reach;
    }
    bounds[++count] = close;
    return count;
}

static bool needs_no_cast(const struct token *first)
{
    return (token_is(first, "(") && token_among(first + 1, "const void")) ||
           token_among(first, "reinterpret_cast NULL nullptr 0 , )");
}

static void warn(struct pass *pass, const struct token *name)
{
    pass_warn(pass, TOPIC_NAME, name, "may take other arguments in HIP; check this use");
}

static bool is_listed(const struct token *name)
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
    if (token_is_any(name, unlike))
        warn(pass, name);
    if (!token_is(name + 1, "(") || name[1].reach <= 0 || !is_listed(name))
        return;
    const struct token *bounds[ARGUMENT_LIMIT + 1];
    size_t count = split(name + 1, bounds);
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
