#include "server/worker/scratch_name.h"

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/worker/compilers/code_search.h"
#include "server/worker/file_macros.h"

/* Returns whether an #include has left the scratch directory, or has asked for the
 * program's own file. The real directory has neighbours and may hold the program, but the
 * substitute has neither. */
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

/* Returns whether the scratch directory's name is in code that a program can run. The
 * intermediate forms also name their source file, but no program sees that name. */
static bool code_holds_name(const struct result *result)
{
    return ptx_holds_string(result->outputs[OUTPUT_PTX], span_of(SCRATCH_ROOT)) ||
           span_contains(result->outputs[OUTPUT_CUBIN], SCRATCH_ROOT) ||
           span_contains(result->outputs[OUTPUT_HSACO], SCRATCH_ROOT);
}

/* Returns why the source texts may make the result depend on the name, or NULL. Searching the
 * code is not enough, because the code may hold only the name's length or hash. */
static const char *find_use_in_texts(const struct request *request, const struct manifest *traced)
{
    struct compiled_texts texts = compiled_texts_gather(request, traced);
    if (texts.changed)
        return xformat("%s changed after the compile", texts.changed);
    for (size_t i = 0; i < texts.count; i++) {
        /* In a log that quotes this text, the client would mistake the text for the substitute
         * directory, and replace it. */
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
