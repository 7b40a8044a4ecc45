/* The reading half of wire.h. msgpack-c does the parsing, after a check that makes hostile input
 * safe to parse. */
#include "protocol/wire.h"

enum { ZONE_CHUNK = 2048 - 64 };

/* What the first byte of a msgpack value, the tag, says about the value's size. */
struct value_head {
    unsigned width;    /* bytes of big-endian length after the tag */
    uint64_t length;   /* the length, if the tag alone gives the length */
    unsigned per_unit; /* nested values per unit of length; 0 when the length counts bytes */
};

/* Fills in `head` for `tag`. Returns false for a type that the protocol does not use. */
static bool describe_tag(unsigned tag, struct value_head *head)
{
    if (tag < 0x80 || tag >= 0xe0 || tag == 0xc0 || tag == 0xc2 || tag == 0xc3)
        *head = (struct value_head){0}; /* small integer, nil, boolean */
    else if (tag < 0x90)
        *head = (struct value_head){.length = tag & 0xf, .per_unit = 2}; /* short map */
    else if (tag < 0xa0)
        *head = (struct value_head){.length = tag & 0xf, .per_unit = 1}; /* short array */
    else if (tag < 0xc0)
        *head = (struct value_head){.length = tag & 0x1f}; /* short string */
    else if (tag >= 0xc4 && tag <= 0xc6)
        *head = (struct value_head){.width = 1U << (tag - 0xc4)}; /* bytes */
    else if (tag >= 0xca && tag <= 0xd3)
        *head = (struct value_head){.length = 1U << (tag & 3)}; /* float, integer */
    else if (tag >= 0xd9 && tag <= 0xdb)
        *head = (struct value_head){.width = 1U << (tag - 0xd9)}; /* string */
    else if (tag == 0xdc || tag == 0xdd)
        *head = (struct value_head){.width = 2U << (tag - 0xdc), .per_unit = 1}; /* array */
    else if (tag == 0xde || tag == 0xdf)
        *head = (struct value_head){.width = 2U << (tag - 0xde), .per_unit = 2}; /* map */
    else
        return false; /* extension types, which the protocol does not use */
    return true;
}

/* Returns what is wrong with the msgpack value in `bytes`, or NULL if the value is sound.
 *
 * msgpack-c allocates an array as soon as the count is read, so five bytes could claim 100 GB. This
 * pass allocates nothing, and proves that every claimed value is really there. */
static const char *find_malformation(struct span bytes)
{
    const unsigned char *at = (const unsigned char *)bytes.data;
    size_t left = bytes.size;
    /* How many values are still expected at each depth. */
    uint64_t pending[WIRE_DEPTH_LIMIT + 1] = {1};
    size_t depth = 0;
    for (size_t values = 0; pending[depth]; values++) {
        struct value_head head;
        if (values == WIRE_VALUE_LIMIT)
            return "it holds more than the limit of 4194304 values";
        if (left && !describe_tag(*at, &head))
            return "it holds a msgpack type that the protocol does not use";
        if (!left || left <= head.width)
            return "it ends in the middle of a value";
        for (unsigned i = 1; i <= head.width; i++)
            head.length = head.length << 8 | at[i];
        uint64_t size = 1 + head.width;
        if (!head.per_unit)
            size += head.length;
        if (size > left)
            return "it ends in the middle of a value";
        at += size;
        left -= size;
        pending[depth]--;
        if (head.per_unit && depth == WIRE_DEPTH_LIMIT)
            return "it is nested deeper than the limit of 16";
        if (head.per_unit)
            pending[++depth] = head.length * head.per_unit;
        while (depth && !pending[depth])
            depth--;
    }
    if (left)
        return "bytes follow its end";
    return NULL;
}

bool document_parse(struct document *document, struct span bytes, struct error *error)
{
    *document = (struct document){0};
    const char *fault = find_malformation(bytes);
    if (fault)
        return error_set(error, ERROR_INVALID, "malformed message: %s", fault);
    document->zone = msgpack_zone_new(ZONE_CHUNK);
    if (document->zone && msgpack_unpack(bytes.data, bytes.size, NULL, document->zone,
                                         &document->root) == MSGPACK_UNPACK_SUCCESS)
        return true;
    document_free(document);
    return error_set(error, ERROR_SERVICE, "out of memory");
}

void document_free(struct document *document)
{
    msgpack_zone_free(document->zone);
    *document = (struct document){0};
}

