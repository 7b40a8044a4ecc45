#include "server/share/s3/xml.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

enum { TAG_LIMIT = 64, HIGHEST_CHARACTER = 0x10FFFF };

/* Advances `rest` past the first `mark`, and returns the text before the mark. Without a mark,
 * empties `rest` and returns an absent span. */
static struct span cut_at(struct span *rest, const char *mark)
{
    struct span before = *rest;
    const char *found = NULL;
    if (rest->size)
        found = memmem(rest->data, rest->size, mark, strlen(mark));
    if (!found) {
        *rest = (struct span){0};
        return *rest;
    }
    before.size = (size_t)(found - before.data);
    *rest = span_from(*rest, before.size + strlen(mark));
    return before;
}

struct span xml_next(struct span *rest, const char *name)
{
    char opening[TAG_LIMIT];
    char closing[TAG_LIMIT];
    snprintf(opening, sizeof opening, "<%s", name);
    snprintf(closing, sizeof closing, "</%s>", name);
    while (cut_at(rest, opening).data) {
        struct span attributes = cut_at(rest, ">");
        if (attributes.size && attributes.data[0] != '/' &&
            !isspace((unsigned char)attributes.data[0]))
            continue; /* a longer name */
        if (attributes.size && attributes.data[attributes.size - 1] == '/')
            return (struct span){rest->data, 0};
        return cut_at(rest, closing);
    }
    return (struct span){0};
}

struct span xml_find(struct span text, const char *name)
{
    return xml_next(&text, name);
}

/* Returns the character that "&NAME;" stands for, or 0. */
static unsigned long character_named(struct span name)
{
    static const char *const names[] = {"amp", "lt", "gt", "quot", "apos"};
    unsigned index = span_index(name, names, COUNT_OF(names));
    if (index < COUNT_OF(names))
        return (unsigned char)"&<>\"'"[index];
    char digits[16] = "";
    if (name.size >= sizeof digits || !span_starts(name, span_of("#")))
        return 0;
    memcpy(digits, name.data + 1, name.size - 1);
    char *end;
    unsigned long character;
    if (digits[0] == 'x')
        character = strtoul(digits + 1, &end, 16);
    else
        character = strtoul(digits, &end, 10);
    if (*end || character > HIGHEST_CHARACTER)
        return 0;
    return character;
}

static void append_utf8(struct buffer *out, unsigned long character)
{
    static const unsigned long limits[] = {0x80, 0x800, 0x10000, HIGHEST_CHARACTER + 1};
    static const unsigned char first_bits[] = {0x00, 0xC0, 0xE0, 0xF0};
    unsigned char bytes[COUNT_OF(limits)];
    size_t last = 0;
    while (last + 1 < COUNT_OF(limits) && character >= limits[last])
        last++;
    for (size_t i = last; i > 0; i--, character >>= 6)
        bytes[i] = (unsigned char)(0x80 | (character & 0x3F));
    bytes[0] = (unsigned char)(first_bits[last] | character);
    buffer_append(out, bytes, last + 1);
}

bool xml_decode(struct span text, struct buffer *out)
{
    out->size = 0;
    if (text.size && memchr(text.data, '\0', text.size))
        return false;
    while (span_contains(text, "&")) {
        struct span plain = cut_at(&text, "&");
        buffer_append(out, plain.data, plain.size);
        unsigned long character = character_named(cut_at(&text, ";"));
        if (!character)
            return false;
        append_utf8(out, character);
    }
    buffer_printf(out, "%.*s", SPAN_ARG(text));
    return !out->failed;
}
