#include "server/worker/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "protocol/channel.h"
#include "server/base/alloc.h"
#include "server/worker/answer.h"
#include "server/worker/compilers/libraries.h"
#include "server/worker/compilers/printed.h"
#include "server/worker/memory/heap.h"
#include "server/worker/memory/prefault.h"
#include "server/worker/snapshot/inherited_trace.h"
#include "server/worker/snapshot/report.h"
#include "server/worker/snapshot/side_job.h"
#include "server/worker/snapshot/snapshot_process.h"
#include "server/worker/snapshot/staged.h"
#include "server/worker/supervisor.h"
#include "server/worker/tools/tools.h"
#include "server/worker/trace/comgr_directory.h"
#include "server/worker/trace/trace.h"

enum { NICEST = 19 };

/* A job that is forked from a snapshot replaces this, and then returns through the calls of the job
 * that left the snapshot. So those keep nothing of a job in their own variables. */
static struct served_job {
    struct worker *worker;
    struct channel channel;
    wire_value stages;
    struct request request;
    struct compile_plan plan;
    struct tool_host host;
    struct tool_run run;
    size_t tools_log_size; /* when the compile began */
    int64_t began;
    int64_t began_cpu;
} job;

static _Noreturn void send_and_exit(struct writer *writer)
{
    struct error error;
    if (!channel_send(&job.channel, writer, NEVER, &error)) {
        frame_error(writer, 0, &error);
        channel_send(&job.channel, writer, NEVER, &error);
    }
    _exit(EXIT_SUCCESS);
}

static _Noreturn void fail(const struct error *error)
{
    struct writer writer = {0};
    frame_error(&writer, 0, error);
    send_and_exit(&writer);
}

/* ---- Beginning. ---- */

static void set_variable(const char *name, struct span value)
{
    if (value.data)
        setenv(name, xstring(value), 1);
    else
        unsetenv(name);
}

static bool take_callers_place(struct worker *worker, const struct request *request,
                               struct error *error)
{
    /* A client's own worker has inherited a directory, which serves even if it has no
     * usable path. */
    bool is_scratch = span_is(request->cwd, SCRATCH_ROOT); /* which the back end will make */
    if (!is_scratch && chdir(xstring(request->cwd)) != 0 && worker->serves_cache)
        return error_errno(error, ERROR_HANDBACK, "the daemon cannot enter %.*s",
                           SPAN_ARG(request->cwd));
    /* Compilers check PWD against ".", which would put both in every manifest for nothing. */
    set_variable("PWD", request->traits & TRAIT_DIRECTORY ? request->pwd : (struct span){0});
    set_variable("TZ", request->time_zone);
    tzset();
    if (!directory_create(worker->temporary))
        worker->temporary = NULL;
    else if (!comgr_directories_have_begun())
        setenv("TMPDIR", worker->temporary, 1);
    return true;
}

static bool read_request(wire_value body, struct error *error)
{
    struct span bytes = get_bytes(get_field(body, "request"));
    struct frame *frame = NEW(struct frame);
    if (bytes.size < FRAME_HEADER)
        return error_set(error, ERROR_SERVICE, "the job holds no request");
    return frame_parse(frame, bytes, error) && request_get(&job.request, frame, error);
}

static void receive(struct worker *worker)
{
    struct writer writer = {0};
    struct frame frame;
    struct error error;
    job = (struct served_job){.worker = worker, .channel.fd = WORKER_CONTROL_FD};
    frame_begin(&writer, "begun", 0);
    if (!channel_send(&job.channel, &writer, NEVER, &error) ||
        !channel_receive(&job.channel, &frame, NEVER, &error) ||
        !read_request(frame.body, &error) || !take_callers_place(worker, &job.request, &error) ||
        (worker->serves_cache && !libraries_unchanged(&error)))
        fail(&error);
    if (get_bool(get_field(frame.body, "checks"))) {
        setpriority(PRIO_PROCESS, 0, NICEST);
        heap_shift((size_t)clock_now());
    }
    job.stages = worker->untraceable ? NULL : get_field(frame.body, "stages");
    job.plan = (struct compile_plan){.request = &job.request,
                                     .temporary = worker->temporary,
                                     .work_directory = worker->work_directory,
                                     .memory = worker->memory,
                                     .serves_cache = worker->serves_cache};
    job.host = (struct tool_host){worker->backend, worker->info.title, worker->work_directory,
                                  worker->memory, worker->serves_cache};
    job.began = clock_now();
    job.began_cpu = clock_cpu();
}

