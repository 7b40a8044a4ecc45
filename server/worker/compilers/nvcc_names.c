#include "server/worker/compilers/nvcc_names.h"

#include <elf.h>

#include "common/files.h"
#include "protocol/content.h"
#include "server/base/alloc.h"
#include "server/manifest/spellings.h"
#include "server/worker/compilers/backend.h"
#include "server/worker/compilers/code_search.h"
#include "server/worker/compilers/intermediates.h"
#include "server/worker/trace/standard_header.h"
#include "server/worker/trace/trace.h"

#define NEW_ID "nvcc gives this source a new module id each time, which a linker can see"

/* Returns the module id, or NULL if nvcc has written none, as for a source that is not CUDA. */
static const char *read_module_id(void)
{
    struct spans ids = intermediates_read(".module_id");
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

/* nvcc's only ELF output that is of no known content is a shared library. */
static bool is_host_code(struct span output)
{
    enum content content = content_of(output);
    return content == CONTENT_OBJECT ||
           (content == CONTENT_UNKNOWN && span_starts(output, span_of(ELFMAG)));
}

/* ---- Linking. ---- */

/* A relocatable object always exports the module id. The host-side intermediate file shows that the
 * output is an object. */
bool nvcc_names_will_clash(const struct request *request)
{
    return is_relocatable(request) && holds_pid(read_module_id()) &&
           intermediates_read(".cudafe1.cpp").count;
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
    if (is_host_code(output)) {
        if (object_exports_name_with(output, id))
            return NEW_ID;
        return NULL;
    }
    bool may_be_compressed = content != CONTENT_PTX && content != CONTENT_CUBIN;
    if (is_relocatable(request) && (may_be_compressed || span_contains(output, id)))
        return NEW_ID;
    return NULL;
}

/* ---- The preprocessor's output. ---- */

static struct spans preprocessed; /* empty until the files have been read */

void nvcc_names_begin(void)
{
    preprocessed = (struct spans){0};
}

/* Returns the intermediate files of a compile that has ended. Each file is read once. */
static struct spans preprocessed_texts(void)
{
    if (!preprocessed.count)
        preprocessed = intermediates_read(".ii");
    return preprocessed;
}

/* Tests the preprocessor's output `text`, which runs from the line `marker` up to the next marker,
 * and so comes from a single file. */
typedef bool region_test(struct span marker, struct span text, const char *wanted);

static bool text_has_region(struct span rest, region_test *test, const char *wanted)
{
    while (rest.size) {
        struct span marker = span_cut(&rest, '\n');
        struct span text = rest;
        const char *next = rest.data;
        if (!span_starts(rest, span_of("# ")))
            next = memmem(rest.data, rest.size, "\n# ", strlen("\n# "));
        if (next)
            text.size = (size_t)(next - rest.data);
        if (test(marker, text, wanted))
            return true;
        rest = span_from(rest, text.size);
        if (span_starts(rest, span_of("\n")))
            rest = span_from(rest, 1);
    }
    return false;
}

/* Without the preprocessor's output nothing can be ruled out, so the answer is then true. */
static bool has_region(region_test *test, const char *wanted)
{
    struct spans texts = preprocessed_texts();
    for (size_t i = 0; i < texts.count; i++)
        if (text_has_region(texts.items[i], test, wanted))
            return true;
    return !texts.count;
}

static bool holds_text(struct span marker, struct span text, const char *wanted)
{
    (void)marker;
    return span_contains(text, wanted);
}

/* The compiler, and not the preprocessor, turns these two names into a path. */
static bool asks_for_path(struct span marker, struct span text, const char *unused)
{
    (void)unused;
    return !is_standard_header(marker) &&
           (span_contains(text, "__builtin_FILE") || span_contains(text, "source_location"));
}

static bool marker_holds(struct span marker, struct span text, const char *wanted)
{
    (void)text;
    return span_contains(marker, wanted);
}

/* ---- Paths in the code. ---- */

/* An object names the temporary file "tmpxft_..._k.cudafe1.cpp", which is no mention of "k.cu". */
static bool output_holds(struct span output, const char *text)
{
    for (const char *found;
         output.size && (found = memmem(output.data, output.size, text, strlen(text)));) {
        output = span_from(output, (size_t)(found - output.data) + strlen(text));
        if (!span_starts(output, span_of("dafe1.")))
            return true;
    }
    return false;
}

/* A fatbin or an object may be compressed, so the PTX that went into it is searched too. */
static bool code_holds(const struct result *result, const char *text)
{
    struct spans modules = intermediates_read(".ptx");
    for (size_t i = 0; i < modules.count; i++)
        if (span_contains(modules.items[i], text) ||
            ptx_holds_string(modules.items[i], span_of(text)))
            return true;
    for (size_t i = 0; i < result->files.count; i++) {
        struct span bytes = result->files.items[i].bytes;
        if (output_holds(bytes, text) || ptx_holds_string(bytes, span_of(text)))
            return true;
    }
    return false;
}

bool nvcc_names_code_may_use(const struct result *result, const char *text)
{
    return code_holds(result, text) || has_region(holds_text, text);
}

static bool result_holds(const struct result *result, const char *text)
{
    return span_contains(result->log, text) || span_contains(result->printed, text) ||
           code_holds(result, text);
}

/* Whether a name in `result` comes from the module id, and so from the source's real path. */
static bool shows_module_id(const struct result *result)
{
    enum { HASH_SIZE = sizeof "_01234567" - 1 };
    const char *id = read_module_id();
    return (id && result_holds(result, xformat("%.*s", HASH_SIZE, id))) ||
           result_holds(result, "_INTERNAL_") || result_holds(result, "_GLOBAL__N_");
}

/* Clang puts the path in the name of a lambda's type, which may then be hashed. */
static bool is_clang_object(struct span output)
{
    return is_host_code(output) && span_contains(output, "clang version");
}

/* Only GCC is known to look beside the source under the source's own spelling of the directory.
 * Clang uses the first name that it has seen for that directory, such as an include path. */
static bool preprocessor_is_gcc(void)
{
    return has_region(marker_holds, "\"<command-line>\"");
}

unsigned nvcc_names_find_hidden_spellings(const struct request *request,
                                          const struct result *result)
{
    if (has_region(asks_for_path, NULL) ||
        (result->files.count && is_clang_object(result->files.items[0].bytes)))
        return PIN_ALL;
    if (!request->movable_source)
        return 0;
    /* The flag 1 on a marker means that the file is being included. */
    if (!preprocessor_is_gcc() || shows_module_id(result) ||
        has_region(marker_holds, xformat("\"%.*s\" 1", SPAN_ARG(request->name))))
        return PIN_SOURCE;
    /* The names of temporary files hold the source's file name. */
    if (result_holds(result, "tmpxft_"))
        return PIN_SOURCE_FILE;
    return 0;
}

/* ---- Scratch directories. ---- */

/* Line information may have the stand-in, since only a debugger or a profiler reads it. */
static bool output_shows_scratch(const struct request *request, const char *id, struct span output)
{
    if (ptx_holds_string(output, span_of(SCRATCH_ROOT)))
        return true;
    if (is_host_code(output))
        return span_contains(output, SCRATCH_ROOT) || is_clang_object(output) ||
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
    if (has_region(holds_text, SCRATCH_STEM) || has_region(asks_for_path, NULL))
        return true;
    struct spans modules = intermediates_read(".ptx");
    for (size_t i = 0; i < modules.count; i++)
        if (ptx_holds_string(modules.items[i], span_of(SCRATCH_ROOT)))
            return true;
    for (size_t i = 0; i < result->files.count; i++)
        if (output_shows_scratch(request, id, result->files.items[i].bytes))
            return true;
    return false;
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
