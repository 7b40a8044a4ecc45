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
        strings_push(&workload->archs, arch);
    }
    return true;
}

void workload_add_source(struct workload *workload, const char *path)
{
    strings_push(&workload->sources, path);
}

static void free_item(struct work_item *item)
{
    free(item->label);
    free(item->fault);
    buffer_free(&item->words);
}

/* Adds a copy of `model` for each --arch, or one if there is none or it does not apply. */
static void add_items(struct workload *workload, const struct work_item *model, bool takes_arch)
{
    size_t count;
    char **archs = strings_in(&workload->archs, &count);
    count = takes_arch ? count : 0;
    for (size_t i = 0; i < count || !i; i++) {
        struct work_item item = {strdup(model->label), count ? archs[i] : NULL,
                                 model->fault ? strdup(model->fault) : NULL,
                                 .directory = model->directory};
        buffer_append(&item.words, model->words.data, model->words.size);
        workload->items.failed |= !item.label || item.words.failed;
        buffer_append(&workload->items, &item, sizeof item);
        if (workload->items.failed)
            free_item(&item);
    }
}

struct plan {
    struct workload *workload;
    const char *path;
    const char *directory;
};

static void add_line(unsigned line, struct span words, const char *fault, void *context)
{
    const struct plan *plan = context;
    struct buffer label = {0};
    struct work_item item = {.fault = (char *)fault, .directory = plan->directory};
    bool targeted = false;
    buffer_printf(&label, "%s:%u%s", plan->path, line, fault ? "" : ":");
    for (struct span rest = words; rest.size;) {
        struct span word = span_cut(&rest, '\0');
        buffer_printf(&label, " %s", word.data);
        targeted |= span_starts(word, span_of("--arch"));
    }
    buffer_append(&item.words, words.data, words.size);
    item.label = (char *)buffer_span(&label).data;
    add_items(plan->workload, &item, !targeted && !fault);
    buffer_free(&item.words);
    buffer_free(&label);
}

static bool load_plan(struct workload *workload, const char *path, struct error *error)
{
    char given[PATH_MAX];
    struct buffer text = {0};
    struct plan plan = {workload, path, NULL};
    bool read = source_read(path, &text, error);
    /* A pipe, such as /dev/fd/63, lies nowhere. */
    struct stat status;
    bool placed = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    if (read && path_format(given, "%.*s.", SPAN_ARG(path_directory(span_of(placed ? path : "")))))
        plan.directory = realpath(given, NULL);
    read = read && (plan.directory || error_errno(error, ERROR_INVALID, "cannot enter %s", given));
    if (read) {
        strings_push(&workload->directories, plan.directory);
        plan_read(buffer_span(&text), add_line, &plan);
    }
    buffer_free(&text);
    return read;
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
    return any || error_set(error, ERROR_INVALID,
                            "%s holds no recorded request; a program that finds its kernels in a "
                            "cache of its own makes none",
                            directory);
}

bool workload_load(struct workload *workload, struct error *error)
{
    size_t count;
    char **sources = strings_in(&workload->sources, &count);
    for (size_t i = 0; i < count; i++) {
        struct stat status;
        bool directory = stat(sources[i], &status) == 0 && S_ISDIR(status.st_mode);
        if (!directory && is_record(sources[i]))
            add_items(workload, &(struct work_item){.label = sources[i]}, true);
        else if (!(directory ? load_recording : load_plan)(workload, sources[i], error))
            return false;
    }
    return !workload->items.failed || error_set(error, ERROR_SERVICE, "out of memory");
}

void workload_free(struct workload *workload)
{
    size_t count;
    struct work_item *items = workload_items(workload, &count);
    while (count)
        free_item(&items[--count]);
    char **directories = strings_in(&workload->directories, &count);
    while (count)
        free(directories[--count]);
    buffer_free(&workload->items);
    buffer_free(&workload->archs);
    buffer_free(&workload->sources);
    buffer_free(&workload->directories);
}
