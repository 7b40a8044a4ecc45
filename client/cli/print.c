#include "client/cli/print.h"

#include <stdio.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "common/units.h"

/* The length that the first byte of a UTF-8 character announces. */
static size_t announced_size(unsigned char first)
{
    if (first < 0x80)
        return 1;
    if (first < 0xe0)
        return 2;
    if (first < 0xf0)
        return 3;
    return 4;
}

/* The length of the UTF-8 character at the front of `text`, or 0 if there is none. */
static size_t character_size(struct span text)
{
    size_t size = announced_size((unsigned char)text.data[0]);
    if (size == 1)
        return 1;
    json_t *valid = size <= text.size ? json_stringn(text.data, size) : NULL;
    json_decref(valid);
    return valid ? size : 0;
}

static bool is_control(struct span character)
{
    unsigned char first = (unsigned char)character.data[0];
    return first < ' ' || first == 0x7f ||
           (first == 0xc2 && (unsigned char)character.data[1] < 0xa0);
}

void text_make_safe(struct buffer *out, struct span text)
{
    for (size_t size; text.data && text.size; text = span_from(text, size)) {
        size = character_size(text);
        if (size && !is_control(text)) {
            buffer_append(out, text.data, size);
        } else {
            size = 1;
            buffer_printf(out, "\\x%02x", (unsigned char)text.data[0]);
        }
    }
}

void print_text(struct span text, int width)
{
    struct buffer safe = {0};
    text_make_safe(&safe, text);
    printf("%-*s", width, buffer_span(&safe).data);
    buffer_free(&safe);
}

static bool is_layout(struct span text)
{
    return span_starts(text, span_of("\n")) || span_starts(text, span_of("\t")) ||
           span_starts(text, span_of("\r\n"));
}

bool print_lines(int fd, struct span text)
{
    if (!isatty(fd))
        return file_write_fd(fd, text);
    struct buffer safe = {0};
    while (text.data && text.size) {
        struct span run = {text.data, 0};
        while (run.size < text.size && !is_layout(span_from(text, run.size)))
            run.size++;
        size_t layout = run.size < text.size;
        text_make_safe(&safe, run);
        buffer_append(&safe, text.data + run.size, layout);
        text = span_from(text, run.size + layout);
    }
    bool written = !safe.failed && file_write_fd(fd, buffer_span(&safe));
    buffer_free(&safe);
    return written;
}

void print_age(int64_t then, int width)
{
    int64_t seconds = clock_wall() / SECOND - then;
    char text[32] = "just now";
    if (seconds > 1)
        snprintf(text, sizeof text, "%s ago", units_duration(seconds * SECOND).text);
    printf("%-*s", width, text);
}

json_t *json_of_text(struct span text)
{
    json_t *json = json_stringn(text.data ? text.data : "", text.size);
    if (json)
        return json;
    struct buffer valid = {0};
    for (size_t size; text.data && text.size; text = span_from(text, size)) {
        size = character_size(text);
        if (size) {
            buffer_append(&valid, text.data, size);
        } else {
            size = 1;
            buffer_printf(&valid, "\xef\xbf\xbd");
        }
    }
    json = json_stringn(buffer_span(&valid).data, valid.size);
    buffer_free(&valid);
    return json;
}

json_t *json_of_wire(wire_value value)
{
    json_t *json;
    switch (value ? value->type : MSGPACK_OBJECT_NIL) {
    case MSGPACK_OBJECT_BOOLEAN:
        return json_boolean(get_bool(value));
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        return json_integer(get_int(value));
    case MSGPACK_OBJECT_STR:
    case MSGPACK_OBJECT_BIN:
        return json_of_text(get_bytes(value));
    case MSGPACK_OBJECT_ARRAY:
        json = json_array();
        for (size_t i = 0; i < get_count(value); i++)
            json_array_append_new(json, json_of_wire(get_item(value, i)));
        return json;
    case MSGPACK_OBJECT_MAP:
        json = json_object();
        for (size_t i = 0; i < value->via.map.size; i++) {
            json_t *name = json_of_text(get_bytes(&value->via.map.ptr[i].key));
            json_object_set_new(json, json_string_value(name),
                                json_of_wire(&value->via.map.ptr[i].val));
            json_decref(name);
        }
        return json;
    default:
        return json_null();
    }
}

void print_json(json_t *json)
{
    /* JSON lets U+009B stand, and to a terminal that opens an escape sequence. */
    size_t escapes = isatty(STDOUT_FILENO) ? JSON_ENSURE_ASCII : 0;
    json_dumpf(json, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6) | escapes);
    putchar('\n');
    json_decref(json);
}
