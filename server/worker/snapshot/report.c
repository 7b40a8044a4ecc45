#include "server/worker/snapshot/report.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "protocol/channel.h"

static void put_names_of(struct writer *writer, const struct defines *defines)
{
    size_t count = 0;
    if (defines)
        count = defines->count;
    put_array(writer, count);
    for (size_t i = 0; i < count; i++)
        put_bytes(writer, defines->items[i].name);
}

static bool send_frame(struct writer *writer)
{
    struct error error;
    return channel_send(&(struct channel){.fd = WORKER_CONTROL_FD}, writer, NEVER, &error);
}

int report_cut(const struct cut_report *report)
{
    struct writer writer = {0};
    frame_begin(&writer, "cut", 0);
    put_int(put_key(&writer, "line"), report->line);
    put_bool(put_key(&writer, "offered"), report->is_offered);
    put_uint(put_key(&writer, "size"), report->size);
    put_bool(put_key(&writer, "named"), report->is_named);
    put_bool(put_key(&writer, "local"), report->is_local);
    put_names_of(put_key(&writer, "waiting"), report->waiting);
    if (!send_frame(&writer) || !report->is_offered)
        return -1;
    return descriptor_receive(WORKER_CONTROL_FD);
}

void report_step(struct span program, const struct digest *code, enum step_news news)
{
    struct writer writer = {0};
    frame_begin(&writer, "step", 0);
    put_bytes(put_key(&writer, "program"), program);
    put_bytes(put_key(&writer, "code"), digest_span(code));
    put_bool(put_key(&writer, "resumed"), news == STEP_NEWS_RESUMED);
    put_bool(put_key(&writer, "untrusted"), news == STEP_NEWS_UNTRUSTED);
    send_frame(&writer);
}

bool report_paused(void)
{
    struct writer writer = {0};
    frame_begin(&writer, "paused", 0);
    put_int(put_key(&writer, "pid"), getpid());
    return send_frame(&writer);
}

int report_side_job(void)
{
    struct writer writer = {0};
    frame_begin(&writer, "side_job", 0);
    if (!send_frame(&writer))
        return -1;
    return descriptor_receive(WORKER_CONTROL_FD);
}

void report_obstacle(enum obstacle obstacle, int line, const struct defines *macros,
                     const char *why)
{
    struct writer writer = {0};
    frame_begin(&writer, "declined", 0);
    put_uint(put_key(&writer, "obstacle"), obstacle);
    put_int(put_key(&writer, "line"), line);
    put_names_of(put_key(&writer, "macros"), macros);
    put_bytes(put_key(&writer, "why"), span_of(why));
    send_frame(&writer);
    _exit(EXIT_SUCCESS);
}

void report_unfit(const char *why)
{
    report_obstacle(OBSTACLE_OTHER, 0, NULL, why);
}
