#include "server/worker/compilers/program_paths.h"

#include <elf.h>
#include <stdlib.h>

#include "common/files.h"
#include "protocol/content.h"
#include "protocol/program_reads.h"
#include "server/base/alloc.h"
#include "server/manifest/real_path.h"
#include "server/worker/compilers/header_search.h"
#include "server/worker/trace/destination.h"

static bool span_ends(struct span text, const char *ending)
{
    return text.size >= strlen(ending) &&
           span_is(span_from(text, text.size - strlen(ending)), ending);
}

/* A host compiler's wrapper may ask for debug information whatever the request's options are. The
 * information may be compressed, so a search of the output would miss the paths in it. */
static bool has_host_debug_information(const struct result *result)
{
    for (size_t i = 0; i < result->files.count; i++) {
        struct span bytes = result->files.items[i].bytes;
        if (span_starts(bytes, span_of(ELFMAG)) && content_of(bytes) != CONTENT_CUBIN &&
            (span_contains(bytes, ".debug_info") || span_contains(bytes, ".zdebug_info")))
            return true;
    }
    return false;
}

void program_paths_check_scratch(const struct request *request, struct result *result)
{
    if (request_is_in_scratch(request) && has_host_debug_information(result))
        result_withhold(result, "its debug information has the name of its directory");
}

/* ---- Putting in the stand-ins. ---- */

/* Whether the text between `before` and `after`, in a line of the log, is a file's name in a
 * diagnostic, and not part of a quoted line or of a longer path. */
static bool is_name_in_diagnostic(struct span before, struct span after)
{
    bool has_position = span_starts(after, span_of(":")) || span_starts(after, span_of("("));
    if (!before.size || span_is(before, "In file included from ") ||
        span_is(before, "                 from "))
        return has_position;
    if (span_ends(before, " detected in the compilation of \""))
        return span_is(after, "\".");
    return span_contains(before, " at line ") && span_ends(before, " of ") && !after.size;
}

static struct span hide_in_log(struct span log, struct span name, const char *stand_in)
{
    struct buffer out = {0};
    while (log.size) {
        struct span whole = log;
        struct span line = span_cut(&log, '\n');
        whole.size -= log.size;
        const char *found = memmem(line.data, line.size, name.data, name.size);
        if (found) {
            struct span before = {line.data, (size_t)(found - line.data)};
            if (is_name_in_diagnostic(before, span_from(line, before.size + name.size))) {
                buffer_printf(&out, "%.*s%s", SPAN_ARG(before), stand_in);
                whole = span_from(whole, before.size + name.size);
            }
        }
        buffer_append(&out, whole.data, whole.size);
    }
    return xspan(&out);
}

/* Returns `text` with `replacement` in place of `start`, if `text` begins with that. */
static struct span replace_start(struct span text, const char *start, const char *replacement)
{
    if (!span_starts(text, span_of(start)))
        return text;
    return span_of(xformat("%s%.*s", replacement, SPAN_ARG(span_from(text, strlen(start)))));
}

static bool messages_hold(const struct result *result, const char *text)
{
    return span_contains(result->log, text) || span_contains(result->printed, text) ||
           span_contains(result->depfile, text);
}

static char *source_stem(const struct request *request)
{
    return xformat("%.*s.", SPAN_ARG(path_without_extension(path_base(request->name))));
}

void program_paths_hide_source(const struct request *request, struct result *result)
{
    if (!request->movable_source)
        return;
    if (messages_hold(result, SCRATCH_STEM)) {
        result_withhold(result, "its messages have the name " SCRATCH_STEM);
        return;
    }
    const char *stand_in =
        xformat(SCRATCH_DIRECTORY SCRATCH_STEM "%.*s", SPAN_ARG(path_extension(request->name)));
    result->log = hide_in_log(result->log, request->name, stand_in);
    result->depfile =
        replace_start(result->depfile, xformat(DEPFILE_TARGET " : %.*s ", SPAN_ARG(request->name)),
                      xformat(DEPFILE_TARGET " : %s ", stand_in));
    for (size_t i = 0; i < result->files.count; i++) {
        struct named_file *file = &result->files.items[i];
        file->name = replace_start(file->name, source_stem(request), SCRATCH_STEM ".");
    }
}

/* ---- Finding what the result depends on. ---- */

static bool list_holds(struct spans list, const char *text)
{
    for (size_t i = 0; i < list.count; i++)
        if (span_contains(list.items[i], text))
            return true;
    return false;
}

static bool settings_hold(const struct request *request, const char *text)
{
    return list_holds(request->options, text) || list_holds(request->toolchain.environment, text);
}

static bool result_may_use(const struct path_hooks *hooks, const struct result *result,
                           const char *text)
{
    return messages_hold(result, text) || hooks->code_may_use(result, text);
}

