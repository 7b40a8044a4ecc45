#include "client/lib/local_worker.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client/lib/result.h"
#include "client/lib/spawn.h"
#include "common/clock.h"
#include "common/files.h"
#include "protocol/channel.h"
#include "protocol/worker.h"

struct local {
    pid_t owner;
    pid_t worker;
    struct channel control;
    struct channel job; /* closed until the worker has loaded the compiler */
    const struct compiler *compiler;
    unsigned outputs;
    char scratch[PATH_MAX];
};

/* Returns the other end, or -1. */
static int open_pair(struct channel *channel, struct error *error)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0) {
        error_errno(error, ERROR_SERVICE, "cannot start a worker");
        return -1;
    }
    channel->fd = descriptor_raise(pair[0]);
    return pair[1];
}

static void make_scratch(char scratch[PATH_MAX])
{
    const char *root = getenv("TMPDIR");
    if (!path_format(scratch, "%s/warmjit-XXXXXX", root && root[0] == '/' ? root : "/tmp") ||
        !mkdtemp(scratch))
        path_format(scratch, "/dev/null/none"); /* most compiles need none */
}

static bool start_worker(struct local *local, const struct request *request, struct error *error)
{
    local->compiler = request->toolchain.compiler;
    local->outputs = request->outputs;
    int theirs = open_pair(&local->control, error);
    if (theirs < 0)
        return false;
    char **environment = helper_environment(&request->toolchain);
    if (environment)
        local->worker =
            spawn_program(WORKER_PROGRAM, NULL, environment, theirs, WORKER_CONTROL_FD, error);
    else
        error_set(error, ERROR_SERVICE, "out of memory");
    free(environment);
    close(theirs);
    if (local->worker < 0)
        return false;
    make_scratch(local->scratch);
    struct writer writer = {0};
    worker_put_load(&writer, &request->toolchain,
                    &(struct worker_setup){.scratch = local->scratch});
    return channel_send(&local->control, &writer, NEVER, error);
}

static bool start(struct local *local, struct span bytes, struct error *error)
{
    *local = (struct local){getpid(), -1, CHANNEL_CLOSED, CHANNEL_CLOSED, .scratch = ""};
    struct frame frame;
    struct request request;
    if (!frame_parse(&frame, bytes, error))
        return false;
    bool started = request_get(&request, &frame, error) && start_worker(local, &request, error);
    document_free(&frame.document);
    return started;
}

static bool send_job(struct local *local, struct span request, int64_t deadline,
                     struct error *error)
{
    struct frame loaded;
    if (!channel_receive(&local->control, &loaded, deadline, error))
        return false;
    document_free(&loaded.document);
    int theirs = open_pair(&local->job, error);
    if (theirs < 0)
        return false;
    descriptor_send(local->control.fd, theirs); /* if this fails, so does the next step */
    close(theirs);
    struct writer writer = {0};
    frame_begin(&writer, "job", 0);
    put_loan(put_key(&writer, "request"), request);
    return channel_send(&local->job, &writer, NEVER, error);
}

static wj_result *take_result(const struct local *local, wire_value done, const char *warning)
{
    struct document document;
    struct result result;
    struct error error;
    wj_result *made;
    if (document_parse(&document, get_bytes(get_field(done, "result")), &error) &&
        result_get(&result, &document, &document.root, &error)) {
        result_narrow(&result, local->outputs);
        made = result_of_answer(&result, OUTCOME_BYPASS, get_int(get_field(done, "time")), warning);
    } else {
        made = result_of_failure(WJ_ERROR_SERVICE, error.text, warning);
    }
    document_free(&document);
    return made;
}

static wj_result *await_result(struct local *local, const char *warning, int64_t deadline,
                               struct error *error)
{
    wj_result *made = NULL;
    struct frame frame;
    while (!made && channel_receive(&local->job, &frame, deadline, error)) {
        if (span_is(frame.type, "done"))
            made = take_result(local, frame.body, warning);
        document_free(&frame.document);
    }
    return made;
}

wj_result *local_advance(struct local **handle, struct span request, const char *warning,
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
        if (!start(*handle, request, &error))
            return result_of_error(&error, warning);
    }
    struct local *local = *handle;
    wj_result *made = NULL;
    if (local->job.fd >= 0 || send_job(local, request, deadline, &error))
        made = await_result(local, warning, deadline, &error);
    if (made || error.kind == ERROR_TIMEOUT)
        return made;
    if (error.kind == ERROR_WORKER_LOST || error.kind == ERROR_DISCONNECTED)
        error_set(&error, ERROR_SERVICE, "the compile was lost: %s", error.text);
    if (error.kind == ERROR_TOOLCHAIN)
        result_advise(local->compiler, &error);
    /* The daemon's failure to load the same library is not worth a second line. */
    return result_of_error(&error, error.kind == ERROR_TOOLCHAIN ? NULL : warning);
}

void local_free(struct local *local)
{
    if (!local)
        return;
    if (local->owner == getpid() && local->worker >= 0) {
        kill(local->worker, SIGKILL); /* its child dies with it */
        spawn_reap(local->worker);
        directory_remove(local->scratch);
    }
    channel_close(&local->control);
    channel_close(&local->job);
    free(local);
}
