#include "server/history/history.h"

#include <endian.h>

#include "server/base/compress.h"

#define MAGIC "warmjit history 1\n"

/* The fixed part of the head, which follows MAGIC. */
struct fixed_head {
    struct digest keys;
    struct digest body;
    uint32_t count;
};

void past_request_free(struct past_request *past)
{
    release(past->packet);
    free(past->makers);
}

uint64_t stores_tag(const struct sharing *sharing)
{
    struct span store = sharing->remote;
    if (!store.size)
        store = sharing->home_store;
    if (!store.size || sharing->remote_read_only)
        return 0;
    struct digest digest = digest_of(store);
    return digest_prefix(&digest);
}

/* ---- Encoding. ---- */

static void put_makers(struct writer *writer, const struct past_request *past)
{
    put_array(writer, past->request.inputs.count);
    for (size_t i = 0; i < past->request.inputs.count; i++) {
        const struct input_maker *maker = &past->makers[i];
        if (!maker->is_known) {
            put_nil(writer);
            continue;
        }
        put_array(writer, 3);
        put_uint(writer, maker->position);
        put_uint(writer, maker->kind);
        put_uint(writer, maker->trim);
    }
}

static void append_frame(const struct past_request *past, struct buffer *body)
{
    struct request kept = past->request;
    kept.toolchain = (struct toolchain_spec){.compiler = past->request.toolchain.compiler,
                                             .library = past->request.toolchain.library};
    kept.sharing = (struct sharing){0};
    kept.time_zone = kept.callers_name = (struct span){0};
    kept.framework_has_it = false;
    kept.inputs.items = xcalloc(kept.inputs.count + 1, sizeof *kept.inputs.items);
    for (size_t i = 0; i < kept.inputs.count; i++) {
        kept.inputs.items[i] = past->request.inputs.items[i];
        if (past->makers[i].is_known)
            kept.inputs.items[i].data = span_of("");
    }
    struct writer writer = {0};
    request_put(&writer, 0, &kept);
    put_uint(put_key(&writer, "toolchain"), past->toolchain);
    put_uint(put_key(&writer, "stores"), past->stores);
    put_makers(put_key(&writer, "makers"), past);
    if (!frame_end(&writer, &(struct error){0}))
        out_of_memory();
    writer_flatten(&writer, body);
    writer_free(&writer);
    free(kept.inputs.items);
}

void history_encode(const struct history_head *head, const struct past_request *requests,
                    struct buffer *out)
{
    size_t count = head->fingerprints.count;
    struct buffer body = {0};
    struct buffer compressed = {0};
    for (size_t i = 0; i < count; i++)
        append_frame(&requests[i], &body);
    struct span packed = compress(xspan(&body), EFFORT_QUICK, &compressed);
    const struct fixed_head fixed = {head->keys, digest_of(packed), htole32((uint32_t)count)};
    buffer_append(out, MAGIC, strlen(MAGIC));
    buffer_append(out, &fixed, sizeof fixed);
    buffer_append(out, head->fingerprints.items, count * sizeof(fingerprint));
    buffer_append(out, packed.data, packed.size);
    buffer_free(&body);
    buffer_free(&compressed);
}

/* ---- Decoding. ---- */

/* Reads the head, and advances `bytes` to the body. */
static bool read_head(struct span *bytes, struct history_head *head, struct digest *body)
{
    struct fixed_head fixed;
    if (!span_starts(*bytes, span_of(MAGIC)) || bytes->size < strlen(MAGIC) + sizeof fixed)
        return false;
    memcpy(&fixed, bytes->data + strlen(MAGIC), sizeof fixed);
    *bytes = span_from(*bytes, strlen(MAGIC) + sizeof fixed);
    size_t count = le32toh(fixed.count);
    if (!count || count > HISTORY_REQUEST_LIMIT || bytes->size < count * sizeof(fingerprint))
        return false;
    for (size_t i = 0; i < count; i++) {
        fingerprint next;
        memcpy(&next, bytes->data, sizeof next);
        XARRAY_PUSH(&head->fingerprints, next);
        *bytes = span_from(*bytes, sizeof next);
    }
    head->keys = fixed.keys;
    *body = fixed.body;
    return true;
}

bool history_head_decode(struct history_head *head, struct span bytes)
{
    return read_head(&bytes, head, &(struct digest){0});
}

static bool split_body(struct history *history)
{
    size_t count = history->head.fingerprints.count;
    struct span rest = xspan(&history->body);
    history->frames = xcalloc(count, sizeof *history->frames);
    for (size_t i = 0; i < count; i++) {
        size_t size;
        if (!frame_measure(rest, &size, &(struct error){0}) || !size)
            return false;
        history->frames[i] = (struct span){rest.data, size};
        rest = span_from(rest, size);
    }
    return true;
}

static void destroy(struct refcount *refcount)
{
    struct history *history = (struct history *)refcount;
    ARRAY_FREE(&history->head.fingerprints);
    buffer_free(&history->body);
    free(history->frames);
    free(history);
}

struct history *history_decode(struct span bytes)
{
    struct history *history = NEW(struct history);
    history->refcount = (struct refcount){1, destroy};
    struct digest expected;
    if (read_head(&bytes, &history->head, &expected)) {
        struct digest found = digest_of(bytes);
        if (digest_equal(&found, &expected) && decompress(bytes, &history->body) &&
            history->body.size <= HISTORY_BODY_LIMIT && split_body(history))
            return history;
    }
    release(history);
    return NULL;
}

/* Fails for a link with units, or with a maker that does not come before `position`. */
static bool read_makers(struct past_request *past, size_t position)
{
    wire_value list = get_field(past->packet->frame.body, "makers");
    past->makers = xcalloc(past->request.inputs.count, sizeof *past->makers);
    for (size_t i = 0; i < past->request.inputs.count; i++) {
        wire_value item = get_item(list, i);
        if (!get_count(item))
            continue;
        uint64_t kind = get_uint(get_item(item, 1));
        past->makers[i] = (struct input_maker){true, get_uint(get_item(item, 0)),
                                               (enum output_kind)kind, get_uint(get_item(item, 2))};
        if (past->makers[i].position >= position || kind >= OUTPUT_COUNT)
            return false;
    }
    return !request_has_units(&past->request);
}

bool history_read(const struct history *history, size_t position, struct past_request *past)
{
    struct buffer bytes = {0};
    struct error ignored;
    buffer_append(&bytes, history->frames[position].data, history->frames[position].size);
    *past = (struct past_request){.packet = packet_parse(bytes, &ignored)};
    if (past->packet && request_get(&past->request, &past->packet->frame, &ignored) &&
        (!past->request.links || read_makers(past, position))) {
        past->toolchain = get_field_uint(past->packet->frame.body, "toolchain");
        past->stores = get_field_uint(past->packet->frame.body, "stores");
        return true;
    }
    past_request_free(past);
    return false;
}
