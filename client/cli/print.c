#include "client/cli/print.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "common/text.h"
#include "common/units.h"

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd" /* U+FFFD */

/* Whether a valid UTF-8 character is a control code: below U+0020, or from U+007F to U+009F. */
static bool is_control(struct span character)
{
    unsigned char first = (unsigned char)character.data[0];
    return first < ' ' || first == 0x7f ||
           (first == 0xc2 && (unsigned char)character.data[1] < 0xa0);
}

void text_make_safe(struct buffer *out, struct span text)
{
    for (size_t size; text.data && text.size; text = span_from(text, size)) {
        size = text_character_size(text);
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

/* Whether `text` starts with a tab or a line end, which a terminal may safely obey. */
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
        text_make_safe(&safe, run);
        text = span_from(text, run.size);
        if (text.size) {
            buffer_append(&safe, text.data, 1);
            text = span_from(text, 1);
        }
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

void print_count(uint64_t count, const char *singular, const char *plural)
{
    printf("%" PRIu64 " %s", count, count == 1 ? singular : plural);
}

json_t *json_of_text(struct span text)
{
    struct buffer valid = {0};
    for (size_t size; text.data && text.size; text = span_from(text, size)) {
        size = text_character_size(text);
        if (size) {
            buffer_append(&valid, text.data, size);
        } else {
            size = 1;
            buffer_printf(&valid, REPLACEMENT_CHARACTER);
        }
    }
    json_t *json = json_stringn_nocheck(buffer_span(&valid).data, valid.size);
    buffer_free(&valid);
    return json;
}

json_t *json_of_wire(wire_value value)
{
    json_t *json;
    if (!value)
        return json_null();
    switch (value->type) {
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
    size_t flags = JSON_INDENT(2) | JSON_REAL_PRECISION(6);
    /* JSON does not escape U+009B, which starts an escape sequence on a terminal. */
    if (isatty(STDOUT_FILENO))
        flags |= JSON_ENSURE_ASCII;
    json_dumpf(json, stdout, flags);
    putchar('\n');
    json_decref(json);
}
