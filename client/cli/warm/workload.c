#include "client/cli/warm/workload.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "client/cli/source.h"
#include "client/cli/warm/plan.h"
#include "client/lib/record.h"
#include "common/files.h"

bool workload_add_arch(struct workload *workload, char *list, struct error *error)
{
    for (const char *arch; (arch = strsep(&list, ","));) {
        if (!compiler_for_target(arch))
            return error_set(error, ERROR_INVALID,
                             "unknown target %s; expected one such as sm_90, compute_90 or gfx90a",
                             arch);
        ARRAY_PUSH(&workload->archs, arch);
    }
    return true;
}

void workload_add_source(struct workload *workload, const char *path)
{
    ARRAY_PUSH(&workload->sources, path);
}

static void free_item(struct work_item *item)
{
    free(item->label);
    free(item->fault);
    buffer_free(&item->words);
}

/* Adds a copy of `model` that is to be compiled for `arch`, which may be NULL. */
static void add_item(struct workload *workload, const struct work_item *model, const char *arch)
{
    struct work_item item = {strdup(model->label), arch, .directory = model->directory};
    if (model->fault)
        item.fault = strdup(model->fault);
    buffer_append(&item.words, model->words.data, model->words.size);
    if (!item.label || item.words.failed || (model->fault && !item.fault))
        workload->items.failed = true;
    ARRAY_PUSH(&workload->items, item);
    if (workload->items.failed)
        free_item(&item);
}

/* Adds a copy of `model` for each target from --arch. Adds a single copy if there is no --arch, or
 * if the item does not take a target from the command line. */
static void add_items(struct workload *workload, const struct work_item *model, bool takes_arch)
{
    if (!takes_arch || !workload->archs.count) {
        add_item(workload, model, NULL);
        return;
    }
    for (size_t i = 0; i < workload->archs.count; i++)
        add_item(workload, model, workload->archs.items[i]);
}

/* A plan that is being read. */
struct plan {
    struct workload *workload;
    const char *path;
    const char *directory;
};

/* The plan_visitor that turns an argument list, or a bad line, into items. */
static void add_line(unsigned line, struct span words, const char *fault, void *context)
{
    const struct plan *plan = context;
    struct buffer label = {0};
    struct work_item item = {.fault = (char *)fault, .directory = plan->directory};
    bool targeted = false;
    buffer_printf(&label, "%s:%u", plan->path, line);
    if (!fault)
        buffer_printf(&label, ":");
    for (struct span rest = words; rest.size;) {
        struct span word = span_cut(&rest, '\0');
        buffer_printf(&label, " %s", word.data);
        if (span_starts(word, span_of("--arch")))
            targeted = true;
    }
    buffer_append(&item.words, words.data, words.size);
    item.label = (char *)buffer_span(&label).data;
    add_items(plan->workload, &item, !targeted && !fault);
    buffer_free(&item.words);
    buffer_free(&label);
}

/* Returns the real path of the directory to which the paths in the plan at `path` are relative. The
 * caller frees the result. */
static char *find_plan_directory(const char *path, struct error *error)
{
    /* A plan from a pipe, such as /dev/fd/63, has no directory, and uses the working directory. */
    struct span parent = span_of("");
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
        parent = path_directory(span_of(path));
    char given[PATH_MAX];
    char *directory = NULL;
    if (path_format(given, "%.*s.", SPAN_ARG(parent)))
        directory = realpath(given, NULL);
    if (!directory)
        error_errno(error, ERROR_INVALID, "cannot enter %s", given);
    return directory;
}

static bool load_plan(struct workload *workload, const char *path, struct error *error)
{
    struct buffer text = {0};
    char *directory = NULL;
    if (source_read(path, &text, error))
        directory = find_plan_directory(path, error);
    if (directory) {
        ARRAY_PUSH(&workload->directories, directory);
        plan_read(buffer_span(&text), add_line, &(struct plan){workload, path, directory});
    }
    buffer_free(&text);
    return directory != NULL;
}

static bool is_record(const char *path)
{
    const char *suffix = strrchr(path, '.');
    return suffix && strcmp(suffix, RECORD_SUFFIX) == 0;
}

static bool load_recording(struct workload *workload, const char *directory, struct error *error)
{
    struct dirent **names;
    int count = scandir(directory, &names, NULL, alphasort);
    if (count < 0)
        return error_errno(error, ERROR_INVALID, "cannot read %s", directory);
    bool any = false;
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX];
        if (is_record(names[i]->d_name) &&
            path_format(path, "%s/%s", directory, names[i]->d_name)) {
            add_items(workload, &(struct work_item){.label = path}, true);
            any = true;
        }
        free(names[i]);
    }
    free(names);
    if (!any)
        return error_set(error, ERROR_INVALID,
                         "%s holds no recorded request; a program that finds its kernels in a "
                         "cache of its own makes none",
                         directory);
    return true;
}

static bool load_source(struct workload *workload, const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return load_recording(workload, path, error);
    if (!is_record(path))
        return load_plan(workload, path, error);
    add_items(workload, &(struct work_item){.label = (char *)path}, true);
    return true;
}

bool workload_load(struct workload *workload, struct error *error)
{
    for (size_t i = 0; i < workload->sources.count; i++)
        if (!load_source(workload, workload->sources.items[i], error))
            return false;
    if (workload->items.failed || workload->archs.failed || workload->sources.failed)
        return error_set(error, ERROR_SERVICE, "out of memory");
    return true;
}

void workload_free(struct workload *workload)
{
    ARRAY_FOREACH (struct work_item, item, &workload->items)
        free_item(item);
    for (size_t i = 0; i < workload->directories.count; i++)
        free(workload->directories.items[i]);
    ARRAY_FREE(&workload->items);
    ARRAY_FREE(&workload->archs);
    ARRAY_FREE(&workload->sources);
    ARRAY_FREE(&workload->directories);
}
