#include "server/worker/compilers/program_outputs.h"

#include <assert.h>
#include <dirent.h>

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/worker/trace/program/event.h"

#define OUTPUTS TEMPORARY_ALIAS "/outputs"
#define DEPFILE TEMPORARY_ALIAS "/depfile"
#define PLACEHOLDER "the output of an earlier compile"

/* ---- Before the program starts. ---- */

static char *redirected_path(enum output_slot slot)
{
    return xformat(REDIRECTED_DIRECTORY "/%d", slot);
}

static bool prepare_redirected(const struct request *request)
{
    if (mkdir(REDIRECTED_DIRECTORY, 0700) != 0)
        return false;
    for (enum output_slot slot = 0; slot < SLOT_COUNT; slot++)
        if (request->output_paths.items[slot].size &&
            !file_create(redirected_path(slot), span_of(PLACEHOLDER)))
            return false;
    return true;
}

bool program_outputs_prepare(const struct program *program, const struct request *request)
{
    if (request->output_paths.count)
        return prepare_redirected(request);
    if (!program->output_directory_option) {
        errno = EINVAL;
        return false;
    }
    if (mkdir(OUTPUTS, 0700) != 0)
        return false;
    char name[PATH_MAX];
    for (const char *const *pattern = program->output_names; *pattern; pattern++)
        if (!program_output_name(name, *pattern, request->name) ||
            !file_create(xformat(OUTPUTS "/%s", name), span_of(PLACEHOLDER)))
            return false;
    return true;
}

static bool wants_depfile(const struct program *program, struct spans options)
{
    for (size_t i = 0; i < options.count;) {
        struct program_option option = program_option_at(program, options, i);
        if (option.role == ROLE_WANTS_DEPFILE)
            return true;
        i += option.width;
    }
    return false;
}

struct spans program_outputs_options(const struct program *program, const struct request *request)
{
    ARRAY(struct span) options = {0};
    if (request->output_paths.count)
        return (struct spans){0};
    XARRAY_PUSH(&options, span_of(xformat("%s" OUTPUTS, program->output_directory_option)));
    if (wants_depfile(program, request->options)) {
        assert(program->depfile_option && program->depfile_target_option);
        XARRAY_PUSH(&options, span_of(xformat("%s" DEPFILE, program->depfile_option)));
        XARRAY_PUSH(&options,
                    span_of(xformat("%s" DEPFILE_TARGET, program->depfile_target_option)));
    }
    return (struct spans){options.items, options.count};
}

/* ---- After the program has ended. ---- */

/* What the program has done to the placeholders. */
struct effects {
    bool touched_output; /* some placeholder of an output is gone, or has been written over */
    bool removed_output; /* the placeholder of the main output is gone, and nothing has its name */
    bool lacks_output;   /* some redirected path has not been given any contents */
};

static size_t count_placeholders(const struct program *program)
{
    size_t count = 0;
    while (program->output_names[count])
        count++;
    return count;
}

