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
#include "server/worker/job_process.h"
#include "server/worker/memory/heap.h"
#include "server/worker/memory/prefault.h"
#include "server/worker/portable.h"
#include "server/worker/snapshot/fitness.h"
#include "server/worker/snapshot/inherited_trace.h"
#include "server/worker/snapshot/program/step_snapshot.h"
#include "server/worker/snapshot/program/steps.h"
#include "server/worker/snapshot/report.h"
#include "server/worker/snapshot/savings.h"
#include "server/worker/snapshot/side_job.h"
#include "server/worker/snapshot/snapshot_process.h"
#include "server/worker/snapshot/staged.h"
#include "server/worker/supervisor.h"
#include "server/worker/tools/tools.h"
#include "server/worker/trace/comgr_directory.h"
#include "server/worker/trace/destination.h"
#include "server/worker/trace/trace.h"

enum { LOWEST_PRIORITY = 19 };

/* The job that this process is serving. A child of a snapshot overwrites this struct with its
 * own job, and then returns through the stack frames of the job that left the snapshot. So the
 * functions on that stack must keep nothing about a job in local variables across the compile. */
static struct served_job {
    struct worker *worker;
    struct channel channel;
    struct stage_orders orders;
    struct request request;   /* as the caller sent it */
    struct compile_plan plan; /* for `request` */
    struct tool_host host;
    struct tool_run run;   /* holds the request as the source tools have changed it */
    size_t tools_log_size; /* the size of `run.log` when the compile began */
    int64_t began;
    int64_t began_cpu;
} served;