size_t frame_announced_length(struct span bytes)
{
    size_t length = 0;
    if (bytes.size >= FRAME_HEADER)
        for (size_t i = 0; i < FRAME_HEADER; i++)
            length = length << 8 | (unsigned char)bytes.data[i];
    return length;
}

bool frame_measure(struct span bytes, size_t *size, struct error *error)
{
    *size = 0;
    if (bytes.size < FRAME_HEADER)
        return true;
    size_t length = frame_announced_length(bytes);
    if (length > FRAME_LIMIT)
        return error_set(error, ERROR_INVALID, "a frame of %zu bytes is over the limit of 1 GiB",
                         length);
    if (bytes.size - FRAME_HEADER >= length)
        *size = FRAME_HEADER + length;
    return true;
}

static bool has_type(wire_value object, msgpack_object_type type)
{
    return object && object->type == type;
}

bool frame_parse(struct frame *frame, struct span bytes, struct error *error)
{
    if (!document_parse(&frame->document, span_from(bytes, FRAME_HEADER), error))
        return false;
    wire_value root = &frame->document.root;
    frame->type = get_bytes(get_item(root, 0));
    frame->id = get_uint(get_item(root, 1));
    frame->body = get_item(root, 2);
    if (frame->type.data && has_type(get_item(root, 1), MSGPACK_OBJECT_POSITIVE_INTEGER) &&
        has_type(frame->body, MSGPACK_OBJECT_MAP))
        return true;
    document_free(&frame->document);
    return error_set(error, ERROR_INVALID, "malformed message: it is not [type, id, {fields}]");
}

bool frame_is_error(const struct frame *frame, struct error *error)
{
    if (!span_is(frame->type, "error"))
        return false;
    struct span message = get_bytes(get_field(frame->body, "message"));
    error_set(error, error_kind_parse(get_bytes(get_field(frame->body, "kind"))), "%.*s",
              SPAN_ARG(message));
    return true;
}

wire_value get_named(wire_value map, struct span name)
{
    if (!has_type(map, MSGPACK_OBJECT_MAP))
        return NULL;
    const msgpack_object_kv *pair = map->via.map.ptr;
    for (size_t left = map->via.map.size; left; left--, pair++) {
        /* A quick test first: "str" and "bin" keep their sizes at the same offset. */
        if (pair->key.via.str.size != name.size || !span_equal(get_bytes(&pair->key), name))
            continue;
        if (pair->val.type == MSGPACK_OBJECT_NIL)
            return NULL;
        return &pair->val;
    }
    return NULL;
}

size_t get_count(wire_value array)
{
    if (!has_type(array, MSGPACK_OBJECT_ARRAY))
        return 0;
    return array->via.array.size;
}

wire_value get_item(wire_value array, size_t index)
{
    if (index >= get_count(array))
        return NULL;
    return &array->via.array.ptr[index];
}

struct span get_bytes(wire_value bytes)
{
    if (has_type(bytes, MSGPACK_OBJECT_STR))
        return (struct span){bytes->via.str.ptr, bytes->via.str.size};
    if (has_type(bytes, MSGPACK_OBJECT_BIN))
        return (struct span){bytes->via.bin.ptr, bytes->via.bin.size};
    return (struct span){0};
}

uint64_t get_uint(wire_value number)
{
    if (!has_type(number, MSGPACK_OBJECT_POSITIVE_INTEGER))
        return 0;
    return number->via.u64;
}

int64_t get_int(wire_value number)
{
    if (has_type(number, MSGPACK_OBJECT_NEGATIVE_INTEGER))
        return number->via.i64;
    return (int64_t)get_uint(number);
}

bool get_bool(wire_value flag)
{
    return has_type(flag, MSGPACK_OBJECT_BOOLEAN) && flag->via.boolean;
}

bool get_list(struct document *document, wire_value array, struct spans *list)
{
    size_t count = get_count(array);
    *list = (struct spans){0};
    if (!count)
        return !array || has_type(array, MSGPACK_OBJECT_ARRAY);
    list->items = msgpack_zone_malloc(document->zone, count * sizeof *list->items);
    if (!list->items)
        return false;
    for (; list->count < count; list->count++) {
        list->items[list->count] = get_bytes(get_item(array, list->count));
        if (!list->items[list->count].data)
            return false;
    }
    return true;
}
