#include "server/worker/trace/program/known_code.h"

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/worker/trace/trace.h"

#define FILE_NAME "known-code"

static struct buffer known; /* an array of struct dependency */
static bool has_news;

static struct manifest as_manifest(void)
{
    return (struct manifest){.dependencies = (struct dependency *)(void *)known.data,
                             .count = xspan(&known).size / sizeof(struct dependency)};
}

void known_code_load(const char *work_directory)
{
    struct buffer bytes = {0};
    file_read(xformat("%s/" FILE_NAME, work_directory), &bytes);
    const struct manifest *earlier = manifest_decode(xspan(&bytes));
    if (earlier)
        buffer_append(&known, earlier->dependencies, earlier->count * sizeof(struct dependency));
}

static struct path_state find_state(const char *path)
{
    struct manifest all = as_manifest();
    struct dependency *match = NULL;
    for (size_t i = 0; i < all.count && !match; i++)
        if (strcmp(all.dependencies[i].path, path) == 0)
            match = &all.dependencies[i];
    struct path_state state = path_state_of_path(path, true, match ? &match->state : NULL);
    if (!state.settled)
        return state;
    has_news |= !match || !stamp_equal(&match->state.stamp, &state.stamp);
    if (match)
        match->state = state;
    else
        buffer_append(&known, &(struct dependency){.path = xstring(span_of(path)), .state = state},
                      sizeof(struct dependency));
    return state;
}

void known_code_trace(const char *path)
{
    bool was_paused = trace_pause(true);
    if (!was_paused)
        trace_add(&(struct dependency){
            .path = path, .state = find_state(path), .opened = true, .is_code = true});
    trace_pause(was_paused);
}

void known_code_save(const char *work_directory)
{
    struct manifest all = as_manifest();
    struct buffer bytes = {0};
    if (!has_news)
        return;
    manifest_encode(&all, true, &bytes);
    file_replace(xformat("%s/" FILE_NAME, work_directory), xspan(&bytes));
}
