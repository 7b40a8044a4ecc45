#include "server/daemon/admin.h"

#include <stdlib.h>
#include <unistd.h>

#include "server/base/task.h"
#include "server/cache/counters.h"
#include "server/cache/database.h"
#include "server/cache/explain.h"
#include "server/cache/index.h"
#include "server/cache/watch.h"
#include "server/daemon/config.h"
#include "server/daemon/lifecycle.h"
#include "server/daemon/priority.h"
#include "server/daemon/request/client_request.h"
#include "server/jobs/scheduler.h"
#include "server/snapshot/self_test.h"
#include "server/snapshot/spot_check.h"
#include "server/snapshot/trust.h"

/* A call whose reply is written, wholly or in part, on the database's thread. */
struct admin_call {
    struct task task;
    struct call call;
    struct writer writer;  /* the reply */
    uint64_t limit;        /* of the rows to list */
    bool zero;             /* set the counters to zero after reading them */
    struct packet *packet; /* a "bypass" frame */
    bool failed;
    struct error error;
};

static struct admin_call *begin(struct connection *connection, const struct packet *packet)
{
    struct admin_call *admin = NEW(struct admin_call);
    call_begin(&admin->call, connection, packet, NULL);
    frame_begin(&admin->writer, "reply", admin->call.id);
    index_save_uses();
    return admin;
}

static void finish(struct task *task)
{
    struct admin_call *admin = (struct admin_call *)task;
    if (admin->failed)
        call_fail(&admin->call, &admin->error);
    call_reply(&admin->call, &admin->writer, NULL); /* after a failure, only frees the writer */
    release(admin->packet);
    free(admin);
}

static uint64_t read_limit(const struct packet *packet)
{
    wire_value limit = get_field(packet->frame.body, "limit");
    if (!limit)
        return INT64_MAX;
    return get_uint(limit);
}

void admin_status(struct connection *connection, struct packet *packet)
{
    struct admin_call *admin = begin(connection, packet);
    struct writer *writer = &admin->writer;
    put_int(put_key(writer, "pid"), getpid());
    put_bytes(put_key(writer, "socket"), span_of(config.places.socket));
    put_bytes(put_key(writer, "directory"), span_of(config.places.cache));
    put_bytes(put_key(writer, "job"), span_of(scope_job()));
    put_bool(put_key(writer, "container"), config.places.in_container);
    put_word(put_key(writer, "release"), WARMJIT_VERSION);
    put_uint(put_key(writer, "protocol"), PROTOCOL_VERSION);
    put_int(put_key(writer, "uptime_ns"), lifecycle_uptime());
    put_bool(put_key(writer, "stopping"), lifecycle_is_stopping());
    put_bytes(put_key(writer, "trouble"), span_of(db_why_not_saving()));
    put_bytes(put_key(writer, "low_priority"), span_of(priority_handicap()));
    put_uint(put_key(writer, "clients"), connections_count() - 1);
    put_uint(put_key(writer, "pending"), client_requests_active());
    put_uint(put_key(writer, "compiling"), scheduler_running());
    put_uint(put_key(writer, "queued"), scheduler_queued());
    put_uint(put_key(writer, "testing"), self_tests_running() + spot_checks_pending());
    put_uint(put_key(writer, "index_bytes"), index_footprint());
    put_uint(put_key(writer, "snapshot_bytes"), snapshots_size());
    put_uint(put_key(writer, "watches"), watch_count());
    put_uint(put_key(writer, "jobs"), config.jobs);
    put_uint(put_key(writer, "max_size"), config.max_size);
    put_uint(put_key(writer, "snapshot_size"), config.snapshot_size);
    put_uint(put_key(writer, "job_memory"), config.job_memory);
    put_int(put_key(writer, "job_timeout_ns"), config.job_timeout);
    put_int(put_key(writer, "idle_timeout_ns"), config.idle_timeout);
    put_bool(put_key(writer, "watch"), watch_is_open());
    toolchains_put(put_key(writer, "workers"));
    snapshots_put(put_key(writer, "snapshots"));
    trust_put(put_key(writer, "snapshot_trust"));
    finish(&admin->task);
}

static void put_totals(struct task *task)
{
    struct admin_call *admin = (struct admin_call *)task;
    struct writer *writer = &admin->writer;
    struct store_totals totals = store_totals();
    counters_put(writer, admin->zero);
    put_uint(put_key(writer, "entries"), totals.entries);
    put_uint(put_key(writer, "bytes"), totals.bytes);
}

void admin_stats(struct connection *connection, struct packet *packet)
{
    struct admin_call *admin = begin(connection, packet);
    put_uint(put_key(&admin->writer, "max_size"), config.max_size);
    admin->zero = get_bool(get_field(packet->frame.body, "zero"));
    counters_save();
    task_on_database(&admin->task, put_totals, finish);
}

static void put_entries(struct task *task)
{
    struct admin_call *admin = (struct admin_call *)task;
    store_list(put_key(&admin->writer, "entries"), admin->limit);
    /* Past a frame's limits, the client could only call the reply malformed. */
    struct frame reply;
    admin->failed = !frame_end(&admin->writer, &admin->error) ||
                    !frame_parse(&reply, xspan(&admin->writer.bytes), &admin->error);
    if (admin->failed)
        error_set(&admin->error, ERROR_INVALID,
                  "there are too many entries to list at once; ask for fewer with -n");
    else
        document_free(&reply.document);
}

void admin_list(struct connection *connection, struct packet *packet)
{
    struct admin_call *admin = begin(connection, packet);
    admin->limit = read_limit(packet);
    task_on_database(&admin->task, put_entries, finish);
}

static void put_misses(struct task *task)
{
    struct admin_call *admin = (struct admin_call *)task;
    explain_list(put_key(&admin->writer, "misses"), admin->limit);
}

void admin_explain(struct connection *connection, struct packet *packet)
{
    struct admin_call *admin = begin(connection, packet);
    admin->limit = read_limit(packet);
    task_on_database(&admin->task, put_misses, finish);
}

static void free_call(struct call *call)
{
    free(call);
}

/* "stop" has no reply; the client waits for its socket to close. The call stays open meanwhile, so
 * that the client gets heartbeats. */
void admin_stop(struct connection *connection, struct packet *packet)
{
    call_begin(NEW(struct call), connection, packet, free_call);
    connection_keep_until_exit(connection);
    lifecycle_stop("asked to");
}

static void record_bypass(struct task *task)
{
    wire_value body = ((struct admin_call *)task)->packet->frame.body;
    struct span name = get_bytes(get_field(body, "name"));
    struct span reason = get_bytes(get_field(body, "reason"));
    if (!name.size)
        name = span_of(UNNAMED);
    char *text = xformat("bypassed: %.*s", SPAN_ARG(reason));
    free(explain_record(&(struct entry){.name = name}, span_of(text), (struct span){0}));
    free(text);
}

void admin_bypass(struct connection *connection, struct packet *packet)
{
    struct admin_call *admin = begin(connection, packet);
    admin->packet = retain(packet);
    counter_increment(COUNTER_REQUESTS);
    counter_increment(COUNTER_BYPASSES);
    task_on_database(&admin->task, record_bypass, finish);
}
