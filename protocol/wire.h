/* Reads and writes the messages that clients, the daemon and workers exchange. Each message is a
 * frame:
 *
 *     frame = length (4 bytes, big-endian), then that many bytes of msgpack: [type, id, {fields}]
 *
 * A reader skips any field that it does not know, so adding a field needs no new protocol version.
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
    /* Large strings that the writer borrows instead of copying. See put_loan(). */
    struct {
        size_t offset; /* the position in `bytes` at which the string belongs */
        struct span span;
    } loans[WRITER_LOANS];
    size_t loan_count;
    size_t map; /* the position in `bytes` of the innermost open map's count of keys */
};

/* Begins a frame in an empty writer, and opens the map of the frame's fields. */
void frame_begin(struct writer *writer, const char *type, uint64_t id);
/* Fills in the frame's length. Fails if memory has run out, or if the frame is too large. */
bool frame_end(struct writer *writer, struct error *error);
/* Begins an "error" frame and writes the fields. The caller still calls frame_end(). */
void frame_error(struct writer *writer, uint64_t id, const struct error *error);

/* Opens a map, to which put_key() then adds keys. Pass the returned value to map_end(), which makes
 * the enclosing map current again. */
size_t map_begin(struct writer *writer);
void map_end(struct writer *writer, size_t outer);

/* Begins an array. The caller then writes exactly `count` values. */
void put_array(struct writer *writer, size_t count);
void put_nil(struct writer *writer);
void put_bool(struct writer *writer, bool flag);
void put_int(struct writer *writer, int64_t number);
void put_uint(struct writer *writer, uint64_t number);
/* Writes a msgpack string, which must be UTF-8. Use this only for the protocol's own words, and
 * put_bytes() for users' text. */
void put_text(struct writer *writer, struct span word);

/* put_word(), put_key() and get_field() are inline, so that the compiler knows the length of a
 * string literal. */
static inline void put_word(struct writer *writer, const char *word)
{
    put_text(writer, span_of(word));
}

/* Writes msgpack "bin", or nil if `bytes.data` is NULL. */
void put_bytes(struct writer *writer, struct span bytes);
void put_list(struct writer *writer, struct spans list);
/* Writes an array that holds names[i] for each bit i in `set`. There are `count` names in all. */
void put_names(struct writer *writer, const char *const *names, unsigned count, unsigned set);
/* Like put_bytes(), but borrows a large span instead of copying the span. The span must outlive the
 * writer. `writer->bytes` is then incomplete, so use writer_pieces() or writer_flatten(). */
void put_loan(struct writer *writer, struct span bytes);
/* Writes an array of the `count` values that were written to `items`, and frees `items`. This suits
 * a caller that knows the count only at the end. */
void put_items(struct writer *writer, size_t count, struct writer *items);

/* Writes a copy of a parsed `value`. */
void put_value(struct writer *writer, const msgpack_object *value);

/* These two functions add a key to the open map, and return the writer for the value:
 * put_uint(put_key(writer, "pid"), pid). */
struct writer *put_named(struct writer *writer, struct span name);

static inline struct writer *put_key(struct writer *writer, const char *name)
{
    return put_named(writer, span_of(name));
}

/* Fills `pieces` with the writer's contents, ready for writev(). Returns the number of pieces. */
size_t writer_pieces(const struct writer *writer, struct iovec pieces[WRITER_PIECES]);
/* Appends the writer's contents, including borrowed spans, to `out`. */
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

/* Parses exactly one msgpack value. `bytes` may be hostile, and must outlive `document`. */
bool document_parse(struct document *document, struct span bytes, struct error *error);
void document_free(struct document *document);

/* Sets `size` to the size of the frame at the front of `bytes`, including the header, or to 0 if
 * part of the frame has yet to arrive. Fails if the frame's length is over the limit. */
bool frame_measure(struct span bytes, size_t *size, struct error *error);
/* Returns the length in the header that `bytes` start with, or 0 if the header is incomplete. */
size_t frame_announced_length(struct span bytes);
/* Parses `bytes`, which must be a whole frame. On success, free `frame->document` afterwards. */
bool frame_parse(struct frame *frame, struct span bytes, struct error *error);
/* If `frame` is an "error" frame, copies the frame's kind and message to `error` and returns true.
 */
bool frame_is_error(const struct frame *frame, struct error *error);

/* Given NULL or a value of the wrong type, each getter returns NULL, zero, false or a NULL span.
 * Calls can therefore be nested without checks. A field that is nil counts as missing. */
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

static inline uint64_t get_field_uint(wire_value map, const char *name)
{
    return get_uint(get_field(map, name));
}

/* Sets `list` to the strings in `array`, allocating from `document`. A NULL `array` gives an empty
 * list. Fails for any other value that is not an array of strings. */
bool get_list(struct document *document, wire_value array, struct spans *list);

#endif
