#include "server/worker/reported_paths.h"

#include "common/files.h"
#include "protocol/content.h"
#include "server/base/alloc.h"
#include "server/worker/compilers/code_search.h"
#include "server/worker/compilers/intermediates.h"

/* The PTX, cubins and host objects in which a reported path would be a whole string. */
struct searchable ARRAY_OF(struct span);

/* Adds the PTX of this job's fatbins. Fails if that PTX is not all of their device code. */
static bool add_fatbin_sources(struct searchable *code)
{
    struct spans modules = intermediates_read(".ptx");
    for (size_t i = 0; i < modules.count; i++) {
        if (content_of(modules.items[i]) != CONTENT_PTX)
            return false;
        XARRAY_PUSH(code, modules.items[i]);
    }
    return modules.count && !intermediates_read(".ltoir").count;
}

/* A kernel that can reach a reporter asks the runtime for a buffer, in the code object's metadata.
 * A function that is not a kernel has no metadata. */
static bool hsaco_may_report(struct span hsaco)
{
    return span_contains(hsaco, "hidden_hostcall_buffer") ||
           span_contains(hsaco, "hidden_printf_buffer") ||
           !span_contains(hsaco, "amdhsa.version") || !hsaco_has_only_kernels(hsaco);
}

/* Adds what must be searched for `output` to `code`. Fails if no search could clear the output. */
static bool add_output(struct searchable *code, struct span output)
{
    if (!output.size)
        return true;
    switch (content_of(output)) {
    case CONTENT_PTX:
    case CONTENT_CUBIN:
        XARRAY_PUSH(code, output);
        return true;
    case CONTENT_HSACO:
        return !hsaco_may_report(output);
    case CONTENT_FATBIN:
        return add_fatbin_sources(code);
    case CONTENT_OBJECT:
        XARRAY_PUSH(code, output);
        if (span_contains(output, ".gnu.lto_") || span_contains(output, ".llvm.lto"))
            return false;
        return !span_contains(output, ".nvFatBinSegment") || add_fatbin_sources(code);
    default:
        return false;
    }
}

static bool gather_code(const struct result *result, struct searchable *code)
{
    for (size_t kind = 0; kind < OUTPUT_COUNT; kind++)
        if (!add_output(code, result->outputs[kind]))
            return false;
    for (size_t i = 0; i < result->files.count; i++)
        if (!add_output(code, result->files.items[i].bytes))
            return false;
    return true;
}

static bool holds_file_name(const struct searchable *code, struct span path)
{
    char *ending = xformat("/%.*s", SPAN_ARG(path_base(path)));
    ARRAY_FOREACH (struct span, bytes, code) {
        if (span_contains(*bytes, ending) || ptx_holds_string(*bytes, span_of(ending)))
            return true;
    }
    return false;
}

static bool holds_path_of(const struct searchable *code, const struct request *request,
                          const struct compiled_text *text)
{
    if (text->origin == TEXT_FILE) {
        /* GCC may follow symbolic links in the path of a system header. */
        char real[PATH_MAX];
        return !realpath(xstring(text->title), real) || holds_file_name(code, span_of(real)) ||
               holds_file_name(code, text->title);
    }
    for (size_t i = 0; i < request->header_names.count; i++)
        if (holds_file_name(code, request->header_names.items[i]))
            return true;
    return request->name.size && holds_file_name(code, request->name);
}

/* A diagnostic may give the type of __FILE__, which has the path's length. */
static bool log_may_hold_length(struct span log)
{
    return span_contains(log, "char [") || span_contains(log, "char[") ||
           span_contains(log, "char (&)[");
}

char *reported_paths_find(const struct request *request, const struct result *result,
                          const struct path_uses *uses)
{
    if (!uses->reports.count)
        return NULL;
    struct searchable code = {0};
    if (result->verdict != VERDICT_OK || result->status || log_may_hold_length(result->log) ||
        !gather_code(result, &code))
        return xformat("%s, and the result may hold that path", uses->reports.items[0].description);
    ARRAY_FOREACH (struct path_report, report, &uses->reports) {
        if (holds_path_of(&code, request, report->text))
            return xformat("%s, and the code holds that path", report->description);
    }
    return NULL;
}
