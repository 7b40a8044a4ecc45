#include "server/worker/trace/record.h"

#include <assert.h>
#include <stdlib.h>

#include "server/base/alloc.h"
#include "server/base/table.h"

struct known_path {
    struct table_entry entry;
    size_t index; /* in current.dependencies */
    char path[];
};

static struct trace current;
static struct table known_paths; /* in the same order as current.dependencies */
static bool is_staged;

struct trace *record_current(void)
{
    return &current;
}

struct manifest trace_manifest(const struct trace *trace)
{
    return (struct manifest){.dependencies = trace->dependencies.items,
                             .count = trace->dependencies.count};
}

void trace_set_staged(bool staged)
{
    is_staged = staged;
}

static void keep_first_reason(char **kept, char *reason)
{
    if (*kept)
        free(reason);
    else
        *kept = reason;
}

void record_unstored_reason(char *reason)
{
    keep_first_reason(&current.unstored_reason, reason);
}

void record_handback_reason(char *reason)
{
    keep_first_reason(&current.handback_reason, reason);
}

void record_change(const char *path)
{
    current.changed_path = record_find(path)->path;
    record_unstored_reason(xformat("%s changed during the compile", path));
}

static bool states_agree(const struct path_state *a, const struct path_state *b)
{
    if (a->kind != b->kind || (a->hashed && b->hashed && !digest_equal(&a->digest, &b->digest)))
        return false;
    if (a->kind == PATH_FILE)
        return stamp_equal(&a->stamp, &b->stamp);
    return stamp_same_file(&a->stamp, &b->stamp);
}

void record_compare(const struct dependency *dependency, const struct path_state *now)
{
    if (!states_agree(&dependency->state, now))
        record_change(dependency->path);
}

struct dependency *record_find(const char *path)
{
    const struct known_path *known = table_find(&known_paths, span_of(path));
    if (!known)
        return NULL;
    assert(known->index < current.dependencies.count);
    return &current.dependencies.items[known->index];
}

static struct dependency *add_dependency(const char *path, const struct path_state *state)
{
    size_t length = strlen(path);
    struct known_path *known = xcalloc(sizeof *known + length + 1, 1);
    memcpy(known->path, path, length + 1);
    known->index = current.dependencies.count;
    table_add(&known_paths, known, (struct span){known->path, length});
    struct dependency dependency = {.path = known->path, .state = *state, .is_staged = is_staged};
    XARRAY_PUSH(&current.dependencies, dependency);
    return &current.dependencies.items[known->index];
}

struct dependency *record_path(const char *path, const struct path_state *state)
{
    if (state->kind == PATH_OTHER)
        record_unstored_reason(xformat("%s is not a regular file", path));
    struct dependency *dependency = record_find(path);
    if (!dependency)
        return add_dependency(path, state);
    record_compare(dependency, state);
    dependency->is_inherited = false;
    if (is_staged)
        dependency->is_staged = true;
    if (state->hashed && !dependency->state.hashed)
        dependency->state = *state;
    return dependency;
}

void trace_forget(bool (*should_forget)(const struct dependency *dependency, const char *name),
                  const char *name)
{
    struct dependency *dependencies = current.dependencies.items;
    size_t kept = 0;
    TABLE_FOREACH (struct known_path, known, &known_paths) {
        assert(known->index >= kept); /* the table is in the array's order */
        if (should_forget(&dependencies[known->index], name)) {
            table_remove(&known_paths, known);
        } else {
            dependencies[kept] = dependencies[known->index];
            known->index = kept++;
        }
    }
    current.dependencies.count = kept;
}

void record_clear(void)
{
    TABLE_FOREACH (struct known_path, known, &known_paths) {
        table_remove(&known_paths, known);
        free(known);
    }
    ARRAY_FREE(&current.dependencies);
    pasting_free(&current.pasting);
    free(current.unstored_reason);
    free(current.handback_reason);
    current = (struct trace){0};
}
