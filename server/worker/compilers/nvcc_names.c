#include "server/worker/compilers/nvcc_names.h"

#include <glob.h>

#include "common/files.h"
#include "protocol/content.h"
#include "server/base/alloc.h"
#include "server/worker/compilers/backend.h"
#include "server/worker/compilers/code_search.h"
#include "server/worker/compilers/standard_header.h"
#include "server/worker/trace/trace.h"

#define NEW_ID "nvcc gives this source a new module id each time, which a linker can see"

/* Returns the contents of each intermediate file whose name has this ending. */
static struct spans read_intermediates(const char *ending)
{
    glob_t found = {0};
    glob(xformat(TEMPORARY_ALIAS "/tmpxft_*%s", ending), 0, NULL, &found);
    struct spans files = {xcalloc(found.gl_pathc, sizeof(struct span)), found.gl_pathc};
    for (size_t i = 0; i < files.count; i++) {
        struct buffer bytes = {0};
        file_read(found.gl_pathv[i], &bytes);
        files.items[i] = xspan(&bytes);
    }
    globfree(&found);
    return files;
}

/* Returns the module id, or NULL if nvcc has written none, as for a source that is not CUDA. */
static const char *read_module_id(void)
{
    struct spans ids = read_intermediates(".module_id");
    if (!ids.count || !ids.items[0].size)
        return NULL;
    return xstring(span_cut(&ids.items[0], '\n'));
}

static bool holds_pid(const char *id)
{
    return id && strstr(id, "_" STAND_IN_PID);
}

static bool is_relocatable(const struct request *request)
{
    struct span choice =
        option_value(request->options, (const char *[]){"-rdc", "--relocatable-device-code", NULL});
    return request->traits & TRAIT_RELOCATABLE && !span_is(choice, "false");
}

/* ---- Linking. ---- */

/* A relocatable object always exports the module id. The host-side intermediate file shows that the
 * output is an object. */
bool nvcc_names_will_clash(const struct request *request)
{
    return is_relocatable(request) && holds_pid(read_module_id()) &&
           read_intermediates(".cudafe1.cpp").count;
}

/* Returns why two copies of `output` could not be linked like two real compiles, or NULL. */
static const char *find_clash(const struct request *request, const char *id, struct span output)
{
    enum content content = content_of(output);
    if (content == CONTENT_OBJECT && span_contains(output, ".gnu.lto_") &&
        !(request->traits & TRAIT_SEEDED))
        return "GCC gives the sections for -flto new names each time";
    if (!holds_pid(id))
        return NULL;
    if (content == CONTENT_OBJECT) {
        if (object_exports_name_with(output, id))
            return NEW_ID;
        return NULL;
    }
    bool may_be_compressed = content != CONTENT_PTX && content != CONTENT_CUBIN;
    if (is_relocatable(request) && (may_be_compressed || span_contains(output, id)))
        return NEW_ID;
    return NULL;
}

/* ---- Scratch directories. ---- */

/* Whether `text` could reveal the stand-in directory. `text` is the preprocessor's output from the
 * line `marker` up to the next marker, and so comes from a single file. */
static bool region_shows_scratch(struct span marker, struct span text)
{
    if (span_contains(text, SCRATCH_ROOT))
        return true;
    /* The compiler, and not the preprocessor, turns the two names below into a path. */
    return !is_standard_header(marker) &&
           (span_contains(text, "__builtin_FILE") || span_contains(text, "source_location"));
}

static bool preprocessed_text_shows_scratch(struct span rest)
{
    while (rest.size) {
        struct span marker = span_cut(&rest, '\n');
        struct span text = rest;
        const char *next = rest.data;
        if (!span_starts(rest, span_of("# ")))
            next = memmem(rest.data, rest.size, "\n# ", strlen("\n# "));
        if (next)
            text.size = (size_t)(next - rest.data);
        if (region_shows_scratch(marker, text))
            return true;
        rest = span_from(rest, text.size);
        if (span_starts(rest, span_of("\n")))
            rest = span_from(rest, 1);
    }
    return false;
}

/* Line information may have the stand-in, since only a debugger or a profiler reads it. */
static bool output_shows_scratch(const struct request *request, const char *id, struct span output)
{
    if (ptx_holds_string(output, span_of(SCRATCH_ROOT)))
        return true;
    /* Clang puts the path in the name of a lambda's type, which may then be hashed. */
    if (content_of(output) == CONTENT_OBJECT)
        return span_contains(output, SCRATCH_ROOT) || span_contains(output, "clang version") ||
               (id && object_exports_name_with(output, id));
    return !(request->traits & TRAIT_LINES) && span_contains(output, SCRATCH_ROOT);
}

static bool shows_scratch(const struct request *request, const char *id,
                          const struct result *result)
{
    /* A scratch source has a fixed mtime, which __TIMESTAMP__ would show. Relocatable code gives
     * the linker a hash of the source's path. */
    if (trace_so_far()->mentions & MENTIONS_TIME || is_relocatable(request))
        return true;
    struct spans texts = read_intermediates(".ii");
    for (size_t i = 0; i < texts.count; i++)
        if (preprocessed_text_shows_scratch(texts.items[i]))
            return true;
    struct spans modules = read_intermediates(".ptx");
    for (size_t i = 0; i < modules.count; i++)
        if (ptx_holds_string(modules.items[i], span_of(SCRATCH_ROOT)))
            return true;
    for (size_t i = 0; i < result->files.count; i++)
        if (output_shows_scratch(request, id, result->files.items[i].bytes))
            return true;
    /* Without the preprocessor's output nothing can be ruled out, so assume the worst. */
    return !texts.count;
}

void nvcc_names_check_result(const struct request *request, struct result *result)
{
    const char *id = read_module_id();
    const char *reason = NULL;
    if (nvcc_names_will_clash(request))
        reason = NEW_ID;
    for (size_t i = 0; i < result->files.count && !reason; i++)
        reason = find_clash(request, id, result->files.items[i].bytes);
    if (!reason && request_is_in_scratch(request) && shows_scratch(request, id, result))
        reason = "the program could see the name of its directory";
    if (reason)
        result_withhold(result, reason);
}
