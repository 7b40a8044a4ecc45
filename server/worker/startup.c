#include "server/worker/startup.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "protocol/channel.h"
#include "protocol/worker.h"
#include "server/base/alloc.h"
#include "server/worker/compilers/backends.h"
#include "server/worker/compilers/libraries.h"
#include "server/worker/compilers/library_loader.h"
#include "server/worker/library_hasher.h"
#include "server/worker/memory/heap.h"
#include "server/worker/snapshot/ops.h"
#include "server/worker/snapshot/program/step_ops.h"
#include "server/worker/trace/imports.h"
#include "server/worker/trace/trace.h"

/* Tells from the warm-up's trace whether the compiler makes relative paths absolute. The
 * compiler looks for `probed_name` in every compile, and the trace shows how that path was
 * spelled. NVRTC 13.4 and later spell the path both ways. Returns true when in doubt, which is
 * the safe answer. */
static bool makes_paths_absolute(const struct manifest *traced, const char *probed_name)
{
    bool saw_relative = false;
    for (size_t i = 0; i < traced->count && probed_name; i++) {
        struct span path = span_of(traced->dependencies[i].path);
        if (span_is(path, probed_name))
            saw_relative = true;
        else if (span_is(path_base(path), probed_name))
            return true;
    }
    return !saw_relative;
}

static bool warm_up(struct worker *worker, struct error *error)
{
    if (chdir(worker->work_directory) != 0)
        return error_errno(error, ERROR_HANDBACK, "cannot enter %s", worker->work_directory);
    trace_begin("/nowhere"); /* so that no directory is left out of the trace */
    heap_use(true);
    bool warmed = worker->backend->warm_up(worker->work_directory, &worker->info, error);
    heap_use(false);
    struct manifest traced = trace_manifest(trace_end());
    worker->makes_paths_absolute = makes_paths_absolute(&traced, worker->info.probed_name);
    return warmed;
}

/* Does what the "load" `frame` asks. In a worker that serves the daemon, also starts `hasher`. */
static bool load(struct worker *worker, struct frame *frame, struct library_hasher *hasher,
                 struct error *error)
{
    wire_value message = frame->body;
    struct toolchain_spec spec;
    if (!span_is(get_bytes(get_field(message, "release")), WARMJIT_VERSION))
        return error_set(error, ERROR_HANDBACK, "%s is from another release, %s",
                         program_invocation_name, WARMJIT_VERSION);
    if (!toolchain_spec_get(&spec, frame, error))
        return false;
    worker->compiler = spec.compiler;
    worker->backend = backend_for(spec.compiler);
    worker->serves_cache = get_bool(get_field(message, "warm"));
    worker->memory = get_uint(get_field(message, "memory"));
    worker->work_directory = xstring(get_bytes(get_field(message, "scratch")));
    bool gets_jobs = *worker->work_directory;
    if (gets_jobs && !directory_create(worker->work_directory) && worker->serves_cache)
        return error_errno(error, ERROR_HANDBACK, "cannot create %s", worker->work_directory);

    char *library = xstring(spec.library);
    imports_begin();
    bool loaded = library_open_companions(spec.companions, error) &&
                  worker->backend->load(library, &worker->info, error);
    free(library);
    if (!loaded || !worker->serves_cache)
        return loaded;
    libraries_note_searches(spec.companions);
    library_hasher_start(hasher, get_bytes(get_field(message, "files")));
    if (gets_jobs && worker->backend->warm_up && !warm_up(worker, error))
        return false;
    worker->untraceable = imports_find_unhooked("");
    return true;
}

static bool send_frame(struct writer *writer)
{
    return channel_send(&(struct channel){.fd = WORKER_CONTROL_FD}, writer, NEVER,
                        &(struct error){0});
}

/* Sends an "error" frame. Always returns false. */
static bool send_error(const struct error *error)
{
    struct writer writer = {0};
    frame_error(&writer, 0, error);
    send_frame(&writer);
    return false;
}

static bool send_loaded(const struct worker *worker, const struct library_hasher *hasher)
{
    struct writer writer = {0};
    struct buffer files = {0};
    struct error error = {ERROR_WORKER_LOST, "the compiler's libraries could not be hashed"};
    if (worker->serves_cache &&
        (!library_hasher_read(hasher, &files) || !libraries_unchanged(&error)))
        return send_error(&error);
    frame_begin(&writer, "loaded", 0);
    put_bytes(put_key(&writer, "title"), span_of(worker->info.title));
    /* The presence of this field tells the daemon that snapshots are possible. */
    bool has_snapshots =
        step_ops_for(worker->compiler) || (snapshot_ops_for(worker->compiler) && heap_is_whole());
    if (has_snapshots && !worker->untraceable)
        put_bytes(put_key(&writer, "test_option"), span_of(worker->info.test_option));
    put_bytes(put_key(&writer, "files"), xspan(&files));
    buffer_free(&files);
    return send_frame(&writer);
}

bool startup_run(struct worker *worker)
{
    struct channel control = {.fd = WORKER_CONTROL_FD};
    struct frame frame;
    struct error error;
    struct library_hasher hasher = {.pipe = -1};
    if (!channel_receive(&control, &frame, NEVER, &error))
        return false;
    bool started;
    if (load(worker, &frame, &hasher, &error))
        started = send_loaded(worker, &hasher);
    else
        started = send_error(&error);
    if (hasher.pipe >= 0)
        close(hasher.pipe);
    document_free(&frame.document);
    buffer_free(&control.in);
    return started;
}
