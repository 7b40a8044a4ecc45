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

static void free_chore(struct chore *chore)
{
    free(chore->label);
    free(chore->fault);
    buffer_free(&chore->words);
}

/* Adds a copy of `model` for each --arch, or one if there is none or it does not apply. */
static void add_chores(struct workload *workload, const struct chore *model, bool retargets)
{
    size_t count;
    char **archs = strings_in(&workload->archs, &count);
    count = retargets ? count : 0;
    for (size_t i = 0; i < count || !i; i++) {
        struct chore chore = {strdup(model->label),
                              count ? archs[i] : NULL,
                              model->fault ? strdup(model->fault) : NULL,
                              model->directory,
                              {0}};
        buffer_append(&chore.words, model->words.data, model->words.size);
        workload->chores.failed |= !chore.label || chore.words.failed;
        buffer_append(&workload->chores, &chore, sizeof chore);
        if (workload->chores.failed)
            free_chore(&chore);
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
    struct chore chore = {.fault = (char *)fault, .directory = plan->directory};
    bool targeted = false;
    buffer_printf(&label, "%s:%u%s", plan->path, line, fault ? "" : ":");
    for (struct span rest = words; rest.size;) {
        struct span word = span_cut(&rest, '\0');
        buffer_printf(&label, " %s", word.data);
        targeted |= span_starts(word, span_of("--arch"));
    }
    buffer_append(&chore.words, words.data, words.size);
    chore.label = (char *)buffer_span(&label).data;
    add_chores(plan->workload, &chore, !targeted && !fault);
    buffer_free(&chore.words);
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
            add_chores(workload, &(struct chore){.label = path}, true);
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
            add_chores(workload, &(struct chore){.label = sources[i]}, true);
        else if (!(directory ? load_recording : load_plan)(workload, sources[i], error))
            return false;
    }
    return !workload->chores.failed || error_set(error, ERROR_SERVICE, "out of memory");
}

void workload_free(struct workload *workload)
{
    size_t count;
    struct chore *chores = workload_chores(workload, &count);
    while (count)
        free_chore(&chores[--count]);
    char **directories = strings_in(&workload->directories, &count);
    while (count)
        free(directories[--count]);
    buffer_free(&workload->chores);
    buffer_free(&workload->archs);
    buffer_free(&workload->sources);
    buffer_free(&workload->directories);
}
