#include "server/daemon/ahead/series.h"

#include <assert.h>

#include "common/clock.h"
#include "server/base/table.h"
#include "server/cache/index_memory.h"
#include "server/history/archive.h"

enum {
    /* Sizes are in bytes. A prediction is made and hashed on the loop's thread, so must be small.
     */
    LARGEST_REQUEST = 4 << 20,
    MEMORY_LIMIT = 32 << 20,
    PACKET_OVERHEAD = MSGPACK_ZONE_CHUNK_SIZE,
    /* How many of the requests before a link are searched for the makers of its inputs. */
    MAKER_REACH = 128,
    REMEMBERED_SAVES = 8,
};

/* The ranks of a job save the same history once between them, if they do so within this time. */
#define SAVE_LIFETIME (2 * SECOND)

/* For an input of a link, the request whose output the input is. */
struct seen_maker {
    struct digest key;
    fingerprint print; /* 0 if the input has no known maker */
    enum output_kind kind;
    size_t trim;
};

struct seen_request {
    struct table_entry entry;
    struct digest id; /* from id_of() */
    size_t series_count;
    struct keyed_request keyed;
    struct seen_maker *makers; /* for a link */
    struct entry_id answer;
    bool has_entry;
    fingerprint print;  /* 0 until needed */
    uint64_t toolchain; /* likewise; see struct past_request */
};

static struct table seen_requests; /* by id */
static size_t memory_used;

static struct recent_save {
    struct digest id;
    int64_t time;
} recent_saves[REMEMBERED_SAVES];
static size_t save_count;

static size_t cost_of(const struct keyed_request *keyed)
{
    return sizeof(struct seen_request) + keyed->packet->bytes.size + PACKET_OVERHEAD;
}

/* Programs share a request only if they have the same stores and keys, since the stores of a
 * history's requests decide where the history and its predictions may go. */
static struct digest id_of(const struct keyed_request *keyed)
{
    const struct sharing *sharing = &keyed->request.sharing;
    const char is_read_only = (char)sharing->remote_read_only;
    struct hasher hasher;
    hasher_begin(&hasher);
    hasher_add(&hasher, digest_span(&keyed->key));
    hasher_add(&hasher, (struct span){&is_read_only, sizeof is_read_only});
    hasher_field(&hasher, 'r', sharing->remote);
    hasher_field(&hasher, 'h', sharing->home_store);
    hasher_field(&hasher, 't', sharing->trusted_keys);
    hasher_field(&hasher, 's', sharing->signing_key);
    return hasher_end(&hasher);
}

fingerprint seen_request_fingerprint(struct seen_request *seen)
{
    if (seen->print)
        return seen->print;
    size_t input_count = seen->keyed.request.inputs.count;
    fingerprint *makers = xcalloc(input_count, sizeof *makers);
    for (size_t i = 0; i < input_count; i++)
        makers[i] = seen->makers[i].print;
    seen->print = fingerprint_of(&seen->keyed.request, makers);
    free(makers);
    return seen->print;
}

/* ---- Adding requests. ---- */

/* A program may leave out the NUL at the end of PTX. */
static bool match_output(const struct result *result, struct span input, struct seen_maker *maker)
{
    for (enum output_kind kind = 0; kind < OUTPUT_COUNT; kind++) {
        struct span output = result->outputs[kind];
        if (input.size && output.size <= input.size + 1 && span_starts(output, input)) {
            maker->kind = kind;
            maker->trim = output.size - input.size;
            return true;
        }
    }
    return false;
}

static struct seen_maker find_maker(const struct series *series, struct span input)
{
    struct seen_maker maker = {0};
    size_t count = series->requests.count;
    for (size_t back = 1; back <= count && back <= MAKER_REACH; back++) {
        struct seen_request *earlier = series->requests.items[count - back];
        const struct result *result = NULL;
        if (earlier->has_entry)
            result = index_peek(&earlier->answer);
        if (result && match_output(result, input, &maker)) {
            maker.key = earlier->keyed.key;
            maker.print = seen_request_fingerprint(earlier);
            break;
        }
    }
    return maker;
}

static struct seen_request *new_seen_request(const struct series *series,
                                             const struct keyed_request *keyed)
{
    struct seen_request *seen = NEW(struct seen_request);
    seen->id = id_of(keyed);
    seen->keyed = *keyed;
    retain(keyed->packet);
    struct link_inputs inputs = keyed->request.inputs;
    if (inputs.count)
        seen->makers = xcalloc(inputs.count, sizeof *seen->makers);
    for (size_t i = 0; i < inputs.count; i++)
        seen->makers[i] = find_maker(series, inputs.items[i].data);
    table_add(&seen_requests, seen, digest_span(&seen->id));
    memory_used += cost_of(keyed);
    return seen;
}