/* GCC may name a system header by its real path. Returns whether the real path of each such header
 * that was found through `given`, the toolkit's spelling, starts with `root`. */
static bool headers_stay_in_toolkit(const struct manifest *manifest, struct span given,
                                    struct span root)
{
    char real[PATH_MAX];
    for (size_t i = 0; i < manifest->count; i++) {
        const struct dependency *dependency = &manifest->dependencies[i];
        if (dependency->state.kind == PATH_FILE &&
            dependency->details.real_path != REAL_PATH_UNKNOWN &&
            span_starts(span_of(dependency->path), given) &&
            !(realpath(dependency->path, real) && span_starts(span_of(real), root)))
            return false;
    }
    return true;
}

static bool depends_on_command(const struct path_hooks *hooks, const struct request *request,
                               const struct result *result, const struct manifest *manifest)
{
    char real[PATH_MAX];
    struct span given = path_directory(request->command);
    struct span real_directory = path_parent(request->real_command);
    struct span root = path_directory(real_directory);
    if (!realpath(xstring(given), real) || !span_is(real_directory, real))
        return true;
    /* A path that the request or a header spells out would not follow another caller's spelling. */
    const char *spelled = xstring(path_parent(request->command));
    if (!span_is(real_directory, spelled) &&
        (settings_hold(request, spelled) || headers_may_name(request, manifest, spelled)))
        return true;
    return result_may_use(hooks, result, xstring(given)) ||
           result_may_use(hooks, result, xstring(root)) ||
           !headers_stay_in_toolkit(manifest, given, root);
}

/* Returns the part of `path` after the source's directory, if a search beside the source could have
 * led to `path`. Otherwise returns a span without data. */
static struct span beside_source(const struct request *request, const char *path)
{
    struct span directory = path_directory(request->name);
    if (!span_starts(span_of(path), directory) || (!directory.size && path[0] == '/'))
        return (struct span){0};
    struct span rest = span_of(path + directory.size);
    if (!rest.size || span_is(rest, ".") || span_is(rest, "./"))
        return (struct span){0};
    return rest;
}

static bool is_source(const struct request *request, const struct dependency *dependency)
{
    return span_is(request->name, dependency->path);
}

/* Whether any name in `path` may have come from a variable. */
static bool may_come_from_variable(const struct request *request, struct span path)
{
    while (path.size) {
        const char *name = xstring(span_cut(&path, '/'));
        if (name[strspn(name, ".")] && list_holds(request->toolchain.environment, name))
            return true;
    }
    return false;
}

/* Whether the compile has found a file beside the source, or has tried a path there that cannot be
 * a probe. A stored result must not reveal a variable's value; see server/cache/concealed.h. */
static bool depends_on_neighbours(const struct request *request, const struct manifest *manifest)
{
    for (size_t i = 0; i < manifest->count; i++) {
        const struct dependency *dependency = &manifest->dependencies[i];
        struct span rest = beside_source(request, dependency->path);
        if (rest.data && !is_source(request, dependency) &&
            (dependency->state.kind != PATH_ABSENT || may_come_from_variable(request, rest)))
            return true;
    }
    return false;
}

static unsigned find_source_spellings(const struct path_hooks *hooks, const struct request *request,
                                      const struct result *result, const struct manifest *manifest)
{
    const char *file_name = xstring(path_base(request->name));
    if (span_contains(request->source, "__FILE__") ||
        span_contains(request->source, xstring(request->name)) ||
        settings_hold(request, file_name) || hooks->code_may_use(result, file_name))
        return PIN_SOURCE_NAME;
    /* The messages may have the source's real path too. */
    if (messages_hold(result, file_name) ||
        messages_hold(result, xstring(path_base(request->real_name))))
        return PIN_SOURCE;
    /* The manifest must keep the source if a __has_include may have found that file. */
    if (headers_may_test_for(request, manifest, file_name))
        return PIN_SOURCE_NAME;
    unsigned pins = 0;
    if (span_contains(request->source, file_name))
        pins |= PIN_SOURCE_FILE;
    for (size_t i = 0; i < result->files.count; i++)
        if (!span_starts(result->files.items[i].name, span_of(SCRATCH_STEM)))
            pins |= PIN_SOURCE_FILE;
    if (depends_on_neighbours(request, manifest))
        pins |= PIN_SOURCE_DIRECTORY;
    return pins;
}

static unsigned find_pins(const struct path_hooks *hooks, const struct request *request,
                          const struct result *result, const struct manifest *manifest)
{
    /* An option such as -ffile-prefix-map hides from a search the paths that it maps. */
    if (!hooks || result->withheld || request->traits & (TRAIT_LINES | TRAIT_DIRECTORY) ||
        settings_hold(request, "prefix-map") || has_host_debug_information(result))
        return PIN_ALL;
    unsigned pins = hooks->find_hidden_spellings(request, result);
    unsigned open = spellings_outside_key(request) & ~pins;
    if (open & PIN_COMMAND && depends_on_command(hooks, request, result, manifest))
        pins |= PIN_COMMAND;
    if (open & PIN_SOURCE)
        pins |= find_source_spellings(hooks, request, result, manifest);
    return pins;
}