/* What the back end is to compile. */
static struct compile_plan plan_after_tools(void)
{
    job.tools_log_size = job.run.log.size;
    struct compile_plan plan = job.plan;
    plan.request = &job.run.request;
    return plan;
}

/* ---- Resuming. ---- */

static void apply_tools_while_paused(void)
{
    struct error error;
    job.host.backend = &side_job_backend;
    trace_set_staged(false);
    trace_pause(false);
    if (!tools_begin(&job.run, &job.host, &job.plan, &error))
        fail(&error);
    if (!tools_need_compile(&job.run))
        report_unfit("a source tool has found a fault");
    trace_pause(true);
    trace_set_staged(true);
    job.host.backend = job.worker->backend;
}

static void resume(void)
{
    /* The tools have said this of the headers that went into the snapshot. */
    struct span said = span_from(xspan(&job.run.log), job.tools_log_size);
    receive(job.worker);
    const char *changed = trace_check(job.worker->work_directory, job.request.traits & TRAIT_TIMES,
                                      get_bool(get_field(job.stages, "rehash")));
    if (changed)
        report_obstacle(OBSTACLE_STALE, 0, NULL, xformat("%s has changed", changed));
    apply_tools_while_paused();
    struct compile_plan plan = plan_after_tools();
    buffer_append(&job.run.log, said.data, said.size);
    staged_adopt(&plan, job.stages);
}

/* Forks a snapshot of the stopped compile. Returns in the original job, and again in every job
 * that the snapshot forks, after making the compile that job's. Never returns in the snapshot. */
static void leave_snapshot(int control)
{
    struct worker *worker = job.worker;
    if (!snapshot_process_fork(worker->work_directory, worker->temporary, control))
        return;
    if (!supervise(worker))
        snapshot_process_exit();
    snapshot_process_copy_files(worker->temporary);
    supervisor_await_job(worker);
    snapshot_process_require_copy();
    resume();
}

/* ---- The work. ---- */

static bool compile(struct result *result, struct error *error)
{
    const struct backend *backend = job.worker->backend;
    if (!tools_begin(&job.run, &job.host, &job.plan, error))
        return false;
    struct compile_plan plan = plan_after_tools();
    if (tools_need_compile(&job.run) &&
        !(job.stages ? staged_compile(backend, &plan, job.stages, leave_snapshot, result, error)
                     : backend->compile(&plan, result, error)))
        return false;
    return tools_end(&job.run, result, error);
}

static bool link_inputs(struct result *result, struct error *error)
{
    heap_use(true);
    bool answered = job.worker->backend->link(&job.plan, result, error);
    heap_use(false);
    return answered;
}

static int64_t childrens_cpu(void)
{
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * SECOND +
           (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * MICROSECOND;
}

static _Noreturn void answer(struct result *result)
{
    const struct worker *worker = job.worker;
    struct writer writer = {0};
    struct error error;
    int64_t time = clock_now() - job.began;
    int64_t cpu = clock_cpu() - job.began_cpu + childrens_cpu();
    fflush(NULL);
    result->printed = printed_read(worker->temporary, &(struct buffer){0});
    if (!answer_put(&writer, worker, &job.request, result, &error) ||
        (worker->serves_cache && !libraries_unchanged(&error)))
        fail(&error);
    put_int(put_key(&writer, "time"), time);
    put_int(put_key(&writer, "cpu"), cpu + staged_inherited_time());
    if (worker->serves_cache && prefault_record()) {
        snapshot_process_wake_last();
        put_uint(put_key(&writer, "spare_size"), prefault_size());
    }
    send_and_exit(&writer);
}

void job_serve(struct worker *worker)
{
    struct result result = {0};
    struct error error = {0};
    receive(worker);
    if (worker->serves_cache || job.request.scratch)
        trace_begin(worker->work_directory);
    printed_capture(worker->temporary);
    bool answered = job.request.links ? link_inputs(&result, &error) : compile(&result, &error);
    /* A client's own worker has no one further to hand it back to, so whatever the compiler said is
     * the answer. */
    bool has_answer = error.kind == ERROR_HANDBACK &&
                      !job.request.toolchain.compiler->runner->caller_has_last_resort;
    if (!answered && (worker->serves_cache || !has_answer))
        fail(&error);
    answer(&result);
}
