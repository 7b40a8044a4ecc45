#include "server/snapshot/spot_check.h"

#include <stdlib.h>

#include "common/clock.h"
#include "common/hash.h"
#include "server/base/log.h"
#include "server/cache/counters.h"
#include "server/cache/notices.h"
#include "server/manifest/manifest.h"

enum {
    WAITING_LIMIT = 8,
    /* Some sources compile differently with the process's id, or with where things lie in memory.
     * So a result is condemned only after this many plain compiles, each with a memory layout of
     * its own, have agreed against it. */
    WITNESSES = 4,
};

struct check {
    STAILQ_ENTRY(check) link;
    struct toolchain *toolchain;
    struct keyed_request keyed;
    struct lineage *lineage;
    struct packet *staged; /* the "done" frame that is being checked */
    struct packet *plain;  /* that of the first plain compile to differ, or NULL */
    unsigned witnesses;    /* plain compiles that have given the answer in `plain` */
    struct attempt attempt;
};

static STAILQ_HEAD(, check) checks = STAILQ_HEAD_INITIALIZER(checks);
static size_t count;
static bool first_is_running;
static unsigned one_in;

void spot_checks_open(unsigned rate)
{
    one_in = rate;
}

static void destroy(struct check *check)
{
    STAILQ_REMOVE(&checks, check, check, link);
    count--;
    release(check->toolchain);
    release(check->keyed.packet);
    release(check->lineage);
    release(check->staged);
    release(check->plain);
    free(check);
}

void spot_checks_close(void)
{
    while (count)
        destroy(STAILQ_FIRST(&checks));
}

static struct span field_of(const struct packet *done, const char *name)
{
    return get_bytes(get_field(done->frame.body, name));
}

/* Encodes the result in `done` without its probes. A resumed compile may have more of those than a
 * plain compile, since it inherits all of the snapshot's. */
static void encode_answer(const struct packet *done, struct buffer *out)
{
    struct cached_result *cached = cached_result_copy(field_of(done, "result"), 0);
    if (!cached)
        return;
    struct writer writer = {0};
    cached->result.probes.count = 0;
    map_begin(&writer);
    result_put(&writer, &cached->result, OUTPUTS_ALL);
    writer_flatten(&writer, out);
    writer_free(&writer);
    release(cached);
}

static bool same_answer(const struct packet *a, const struct packet *b)
{
    struct buffer answers[2] = {0};
    encode_answer(a, &answers[0]);
    encode_answer(b, &answers[1]);
    bool is_same = span_equal(xspan(&answers[0]), xspan(&answers[1]));
    buffer_free(&answers[0]);
    buffer_free(&answers[1]);
    return is_same;
}

/* Whether `manifest` has the path of `other` in a different state. */
static bool contradicts(const struct manifest *manifest, const struct dependency *other)
{
    for (const struct dependency *dependency = manifest->dependencies;
         dependency < manifest->dependencies + manifest->count; dependency++)
        if (strcmp(dependency->path, other->path) == 0)
            return dependency->state.kind != other->state.kind ||
                   (dependency->state.hashed == other->state.hashed &&
                    dependency_mismatch(dependency, &other->state, true));
    return false;
}

/* A file that was edited between two compiles explains a difference. So does a file that was only
 * touched, since nvcc may hash the source's mtime into a name. */
static bool saw_same_files(const struct packet *a, const struct packet *b)
{
    struct manifest *first = manifest_decode(field_of(a, "stamped"));
    struct manifest *second = manifest_decode(field_of(b, "stamped"));
    bool same = first && second && !field_of(b, "unstored").size;
    for (size_t i = 0; same && i < second->count; i++)
        same = !contradicts(first, &second->dependencies[i]);
    free(first);
    free(second);
    return same;
}

static void condemn(const struct check *check)
{
    const struct keyed_request *keyed = &check->keyed;
    log_line("%.*s: a resumed compile differs from a plain one; %s gets no more snapshots",
             SPAN_ARG(request_title(&keyed->request)), keyed->compiler_title);
    counter_increment(COUNTER_SNAPSHOT_FAULTS);
    struct notice broken = {NOTICE_SNAPSHOTS_BROKEN, .compiler.identity = keyed->toolchain};
    memcpy(broken.compiler.title, keyed->compiler_title, sizeof broken.compiler.title);
    notices_post(broken);
    ARRAY_FOREACH (const struct sealed_id, result, &check->lineage->results)
        notices_post((struct notice){NOTICE_CONDEMNED, .result = *result});
    ARRAY_FREE(&check->lineage->results); /* another check of this lineage may be waiting */
}

/* A check that needs more witnesses stays first in the queue, and is run again. */
static void on_compiled(struct attempt *attempt, struct packet *done, const struct error *error)
{
    (void)error;
    struct check *check = CONTAINER_OF(attempt, struct check, attempt);
    bool differs = done && !same_answer(check->staged, done) && saw_same_files(check->staged, done);
    first_is_running = false;
    if (differs && !check->plain)
        check->plain = retain(done);
    if (differs && same_answer(check->plain, done)) {
        if (++check->witnesses < WITNESSES)
            return;
        condemn(check);
    }
    if (done)
        counter_increment(COUNTER_SNAPSHOT_CHECKS);
    destroy(check);
}

void spot_check_consider(const struct attempt *staged, const struct keyed_request *keyed,
                         struct packet *done, const struct cached_result *cached)
{
    if (!cached->is_entry && !cached->memory_only)
        return;
    XARRAY_PUSH(&staged->lineage->results, sealed_id_of(&cached->id, xspan(&cached->bytes)));

    int64_t now = clock_now();
    uint64_t draw = hash_bytes(HASH_SEED, (struct span){(char *)&now, sizeof now}) >> 17;
    const struct request *request = &keyed->request;
    if (draw % one_in || !cached->is_entry || count > WAITING_LIMIT ||
        (request->toolchain.compiler->shuffles_expressions && request->name_expressions.count > 1))
        return;
    struct check *check = NEW(struct check);
    *check = (struct check){.toolchain = retain(staged->toolchain),
                            .keyed = *keyed,
                            .lineage = retain(staged->lineage),
                            .staged = retain(done)};
    retain(keyed->packet);
    STAILQ_INSERT_TAIL(&checks, check, link);
    count++;
}

void spot_checks_run(void)
{
    while (count && !first_is_running) {
        struct check *check = STAILQ_FIRST(&checks);
        struct parent *parent = toolchain_parent(check->toolchain, &check->keyed.toolchain);
        if (!parent) {
            destroy(check);
            continue;
        }
        check->attempt = (struct attempt){.packet = check->keyed.packet,
                                          .toolchain = check->toolchain,
                                          .is_spot_check = true,
                                          .ended = on_compiled};
        first_is_running = true;
        attempt_start(&check->attempt, parent);
    }
}

size_t spot_checks_pending(void)
{
    return count;
}
