/* Frames, and the reading and writing of msgpack values.
 *
 *     frame = length (4 bytes, big-endian), then that many bytes of msgpack: [type, id, {fields}]
 *
 * Readers skip fields that they do not know, so adding one needs no new protocol version.
 * docs/reference/protocol.md describes every message. */
#ifndef PROTOCOL_WIRE_H
#define PROTOCOL_WIRE_H

#include <msgpack.h>
#include <sys/uio.h>

#include "common/buffer.h"
#include "common/error.h"

enum {
    PROTOCOL_VERSION = 1,
    FRAME_HEADER = 4,
    FRAME_LIMIT = 1 << 30,
    WIRE_DEPTH_LIMIT = 16,
    WIRE_VALUE_LIMIT = 1 << 22,
    WRITER_LOANS = 8,
    WRITER_PIECES = 2 * WRITER_LOANS + 1,
};

/* ---- Writing. A zeroed writer is ready; `bytes.failed` says whether memory ran out. ---- */

struct writer {
    struct buffer bytes;
    struct {
        size_t offset; /* where in `bytes` it belongs */
        struct span span;
    } loans[WRITER_LOANS];
    size_t loan_count;
    size_t map; /* where in `bytes` the count of the innermost open map is */
};

/* Begins a frame, and the map that is its body. frame_end() fills in the length. */
void frame_begin(struct writer *writer, const char *type, uint64_t id);
bool frame_end(struct writer *writer, struct error *error);
/* A whole "error" frame. */
void frame_error(struct writer *writer, uint64_t id, const struct error *error);

/* Begins a map, which counts the keys that are put in it. Returns what map_end() needs to go back
 * to the map around it. */
size_t map_begin(struct writer *writer);
void map_end(struct writer *writer, size_t outer);

void put_array(struct writer *writer, size_t count);
void put_nil(struct writer *writer);
void put_bool(struct writer *writer, bool flag);
void put_int(struct writer *writer, int64_t number);
void put_uint(struct writer *writer, uint64_t number);
/* For the protocol's own words. Users' text need not be UTF-8, so it goes by put_bytes(). */
void put_text(struct writer *writer, struct span word);

/* This, put_key() and get_field() are inline so that a literal's length is known. */
static inline void put_word(struct writer *writer, const char *word)
{
    put_text(writer, span_of(word));
}

/* Writes nil for a span that was not given. */
void put_bytes(struct writer *writer, struct span bytes);
void put_list(struct writer *writer, struct spans list);
/* An array of those of the `count` names whose bits are in `set`. */
void put_names(struct writer *writer, const char *const *names, unsigned count, unsigned set);
/* Like put_bytes(), but a large span is not copied: it must outlive the writer, whose contents
 * are then to be had only from writer_pieces(). */
void put_loan(struct writer *writer, struct span bytes);
/* An array of the `count` values in `items`, for when the count is known last. Frees `items`. */
void put_items(struct writer *writer, size_t count, struct writer *items);

/* A copy of a value that has been parsed. */
void put_value(struct writer *writer, const msgpack_object *value);

/* Both write a key and return the writer: put_uint(put_key(writer, "pid"), pid). */
struct writer *put_named(struct writer *writer, struct span name);

static inline struct writer *put_key(struct writer *writer, const char *name)
{
    return put_named(writer, span_of(name));
}

size_t writer_pieces(const struct writer *writer, struct iovec pieces[WRITER_PIECES]);
/* Appends them all. */
void writer_flatten(const struct writer *writer, struct buffer *out);
void writer_free(struct writer *writer);

/* ---- Reading. Spans point into the parsed bytes, and arrays live as long as the document. ---- */

typedef const msgpack_object *wire_value;

struct document {
    msgpack_zone *zone;
    msgpack_object root;
};

struct frame {
    struct document document;
    struct span type;
    uint64_t id;
    wire_value body;
};

bool document_parse(struct document *document, struct span bytes, struct error *error);
void document_free(struct document *document);

/* Sets `size` to that of the frame at the front of `bytes`, header included, or to 0 while some of
 * it has yet to arrive. Fails on a length beyond the limit. */
bool frame_measure(struct span bytes, size_t *size, struct error *error);
/* `bytes` is one whole frame. Free the result with document_free(). */
bool frame_parse(struct frame *frame, struct span bytes, struct error *error);
/* Whether this is an "error" frame, and if so what it says. */
bool frame_is_error(const struct frame *frame, struct error *error);

/* These accept NULL and values of another type, and then return NULL, zero or no span. */
wire_value get_named(wire_value map, struct span name);
wire_value get_item(wire_value array, size_t index);
size_t get_count(wire_value array);
struct span get_bytes(wire_value bytes);
uint64_t get_uint(wire_value number);
int64_t get_int(wire_value number);
bool get_bool(wire_value flag);

static inline wire_value get_field(wire_value map, const char *name)
{
    return get_named(map, span_of(name));
}

/* A missing list is empty. Fails on anything else that is not an array of strings. */
bool get_list(struct document *document, wire_value array, struct spans *list);

#endif