/* ---- The manifest and the probes. ---- */

/* Names each of the toolkit's files through the toolkit's real directory. */
static void resolve_toolkit(const struct request *request, struct manifest *manifest)
{
    const char *given = xstring(path_directory(request->command));
    const char *real = xstring(path_directory(request->real_command));
    for (size_t i = 0; i < manifest->count; i++) {
        struct dependency *dependency = &manifest->dependencies[i];
        if (!span_starts(span_of(dependency->path), span_of(given)))
            continue;
        dependency->path = replace_start(span_of(dependency->path), given, real).data;
        dependency->details.real_path = REAL_PATH_UNKNOWN;
    }
}

/* The key has the source's text, and the job has checked that the file had that text. */
static void forget_source(const struct request *request, struct manifest *manifest)
{
    size_t kept = 0;
    for (size_t i = 0; i < manifest->count; i++)
        if (!is_source(request, &manifest->dependencies[i]))
            manifest->dependencies[kept++] = manifest->dependencies[i];
    manifest->count = kept;
    manifest_link(manifest);
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(((const struct span *)a)->data, ((const struct span *)b)->data);
}

static int compare_tags(const void *a, const void *b)
{
    return strcmp(((const struct read_tag *)a)->text, ((const struct read_tag *)b)->text);
}

/* Returns the probe of protocol/program_reads.h. A link is tagged under both of its names. */
static struct span tag_reads(const struct request *request, const struct manifest *manifest)
{
    ARRAY(struct read_tag) tags = {0};
    for (size_t i = 0; i < manifest->count; i++) {
        const struct dependency *dependency = &manifest->dependencies[i];
        char absolute[PATH_MAX];
        if (dependency->state.kind == PATH_DIRECTORY || span_is(request->name, dependency->path))
            continue;
        XARRAY_PUSH(&tags, read_tag_of(span_of(dependency->path)));
        if (dependency->state.kind == PATH_FILE && path_absolute(absolute, dependency->path))
            XARRAY_PUSH(&tags, read_tag_of(span_of(destination_real_path(absolute))));
    }
    if (tags.count)
        qsort(tags.items, tags.count, sizeof *tags.items, compare_tags);
    struct buffer probe = {0};
    buffer_printf(&probe, READS_PROBE);
    for (size_t i = 0; i < tags.count; i++)
        if (i == 0 || compare_tags(&tags.items[i - 1], &tags.items[i]) != 0)
            buffer_append(&probe, tags.items[i].text, strlen(tags.items[i].text));
    return xspan(&probe);
}

static struct spans list_probes(const struct request *request, const struct manifest *manifest,
                                bool directory_may_differ)
{
    ARRAY(struct span) probes = {0};
    for (size_t i = 0; i < manifest->count; i++) {
        const char *path = manifest->dependencies[i].path;
        if (manifest->dependencies[i].state.kind != PATH_ABSENT)
            continue;
        struct span rest = beside_source(request, path);
        /* The caller's scratch directory holds nothing but the source, under its own name. */
        bool may_be_source =
            span_starts(span_of(path), span_of(SCRATCH_DIRECTORY)) &&
            span_equal(path_extension(span_of(path)), path_extension(request->name));
        if (may_be_source || span_starts(span_of(path), span_of(SEARCH_DIRECTORY)))
            XARRAY_PUSH(&probes, span_of(path));
        else if (directory_may_differ && rest.data)
            XARRAY_PUSH(&probes, span_of(xformat(SCRATCH_DIRECTORY "%.*s", SPAN_ARG(rest))));
    }
    if (probes.count)
        qsort(probes.items, probes.count, sizeof *probes.items, compare_texts);
    XARRAY_PUSH(&probes, tag_reads(request, manifest));
    return (struct spans){probes.items, probes.count};
}

void program_paths_generalize(const struct path_hooks *hooks, const struct request *request,
                              struct result *result, struct manifest *manifest)
{
    unsigned outside_key = spellings_outside_key(request);
    unsigned pins = outside_key & find_pins(hooks, request, result, manifest);
    unsigned open = outside_key & ~pins;
    for (enum spelling spelling = 0; spelling < SPELLING_COUNT; spelling++)
        if (pins & 1U << spelling)
            manifest->spellings[spelling] = xstring(spelling_of(request, spelling));
    result->probes = list_probes(request, manifest, open & PIN_SOURCE_DIRECTORY);
    if (open & PIN_SOURCE_NAME)
        forget_source(request, manifest);
    if (open & PIN_COMMAND)
        resolve_toolkit(request, manifest);
}