static int is_real_entry(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static bool collect_directory(const struct program *program, struct result *result,
                              struct effects *effects)
{
    struct dirent **entries;
    int count = scandir(OUTPUTS, &entries, is_real_entry, alphasort);
    if (count < 0)
        return false;
    size_t untouched = 0;
    struct named_files *files = &result->files;
    files->items = xcalloc((size_t)count, sizeof(struct named_file));
    for (int i = 0; i < count; i++) {
        struct buffer bytes = {0};
        if (!file_read(xformat(OUTPUTS "/%s", entries[i]->d_name), &bytes))
            return false;
        if (span_is(xspan(&bytes), PLACEHOLDER))
            untouched++;
        else
            files->items[files->count++] =
                (struct named_file){span_of(entries[i]->d_name), xspan(&bytes)};
    }
    effects->touched_output = untouched < count_placeholders(program);
    struct buffer depfile = {0};
    if (!file_read(DEPFILE, &depfile) && errno != ENOENT)
        return false;
    /* A program may put the output directory in front of the depfile's target, as nvcc does. */
    result->depfile = xspan(&depfile);
    if (span_starts(result->depfile, span_of(OUTPUTS "/")))
        result->depfile = span_from(result->depfile, strlen(OUTPUTS "/"));
    return true;
}

static bool collect_redirected(const struct request *request, struct result *result,
                               struct effects *effects)
{
    static const char *const names[SLOT_COUNT] = {
        [SLOT_OUTPUT] = "output", [SLOT_SIDE_OUTPUT] = SIDE_OUTPUT_NAME};
    struct named_files *files = &result->files;
    files->items = xcalloc(SLOT_COUNT, sizeof(struct named_file));
    for (enum output_slot slot = 0; slot < SLOT_COUNT; slot++) {
        struct buffer bytes = {0};
        if (!request->output_paths.items[slot].size)
            continue;
        bool exists = file_read(redirected_path(slot), &bytes);
        if (!exists && errno != ENOENT)
            return false;
        if (!exists && slot == SLOT_OUTPUT) {
            effects->removed_output = effects->lacks_output = true;
        } else if (!exists || (slot == SLOT_DEPFILE && !bytes.size)) {
            effects->touched_output = effects->lacks_output = true;
        } else if (span_is(xspan(&bytes), PLACEHOLDER)) {
            effects->lacks_output = true;
        } else if (slot == SLOT_DEPFILE) {
            result->depfile = xspan(&bytes);
        } else {
            effects->touched_output = true;
            files->items[files->count++] = (struct named_file){span_of(names[slot]), xspan(&bytes)};
        }
    }
    return true;
}

static bool files_hold(const struct result *result, const char *text)
{
    for (size_t i = 0; i < result->files.count; i++)
        if (span_contains(result->files.items[i].bytes, text))
            return true;
    return false;
}

/* Whether the result has a stand-in for which the client cannot put back the caller's name. */
static bool shows_stand_in(const struct program *program, const struct request *request,
                           const struct result *result)
{
    if (!request->output_paths.count || request_has_real_outputs(request))
        return false;
    if (program->has_self_contained_source && request_is_in_scratch(request) &&
        files_hold(result, SCRATCH_STEM))
        return true;
    return files_hold(result, OUTPUT_STEM) || span_contains(result->log, OUTPUT_STEM) ||
           span_contains(result->depfile, OUTPUT_STEM);
}

/* Puts the depfile in the layout of a result. Fails if the client would not get the program's own
 * layout back. */
static bool lay_out_depfile(const struct program *program, const struct request *request,
                            struct result *result)
{
    if (!result->depfile.size || program->depfile_layout == DEPFILE_PATH_PER_LINE ||
        request_has_real_outputs(request))
        return true;
    struct buffer stored = {0};
    struct buffer restored = {0};
    depfile_lay_out(result->depfile, DEPFILE_PATH_PER_LINE, &stored);
    depfile_lay_out(xspan(&stored), program->depfile_layout, &restored);
    bool is_same = span_equal(xspan(&restored), result->depfile);
    result->depfile = xspan(&stored);
    return is_same;
}

static bool is_repeatable(const struct program *program, const struct result *result)
{
    for (const char *const *text = program->unrepeatable_texts; text && *text; text++)
        if (files_hold(result, *text))
            return false;
    return true;
}

bool program_outputs_collect(const struct program *program, const struct request *request,
                             struct result *result)
{
    const char *title = program->compiler->title;
    struct effects effects = {0};
    bool was_read;
    if (request->output_paths.count)
        was_read = collect_redirected(request, result, &effects);
    else
        was_read = collect_directory(program, result, &effects);
    if (!was_read)
        return false;
    if (effects.removed_output && !program->replaces_output)
        effects.touched_output = true;
    if (result->status && (result->files.count || effects.touched_output))
        result_withhold(result,
                        xformat("a step of %s has failed after it began on the output", title));
    else if (result->files.count && !effects.touched_output)
        result_withhold(result,
                        xformat("%s has written other files in place of its output", title));
    else if (!result->status && effects.lacks_output)
        result_withhold(result, xformat("%s has not written all of its outputs", title));
    else if (!is_repeatable(program, result))
        result_withhold(result, xformat("%s gives another output each time", title));
    else if (shows_stand_in(program, request, result) || !lay_out_depfile(program, request, result))
        result_withhold(result, NEEDS_REAL_NAMES);
    else if (effects.removed_output)
        result->files.items[result->files.count++] =
            (struct named_file){span_of(REMOVED_OUTPUT_NAME), span_of("")};
    return true;
}