static struct seen_request *find_in_any_series(const struct keyed_request *keyed)
{
    struct digest id = id_of(keyed);
    return table_find(&seen_requests, digest_span(&id));
}

struct seen_request *series_find(const struct series *series, const struct keyed_request *keyed)
{
    struct seen_request *seen = find_in_any_series(keyed);
    for (size_t i = series->requests.count; seen && i > 0; i--)
        if (series->requests.items[i - 1] == seen)
            return seen;
    return NULL;
}

struct seen_request *series_add(struct series *series, const struct keyed_request *keyed)
{
    if (series->requests.count == HISTORY_REQUEST_LIMIT || memory_used > MEMORY_LIMIT ||
        keyed->packet->bytes.size > LARGEST_REQUEST)
        return NULL;
    struct seen_request *seen = find_in_any_series(keyed);
    if (!seen)
        seen = new_seen_request(series, keyed);
    seen->series_count++;
    memory_used += sizeof(void *);
    XARRAY_PUSH(&series->requests, seen);
    return seen;
}

void series_free(struct series *series)
{
    for (size_t i = 0; i < series->requests.count; i++) {
        struct seen_request *seen = series->requests.items[i];
        assert(seen->series_count > 0);
        memory_used -= sizeof(void *);
        if (--seen->series_count)
            continue;
        memory_used -= cost_of(&seen->keyed);
        table_remove(&seen_requests, seen);
        release(seen->keyed.packet);
        free(seen->makers);
        free(seen);
    }
    ARRAY_FREE(&series->requests);
}

void seen_request_note_answer(struct seen_request *seen, const struct entry_id *entry)
{
    seen->has_entry = entry != NULL;
    if (entry)
        seen->answer = *entry;
}

const struct entry_id *seen_request_entry(const struct seen_request *seen)
{
    if (!seen->has_entry)
        return NULL;
    return &seen->answer;
}

/* ---- Saving. ---- */

/* Returns the makers of a link that comes after the requests in `kept`. */
static struct input_maker *place_makers(const struct seen_request *link, const struct series *kept)
{
    size_t count = link->keyed.request.inputs.count;
    struct input_maker *makers = xcalloc(count, sizeof *makers);
    for (size_t i = 0; i < count; i++) {
        const struct seen_maker *maker = &link->makers[i];
        for (size_t end = kept->requests.count; maker->print && !makers[i].is_known && end; end--)
            if (digest_equal(&kept->requests.items[end - 1]->keyed.key, &maker->key))
                makers[i] = (struct input_maker){true, end - 1, maker->kind, maker->trim};
    }
    return makers;
}

static void add_to_draft(struct history_draft *draft, struct seen_request *seen,
                         const struct series *kept)
{
    const struct request *request = &seen->keyed.request;
    if (!seen->toolchain) {
        struct digest spec = key_of_toolchain_spec(request);
        seen->toolchain = digest_prefix(&spec);
    }
    struct past_request past = {retain(seen->keyed.packet), *request, seen->toolchain,
                                .stores = stores_tag(&request->sharing)};
    if (request->links)
        past.makers = place_makers(seen, kept);
    XARRAY_PUSH(&draft->requests, past);
    XARRAY_PUSH(&draft->head.fingerprints, seen_request_fingerprint(seen));
}

/* Returns whether the history with `keys` is due to be saved, and if so remembers the save. */
static bool claim_save(const struct digest *keys, bool is_partial)
{
    struct recent_save save = {*keys, clock_now()};
    if (is_partial)
        save.id.bytes[0] ^= 1;
    for (size_t i = 0; i < REMEMBERED_SAVES; i++)
        if (digest_equal(&recent_saves[i].id, &save.id) &&
            save.time - recent_saves[i].time < SAVE_LIFETIME)
            return false;
    recent_saves[save_count++ % REMEMBERED_SAVES] = save;
    return true;
}

void series_save(const struct series *series, bool is_partial)
{
    struct hasher hasher;
    size_t count = 0;
    hasher_begin(&hasher);
    for (size_t i = 0; i < series->requests.count; i++) {
        const struct seen_request *seen = series->requests.items[i];
        if (seen->has_entry) {
            hasher_add(&hasher, digest_span(&seen->id));
            count++;
        }
    }
    struct history_draft draft = {.head.keys = hasher_end(&hasher), .is_partial = is_partial};
    if (count < 2 || !claim_save(&draft.head.keys, is_partial))
        return;
    struct series kept = {0}; /* only borrows its requests */
    for (size_t i = 0; i < series->requests.count; i++) {
        struct seen_request *seen = series->requests.items[i];
        if (seen->has_entry) {
            add_to_draft(&draft, seen, &kept);
            XARRAY_PUSH(&kept.requests, seen);
        }
    }
    ARRAY_FREE(&kept.requests);
    archive_save(&draft);
}

void series_forget_saves(void)
{
    memset(recent_saves, 0, sizeof recent_saves);
}
