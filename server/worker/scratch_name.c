#include "server/worker/scratch_name.h"

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/worker/compilers/code_search.h"
#include "server/worker/file_macros.h"

/* The real directory has neighbours, and may hold the program itself. The stand-in has neither. */
static bool include_needs_real_directory(const struct request *request,
                                         const struct manifest *traced)
{
    for (size_t i = 0; i < traced->count; i++) {
        const struct dependency *dependency = &traced->dependencies[i];
        struct span path = span_of(dependency->path);
        bool is_program = span_equal(path_base(path), path_base(request->name));
        if (span_contains(path, SCRATCH_DIRECTORY) &&
            (span_contains(path, "/../") || (is_program && dependency->opened)))
            return true;
    }
    return false;
}

/* The intermediate forms name their source file, which no program sees. */
static bool code_holds_name(const struct result *result)
{
    return ptx_holds_string(result->outputs[OUTPUT_PTX], span_of(SCRATCH_ROOT)) ||
           span_contains(result->outputs[OUTPUT_CUBIN], SCRATCH_ROOT) ||
           span_contains(result->outputs[OUTPUT_HSACO], SCRATCH_ROOT);
}

/* The code may hold only the name's length or a hash of the name, so the texts must tell. */
static const char *find_use_in_texts(const struct request *request, const struct manifest *traced)
{
    struct compiled_texts texts = compiled_texts_gather(request, traced);
    if (texts.changed)
        return xformat("%s changed after the compile", texts.changed);
    for (size_t i = 0; i < texts.count; i++) {
        /* The client could not tell the text from the stand-in in a log that quotes it. */
        if (span_contains(texts.items[i].text, SCRATCH_ROOT))
            return xformat("%.*s names " SCRATCH_ROOT, SPAN_ARG(texts.items[i].title));
        texts.items[i].moves = texts.items[i].origin == TEXT_SOURCE;
    }
    return file_macros_find_use(request->toolchain.compiler, &texts);
}

void scratch_name_judge(const struct request *request, const struct trace *trace,
                        struct result *result)
{
    struct manifest traced = trace_manifest(trace);
    const char *reason;
    if (include_needs_real_directory(request, &traced))
        reason = "an include needs its real directory";
    else if (code_holds_name(result))
        reason = "its code holds the name of its directory";
    else
        reason = find_use_in_texts(request, &traced);
    if (reason)
        result_withhold(result, reason);
}
