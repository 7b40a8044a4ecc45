/* warmjit-worker: loads one compiler, warms it up, and forks for each job.
 * See protocol/worker.h. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "common/process.h"
#include "protocol/channel.h"
#include "protocol/worker.h"
#include "server/base/alloc.h"
#include "server/worker/compilers/libraries.h"
#include "server/worker/job.h"
#include "server/worker/memory/heap.h"
#include "server/worker/memory/prefault.h"
#include "server/worker/snapshot/ops.h"
#include "server/worker/supervisor.h"
#include "server/worker/trace/imports.h"
#include "server/worker/trace/trace.h"

/* Also learns how this compiler spells relative paths. */
static bool warm_up(struct worker *worker, struct error *error)
{
    if (chdir(worker->work_directory) != 0)
        return error_errno(error, ERROR_HANDBACK, "cannot enter %s", worker->work_directory);
    trace_begin("/nowhere");
    heap_use(true);
    bool warmed = worker->backend->warm_up(worker->work_directory, &worker->info, error);
    heap_use(false);
    struct manifest traced = trace_manifest(trace_end());
    /* From 13.4, NVRTC spells it both ways. When in doubt, assume the worst. */
    bool relative = false;
    for (size_t i = 0; i < traced.count && worker->info.probed_name; i++) {
        struct span path = span_of(traced.dependencies[i].path);
        if (span_is(path, worker->info.probed_name))
            relative = true;
        else if (span_is(path_base(path), worker->info.probed_name))
            worker->makes_paths_absolute = true;
    }
    worker->makes_paths_absolute |= !relative;
    return warmed;
}

/* A child process that hashes the compiler's libraries while the worker warms the compiler up. */
struct library_hasher {
    pid_t pid;
    int pipe; /* carries the libraries' manifest; -1 if the child could not be started */
};

static void start_hasher(struct library_hasher *hasher, struct span earlier_files)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    hasher->pid = fork();
    if (hasher->pid == 0) {
        struct buffer files = {0};
        close(WORKER_CONTROL_FD);
        close(ends[0]);
        libraries_describe(earlier_files, &files);
        _exit(file_write_fd(ends[1], xspan(&files)) ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    close(ends[1]);
    hasher->pipe = ends[0];
}

/* The daemon cannot see the hasher, so the worker continues a hasher that a signal has stopped. */
static bool read_hashes(const struct library_hasher *hasher, struct buffer *files)
{
    enum { CHECK_MILLISECONDS = 200, CHUNK = 16384 };
    if (hasher->pipe < 0 || hasher->pid < 0)
        return false;
    for (;;) {
        if (poll(&(struct pollfd){hasher->pipe, POLLIN, 0}, 1, CHECK_MILLISECONDS) <= 0) {
            kill(hasher->pid, SIGCONT);
            continue;
        }
        char chunk[CHUNK];
        ssize_t size = read(hasher->pipe, chunk, sizeof chunk);
        if (size <= 0)
            break;
        buffer_append(files, chunk, (size_t)size);
    }
    /* A hasher that was killed may have written only part of the manifest. */
    struct manifest *manifest = manifest_decode(xspan(files));
    bool is_whole = manifest != NULL;
    free(manifest);
    return is_whole;
}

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
    bool loaded = libraries_load_companions(spec.companions, error) &&
                  worker->backend->load(library, &worker->info, error);
    free(library);
    if (!loaded || !worker->serves_cache)
        return loaded;
    libraries_note_searches(spec.companions);
    start_hasher(hasher, get_bytes(get_field(message, "files")));
    if (gets_jobs && worker->backend->warm_up && !warm_up(worker, error))
        return false;
    worker->untraceable = imports_find_unhooked("");
    if (libraries_escaped_first_hooks())
        worker->info.exposures |= EXPOSED_TO_MISSING_HOOKS;
    return true;
}

static bool send_frame(struct writer *writer)
{
    return channel_send(&(struct channel){.fd = WORKER_CONTROL_FD}, writer, NEVER,
                        &(struct error){0});
}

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
    if (worker->serves_cache && (!read_hashes(hasher, &files) || !libraries_unchanged(&error)))
        return send_error(&error);
    frame_begin(&writer, "loaded", 0);
    put_bytes(put_key(&writer, "title"), span_of(worker->info.title));
    if (snapshot_ops_for(worker->compiler) && !worker->untraceable && heap_is_whole())
        put_bytes(put_key(&writer, "test_option"), span_of(worker->info.test_option));
    put_uint(put_key(&writer, "exposures"), worker->info.exposures);
    put_bytes(put_key(&writer, "files"), xspan(&files));
    buffer_free(&files);
    return send_frame(&writer);
}

static bool start(struct worker *worker)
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

int main(int argc, char **argv)
{
    (void)argv;
    struct stat control;
    if (argc > 1 || fstat(WORKER_CONTROL_FD, &control) != 0 || !S_ISSOCK(control.st_mode)) {
        fputs("warmjit-worker is started by warmjitd and libwarmjit, not by hand\n", stderr);
        return 2;
    }
    process_close_from(WORKER_CONTROL_FD + 1);
    process_reset_signals();
    /* A batch system sends these to a whole job. The daemon decides what is to be
     * finished first. */
    signal(SIGTERM, SIG_IGN);
    signal(SIGINT, SIG_IGN);

    struct worker worker = {0};
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    heap_open();
    prefault_begin();
    bool started = start(&worker);
    if (started && supervise(&worker)) {
        supervisor_await_job(&worker);
        job_serve(&worker);
    }
    if (worker.work_directory)
        directory_remove(worker.work_directory);
    /* Not exit(): a compiler's destructors are slow, and have nothing of value to do. */
    _exit(started ? EXIT_SUCCESS : EXIT_FAILURE);
}