/* Sends the frame in `writer`, or else the reason why that frame cannot be sent. */
static _Noreturn void send_and_exit(struct writer *writer)
{
    struct error error;
    if (!channel_send(&served.channel, writer, NEVER, &error)) {
        frame_error(writer, 0, &error);
        channel_send(&served.channel, writer, NEVER, &error);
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

/* Sets an environment variable, or unsets the variable if `value` has no data. */
static void set_variable(const char *name, struct span value)
{
    if (value.data)
        setenv(name, xstring(value), 1);
    else
        unsetenv(name);
}

/* Gives this process the caller's working directory and time zone, and creates the job's
 * temporary directory. */
static bool enter_callers_environment(struct worker *worker, const struct request *request,
                                      struct error *error)
{
    /* The back end creates SCRATCH_ROOT later. A client's own worker need not succeed here: it has
     * inherited the caller's directory, which works even if no path leads there. */
    bool is_scratch = span_is(request->cwd, SCRATCH_ROOT);
    if (!is_scratch && chdir(xstring(request->cwd)) != 0 && worker->serves_cache)
        return error_errno(error, ERROR_HANDBACK, "the daemon cannot enter %.*s",
                           SPAN_ARG(request->cwd));
    /* Compilers compare PWD with ".", which would put both paths in every manifest. So PWD is set
     * only if the directory shows in the output. */
    if (request->traits & TRAIT_DIRECTORY)
        set_variable("PWD", request->pwd);
    else
        unsetenv("PWD");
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
    if (!frame_parse(frame, bytes, error))
        return false;
    trace_forbid_writes(get_bool(get_field(frame->body, "predicted")));
    if (!request_get(&served.request, frame, error))
        return false;
    trace_survey_pastes(served.request.toolchain.compiler->always_reads_clock);
    return true;
}

/* Announces the job with "begun", reads the "job" frame, and sets `served` up afresh. Ends the
 * process on failure. */
static void receive_job(struct worker *worker)
{
    struct writer writer = {0};
    struct frame frame;
    struct error error;
    served = (struct served_job){.worker = worker, .channel.fd = WORKER_CONTROL_FD};
    frame_begin(&writer, "begun", 0);
    if (!channel_send(&served.channel, &writer, NEVER, &error) ||
        !channel_receive(&served.channel, &frame, NEVER, &error) ||
        !read_request(frame.body, &error) ||
        !enter_callers_environment(worker, &served.request, &error) ||
        (worker->serves_cache && !libraries_unchanged(&error)))
        fail(&error);
    /* A job that checks another job's result is not urgent. Its heap is shifted, to expose a result
     * that depends on addresses. */
    if (get_bool(get_field(frame.body, "checks"))) {
        setpriority(PRIO_PROCESS, 0, LOWEST_PRIORITY);
        heap_shift((size_t)clock_now());
    }
    if (!worker->untraceable)
        served.orders = orders_read(get_field(frame.body, "stages"));
    served.plan = (struct compile_plan){.request = &served.request,
                                        .temporary = worker->temporary,
                                        .work_directory = worker->work_directory,
                                        .memory = worker->memory,
                                        .serves_cache = worker->serves_cache,
                                        .is_self_test = get_bool(get_field(frame.body, "tests"))};
    served.host = (struct tool_host){worker->backend, worker->info.title, worker->work_directory,
                                     worker->memory, worker->serves_cache};
    served.began = clock_now();
    served.began_cpu = clock_cpu();
}

/* Returns the plan for the request as the source tools have left it, and notes how much the
 * tools have logged so far. */
static struct compile_plan plan_after_tools(void)
{
    served.tools_log_size = served.run.log.size;
    struct compile_plan plan = served.plan;
    plan.request = &served.run.request;
    return plan;
}

/* ---- Resuming a snapshot. ---- */

/* Applies the source tools to the new request while the compiler is stopped. The tools' file
 * accesses are traced, but are marked as not the compiler's. */
static void apply_tools_while_paused(void)
{
    struct error error;
    served.host.backend = &side_job_backend;
    trace_set_staged(false);
    trace_pause(false);
    if (!tools_begin(&served.run, &served.host, &served.plan, &error))
        fail(&error);
    if (!tools_need_compile(&served.run))
        report_unfit("a source tool has found a fault");
    trace_pause(true);
    trace_set_staged(true);
    served.host.backend = served.worker->backend;
}

/* In a child of a snapshot: reads the child's own job, checks that the files in the snapshot are
 * unchanged, and makes the stopped compile continue for the new request. */
static void resume(void)
{
    /* What the tools have logged during the compile is about headers in the snapshot, and so
     * applies to the new job too. */
    struct span inherited_log = span_from(xspan(&served.run.log), served.tools_log_size);
    receive_job(served.worker);
    trace_keep_staged(served.worker->work_directory);
    trace_require_same_files(served.request.traits & TRAIT_TIMES ? CHECK_TIMES : CHECK_CONTENTS,
                             served.orders.rehashes);
    apply_tools_while_paused();
    struct compile_plan plan = plan_after_tools();
    buffer_append(&served.run.log, inherited_log.data, inherited_log.size);
    staged_adopt(&plan, served.orders);
}

/* Forks a snapshot of the stopped compile. Returns in the original job, and again in every job
 * that the snapshot forks, after making the compile that job's. Never returns in the snapshot. */
static void leave_snapshot(int control)
{
    struct worker *worker = served.worker;
    portable_prepare(&served.request);
    if (!snapshot_process_fork(worker->work_directory, worker->temporary, control))
        return;
    if (!supervise(worker))
        snapshot_process_exit();
    snapshot_process_copy_files(worker->temporary);
    job_process_await_job(worker);
    snapshot_process_require_copy();
    resume();
}

/* Forks a snapshot of the steps that the finished compile has left paused. Returns false in the
 * original job. Returns true in every job that the snapshot forks, which then starts afresh but for
 * the paused steps and their trace. Never returns in the snapshot. */
static bool leave_snapshot_of_steps(int control)
{
    struct worker *worker = served.worker;
    trace_pause(true);
    if (!snapshot_process_fork(worker->work_directory, NULL, control)) {
        trace_pause(false);
        return false;
    }
    trace_keep_staged(worker->work_directory);
    if (!supervise(worker))
        snapshot_process_exit();
    if (job_process_is_spare())
        step_snapshot_fork_spares();
    job_process_await_job(worker);
    receive_job(worker);
    destinations_begin(worker->work_directory);
    trace_pause(false);
    printed_capture(worker->temporary);
    return true;
}

/* ---- The work. ---- */

static bool compile_with_steps(struct result *result, struct error *error)
{
    int control;
    do {
        *result = (struct result){0};
        if (!steps_compile(served.worker->backend, &served.plan, &served.orders, &control, result,
                           error))
            return false;
    } while (control >= 0 && leave_snapshot_of_steps(control));
    if (served.orders.only_builds && !result->status)
        report_obstacle(OBSTACLE_NONE, 0, NULL, NULL);
    return true;
}

static bool compile(struct result *result, struct error *error)
{
    const struct backend *backend = served.worker->backend;
    if (served.orders.is_staged && step_ops_for(served.worker->compiler))
        return compile_with_steps(result, error);
    if (!tools_begin(&served.run, &served.host, &served.plan, error))
        return false;
    struct compile_plan plan = plan_after_tools();
    if (tools_need_compile(&served.run) &&
        !staged_compile(backend, &plan, served.orders, leave_snapshot, result, error))
        return false;
    return tools_end(&served.run, result, error);
}

static bool link_inputs(struct result *result, struct error *error)
{
    heap_use(true);
    bool answered = served.worker->backend->link(&served.plan, result, error);
    heap_use(false);
    return answered;
}

static int64_t cpu_time_of_children(void)
{
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * SECOND +
           (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * MICROSECOND;
}

static _Noreturn void send_answer(struct result *result)
{
    const struct worker *worker = served.worker;
    struct writer writer = {0};
    struct error error;
    int64_t time = clock_now() - served.began;
    int64_t own_cpu = clock_cpu() - served.began_cpu;
    int64_t spared = savings_spared_time(own_cpu);
    /* A compiler that uses several cores keeps its caller waiting for less than its CPU time. */
    int64_t cpu = own_cpu + cpu_time_of_children() + steps_cpu_time();
    if (cpu > time)
        cpu = time;
    if (steps_spared_time())
        spared = savings_gain(cpu + steps_spared_time(), cpu);
    fflush(NULL);
    result->printed = printed_read(worker->temporary, &(struct buffer){0});
    if (!answer_put(&writer, worker, &served.request, result, &error) ||
        (worker->serves_cache && !libraries_unchanged(&error)))
        fail(&error);
    put_int(put_key(&writer, "time"), time);
    put_int(put_key(&writer, "cpu"), cpu);
    put_int(put_key(&writer, "spared"), spared);
    if (steps_hindrance())
        put_bytes(put_key(&writer, "unfit"), span_of(steps_hindrance()));
    if (served.orders.is_staged && !spared && !step_ops_for(worker->compiler))
        put_bytes(put_key(&writer, "unfit"), span_of(why_unfit_for_stages(&served.request)));
    /* The first job to finish records its pages, from which spare children are prepared. */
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
    receive_job(worker);
    if (worker->serves_cache || served.request.scratch)
        trace_begin(worker->work_directory);
    printed_capture(worker->temporary);
    bool answered;
    if (served.request.links)
        answered = link_inputs(&result, &error);
    else
        answered = compile(&result, &error);
    /* ERROR_HANDBACK asks the caller to compile by itself. A client's own worker may be that last
     * resort, and then whatever the compiler has said is the answer. */
    bool has_answer = error.kind == ERROR_HANDBACK &&
                      !served.request.toolchain.compiler->runner->caller_has_last_resort;
    if (!answered && (worker->serves_cache || !has_answer))
        fail(&error);
    send_answer(&result);
}
