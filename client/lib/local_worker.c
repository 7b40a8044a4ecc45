#include "client/lib/local_worker.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/lib/result.h"
#include "client/lib/spawn.h"
#include "common/clock.h"
#include "common/descriptor.h"
#include "common/files.h"
#include "protocol/channel.h"
#include "protocol/worker.h"

struct local_worker {
    pid_t owner; /* the process that started the worker */
    pid_t worker;
    struct channel control;
    struct channel job; /* closed until the worker has loaded the compiler */
    const struct compiler *compiler;
    unsigned outputs;
    char scratch[PATH_MAX];
};

/* Creates a temporary directory for the compiler. Most compiles write no files, so a failure only
 * gives a path that cannot exist. */
static void create_scratch_directory(char scratch[PATH_MAX])
{
    const char *root = getenv("TMPDIR");
    if (!root || root[0] != '/')
        root = "/tmp";
    if (!path_format(scratch, "%s/warmjit-XXXXXX", root) || !mkdtemp(scratch))
        path_format(scratch, "/dev/null/none");
}

/* Starts the worker, and tells the worker which compiler to load. */
static bool start_worker(struct local_worker *local, const struct request *request,
                         struct error *error)
{
    local->compiler = request->toolchain.compiler;
    local->outputs = request->outputs;
    struct spawn worker = {.name = WORKER_PROGRAM,
                           .toolchain = &request->toolchain,
                           .child_fd = WORKER_CONTROL_FD,
                           .title = "a worker"};
    local->worker = spawn_program(&worker, &local->control, error);
    if (local->worker < 0)
        return false;
    create_scratch_directory(local->scratch);
    struct writer writer = {0};
    worker_put_load(&writer, &request->toolchain,
                    &(struct worker_setup){.scratch = local->scratch});
    return channel_send(&local->control, &writer, NEVER, error);
}

static bool start_for_frame(struct local_worker *local, struct span bytes, struct error *error)
{
    *local = (struct local_worker){getpid(), -1, CHANNEL_CLOSED, CHANNEL_CLOSED, .scratch = ""};
    struct frame frame;
    struct request request;
    if (!frame_parse(&frame, bytes, error))
        return false;
    bool started = false;
    if (request_get(&request, &frame, error))
        started = start_worker(local, &request, error);
    document_free(&frame.document);
    return started;
}

/* Waits until the worker has loaded the compiler. Then opens a channel for the job, and sends the
 * request there. */
static bool send_job(struct local_worker *local, struct span request, int64_t deadline,
                     struct error *error)
{
    struct frame loaded;
    if (!channel_receive(&local->control, &loaded, deadline, error))
        return false;
    document_free(&loaded.document);
    int worker_end = spawn_socket_pair(&local->job, "a worker", error);
    if (worker_end < 0)
        return false;
    descriptor_send(local->control.fd, worker_end); /* if this fails, so does the next step */
    close(worker_end);
    struct writer writer = {0};
    frame_begin(&writer, "job", 0);
    put_loan(put_key(&writer, "request"), request);
    return channel_send(&local->job, &writer, NEVER, error);
}

static wj_result *read_result(const struct local_worker *local, wire_value done,
                              const char *warning)
{
    struct document document;
    struct result result;
    struct error error;
    wj_result *answer;
    if (document_parse(&document, get_bytes(get_field(done, "result")), &error) &&
        result_get(&result, &document, &document.root, &error)) {
        result_narrow(&result, local->outputs);
        answer =
            result_of_answer(&result, OUTCOME_BYPASS, get_int(get_field(done, "time")), warning);
    } else {
        answer = result_of_failure(WJ_ERROR_SERVICE, error.text, warning);
    }
    document_free(&document);
    return answer;
}

static wj_result *await_result(struct local_worker *local, const char *warning, int64_t deadline,
                               struct error *error)
{
    wj_result *answer = NULL;
    struct frame frame;
    while (!answer && channel_receive(&local->job, &frame, deadline, error)) {
        if (span_is(frame.type, "done"))
            answer = read_result(local, frame.body, warning);
        document_free(&frame.document);
    }
    return answer;
}

wj_result *local_advance(struct local_worker **handle, struct span request, const char *warning,
                         int64_t deadline)
{
    struct error error;
    if (*handle && (*handle)->owner != getpid()) {
        local_free(*handle);
        *handle = NULL;
    }
    if (!*handle) {
        *handle = malloc(sizeof **handle);
        if (!*handle)
            return result_of_no_memory();
        if (!start_for_frame(*handle, request, &error))
            return result_of_error(&error, warning);
    }
    struct local_worker *local = *handle;
    wj_result *answer = NULL;
    if (local->job.fd >= 0 || send_job(local, request, deadline, &error))
        answer = await_result(local, warning, deadline, &error);
    if (answer || error.kind == ERROR_TIMEOUT)
        return answer;
    if (error.kind == ERROR_WORKER_LOST || error.kind == ERROR_DISCONNECTED)
        error_set(&error, ERROR_SERVICE, "the compile was lost: %s", error.text);
    if (error.kind == ERROR_TOOLCHAIN) {
        result_advise(local->compiler, &error);
        warning = NULL; /* the warning would only repeat that the daemon failed in the same way */
    }
    return result_of_error(&error, warning);
}

void local_free(struct local_worker *local)
{
    if (!local)
        return;
    if (local->owner == getpid() && local->worker >= 0) {
        /* Once the worker is dead, nothing would remove the directory if this process were killed
         * too. The second removal is for files that a running compile makes meanwhile. */
        directory_remove(local->scratch);
        kill(local->worker, SIGKILL); /* the worker's compiling child dies too */
        spawn_reap(local->worker);
        directory_remove(local->scratch);
    }
    channel_close(&local->control);
    channel_close(&local->job);
    free(local);
}
