#include "common/text.h"

#include <ctype.h>

/* The well-formed UTF-8 sequences of more than one byte, from section 4 of RFC 3629. Every byte
 * after the second lies between 0x80 and 0xbf. */
static const struct sequence {
    unsigned char first_min, first_max;
    unsigned char second_min, second_max;
    unsigned char size;
} sequences[] = {
    {0xc2, 0xdf, 0x80, 0xbf, 2}, {0xe0, 0xe0, 0xa0, 0xbf, 3}, {0xe1, 0xec, 0x80, 0xbf, 3},
    {0xed, 0xed, 0x80, 0x9f, 3}, {0xee, 0xef, 0x80, 0xbf, 3}, {0xf0, 0xf0, 0x90, 0xbf, 4},
    {0xf1, 0xf3, 0x80, 0xbf, 4}, {0xf4, 0xf4, 0x80, 0x8f, 4},
};

static bool starts_with_sequence(struct span text, const struct sequence *sequence)
{
    const unsigned char *bytes = (const unsigned char *)text.data;
    if (text.size < sequence->size || bytes[0] < sequence->first_min ||
        bytes[0] > sequence->first_max || bytes[1] < sequence->second_min ||
        bytes[1] > sequence->second_max)
        return false;
    for (size_t i = 2; i < sequence->size; i++)
        if (bytes[i] < 0x80 || bytes[i] > 0xbf)
            return false;
    return true;
}

size_t text_character_size(struct span text)
{
    if (!text.size)
        return 0;
    if (isascii(text.data[0]))
        return 1;
    for (size_t i = 0; i < COUNT_OF(sequences); i++)
        if (starts_with_sequence(text, &sequences[i]))
            return sequences[i].size;
    return 0;
}

bool text_is_utf8(struct span text)
{
    while (text.size) {
        size_t size = text_character_size(text);
        if (!size)
            return false;
        text = span_from(text, size);
    }
    return true;
}

enum byte_order_mark text_find_mark(struct span text)
{
    if (span_starts(text, span_of("\xef\xbb\xbf")))
        return MARK_UTF8;
    if (span_starts(text, span_of("\xff\xfe")) || span_starts(text, span_of("\xfe\xff")))
        return MARK_UTF16;
    return MARK_NONE;
}

struct span text_skip_utf8_mark(struct span text)
{
    if (text_find_mark(text) == MARK_UTF8)
        return span_from(text, UTF8_MARK_SIZE);
    return text;
}

bool text_may_have_mark(struct span text)
{
    return text.size && !isascii(text.data[0]);
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

struct span text_trim(struct span text)
{
    while (text.size && is_blank(text.data[0]))
        text = span_from(text, 1);
    while (text.size && is_blank(text.data[text.size - 1]))
        text.size--;
    return text;
}

struct span text_cut_line(struct span *rest)
{
    struct span line = {rest->data, 0};
    while (line.size < rest->size && line.data[line.size] != '\n' && line.data[line.size] != '\r')
        line.size++;
    *rest = span_from(*rest, line.size);
    if (rest->size)
        *rest = span_from(*rest, 1);
    return text_trim(line);
}

bool text_has_control_character(struct span text)
{
    for (size_t i = 0; i < text.size; i++)
        if ((unsigned char)text.data[i] < ' ' || text.data[i] == '\x7f')
            return true;
    return false;
}

bool text_is_any_case(struct span text, const char *lower_case)
{
    if (text.size != strlen(lower_case))
        return false;
    for (size_t i = 0; i < text.size; i++) {
        bool is_capital = text.data[i] >= 'A' && text.data[i] <= 'Z';
        if (text.data[i] != lower_case[i] && !(is_capital && text.data[i] + ' ' == lower_case[i]))
            return false;
    }
    return true;
}
