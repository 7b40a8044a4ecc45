#include "server/worker/job.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "protocol/channel.h"
#include "server/base/alloc.h"
#include "server/worker/compilers/libraries.h"
#include "server/worker/manifest_builder.h"
#include "server/worker/portable.h"
#include "server/worker/warm_method.h"

/* The fields of a "done" frame. */
struct report {
    struct buffer result;
    struct buffer manifest;
    struct buffer stamped;
    const char *unstored;
    enum warm_fate fate;
    uint64_t warm_size;
    int64_t time;
    int64_t parse_time;
};

static void set_variable(const char *name, struct span value)
{
    if (value.data)
        setenv(name, xstring(value), 1);
    else
        unsetenv(name);
}

static bool take_callers_place(struct worker *worker, const struct request *request,
                               const char *temporary, struct error *error)
{
    /* A client's own worker has inherited a directory, which serves even if it has no
     * usable path. */
    if (chdir(xstring(request->cwd)) != 0 && worker->serves_cache)
        return error_errno(error, ERROR_HANDBACK, "the daemon cannot enter %.*s",
                           SPAN_ARG(request->cwd));
    /* Compilers check PWD against ".", which would put both in every manifest for nothing. */
    set_variable("PWD", request->traits & TRAIT_DIRECTORY ? request->pwd : (struct span){0});
    set_variable("TZ", request->time_zone);
    tzset();
    worker->temporary = directory_create(temporary) ? temporary : NULL;
    if (worker->temporary)
        setenv("TMPDIR", temporary, 1);
    return true;
}

static void report_result(struct report *report, const struct result *result)
{
    struct writer lending = {0};
    struct iovec pieces[WRITER_PIECES];
    map_begin(&lending);
    result_put(&lending, result, OUTPUTS_ALL);
    xspan(&lending.bytes);
    for (size_t i = 0, count = writer_pieces(&lending, pieces); i < count; i++)
        buffer_append(&report->result, pieces[i].iov_base, pieces[i].iov_len);
}

static const char *why_unstored(const struct worker *worker, const struct request *request,
                                const struct trace *trace)
{
    if (worker->untraceable)
        return worker->untraceable;
    if (request->traits & TRAIT_BYPASS)
        return "an option has the compiler use files of the caller's";
    if (request_mentions(request) & MENTIONS_TIME)
        return "it mentions the date or time";
    return trace->unstable;
}

/* NULL for a job that has no "warm". */
static const struct warm_method *method_for(wire_value warm)
{
    static const struct warm_method *const methods[] = {
#define X(name) &name##_method,
        WARM_KINDS(X)
#undef X
    };
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        if (span_is(get_bytes(get_field(warm, "kind")), methods[i]->name))
            return methods[i];
    return NULL;
}

static bool compile_traced(const struct worker *worker, const struct request *request,
                           wire_value warm, struct report *report, struct error *error)
{
    const struct warm_method *method = method_for(warm);
    struct result result;
    struct trace *trace = NULL;
    int64_t began = clock_now();
    report->fate = method ? method->resume(worker, request, warm, &result, &trace) : WARM_NONE;
    if (report->fate != WARM_USED) {
        began = clock_now();
        trace_begin(worker->work_directory);
        bool compiled =
            worker_run(worker, (struct compile_plan){.request = request}, &result, error);
        trace = trace_end();
        if (!compiled)
            return false;
    }
    report->time = clock_now() - began;
    report->parse_time = trace->last_call - began;
    /* The compiler passes over a header that it cannot open, as the caller's might not have to. */
    if (trace->blind)
        return error_set(error, ERROR_HANDBACK, "%s", trace->blind);

    result.climbed = trace_left_scratch(trace);
    report->unstored = why_unstored(worker, request, trace);
    struct manifest manifest = manifest_build(worker, request, trace);
    manifest_encode(&manifest, true, &report->stamped);
    if (!report->unstored)
        portable_conclude(worker, request, &result, &manifest);
    manifest_encode(&manifest, false, &report->manifest);
    report_result(report, &result);
    return true;
}

static bool compile_plain(const struct worker *worker, const struct request *request,
                          struct report *report, struct error *error)
{
    struct result result;
    int64_t began = clock_now();
    if (request->scratch)
        trace_begin(worker->work_directory);
    /* There is no one further to hand it back to, so whatever the compiler said is the answer. */
    if (!worker_run(worker, (struct compile_plan){.request = request}, &result, error) &&
        error->kind != ERROR_HANDBACK)
        return false;
    report->time = clock_now() - began;
    result.climbed = request->scratch && trace_left_scratch(trace_end());
    report_result(report, &result);
    return true;
}

static void build_warm_state(const struct worker *worker, const struct request *request,
                             wire_value warm, struct report *report)
{
    struct error why;
    int64_t began = clock_now();
    bool built = method_for(warm)->build(worker, request, warm, &report->warm_size, &why);
    report->time = clock_now() - began;
    report->fate = built ? WARM_BUILT : WARM_UNFIT;
    report->unstored = built ? NULL : xstring(span_of(why.text));
}

static bool work(struct worker *worker, wire_value job, const char *temporary,
                 struct report *report, struct error *error)
{
    struct span bytes = get_bytes(get_field(job, "request"));
    struct frame frame;
    struct request request;
    if (bytes.size < FRAME_HEADER)
        return error_set(error, ERROR_SERVICE, "the job holds no request");
    if (!frame_parse(&frame, bytes, error) || !request_get(&request, &frame, error) ||
        !take_callers_place(worker, &request, temporary, error))
        return false;
    if (!worker->serves_cache)
        return compile_plain(worker, &request, report, error);

    wire_value warm = get_field(job, "warm");
    if (!libraries_unchanged(error))
        return false;
    if (get_bool(get_field(warm, "build")))
        build_warm_state(worker, &request, warm, report);
    else if (!compile_traced(worker, &request, warm, report, error))
        return false;
    return libraries_unchanged(error);
}

static void put_report(struct writer *writer, const struct report *report)
{
    frame_begin(writer, "done", 0);
    put_loan(put_key(writer, "result"), xspan(&report->result));
    put_loan(put_key(writer, "manifest"), xspan(&report->manifest));
    put_loan(put_key(writer, "stamped"), xspan(&report->stamped));
    put_bytes(put_key(writer, "unstored"), span_of(report->unstored));
    put_uint(put_key(writer, "warm_fate"), report->fate);
    put_uint(put_key(writer, "warm_size"), report->warm_size);
    put_int(put_key(writer, "time"), report->time);
    put_int(put_key(writer, "parse_time"), report->parse_time);
}

void job_serve(const struct worker *worker, int fd, const char *temporary)
{
    struct channel channel = {.fd = fd};
    struct writer writer = {0};
    struct report report = {0};
    struct worker own = *worker;
    struct frame job;
    struct error error;
    frame_begin(&writer, "begun", 0);
    if (channel_send(&channel, &writer, NEVER, &error) &&
        channel_receive(&channel, &job, NEVER, &error) &&
        work(&own, job.body, temporary, &report, &error)) {
        put_report(&writer, &report);
        if (channel_send(&channel, &writer, NEVER, &error))
            return;
    }
    frame_error(&writer, 0, &error);
    channel_send(&channel, &writer, NEVER, &error);
}
