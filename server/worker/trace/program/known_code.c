#include "server/worker/trace/program/known_code.h"

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/worker/trace/trace.h"

#define FILE_NAME "known-code"

static ARRAY(struct dependency) known;
static bool needs_saving;

void known_code_load(const char *work_directory)
{
    if (known.count)
        return;
    struct buffer bytes = {0};
    file_read(xformat("%s/" FILE_NAME, work_directory), &bytes);
    const struct manifest *earlier = manifest_decode(xspan(&bytes));
    for (size_t i = 0; earlier && i < earlier->count; i++)
        XARRAY_PUSH(&known, earlier->dependencies[i]);
}

static struct path_state *find_known_state(const char *path)
{
    ARRAY_FOREACH (struct dependency, file, &known)
        if (strcmp(file->path, path) == 0)
            return &file->state;
    return NULL;
}

/* Returns the present state of `path`, and remembers that state if a later write would show in the
 * file's stamp. */
static struct path_state refresh_state(const char *path)
{
    struct path_state *earlier = find_known_state(path);
    struct path_state state = path_state_of_path(path, true, earlier);
    if (!state.settled)
        return state;
    if (!earlier || !stamp_equal(&earlier->stamp, &state.stamp))
        needs_saving = true;
    if (earlier)
        *earlier = state;
    else
        XARRAY_PUSH(&known, (struct dependency){.path = xstring(span_of(path)), .state = state});
    return state;
}

void known_code_trace(const char *path)
{
    bool was_paused = trace_pause(true);
    if (!was_paused)
        trace_add(&(struct dependency){
            .path = path, .state = refresh_state(path), .opened = true, .is_code = true});
    trace_pause(was_paused);
}

struct digest known_code_digest(const char *path)
{
    return refresh_state(path).digest;
}

void known_code_save(const char *work_directory)
{
    if (!needs_saving)
        return;
    needs_saving = false;
    struct buffer bytes = {0};
    manifest_encode(&(struct manifest){.dependencies = known.items, .count = known.count}, true,
                    &bytes);
    bool was_paused = trace_pause(true);
    file_replace(xformat("%s/" FILE_NAME, work_directory), xspan(&bytes));
    trace_pause(was_paused);
}
