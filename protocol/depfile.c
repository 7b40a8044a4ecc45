#include "protocol/depfile.h"

#define CONTINUATION " \\\n"

/* A word goes on a new line if the line's length and the word's come to more than this. */
enum { LINE_LIMIT = 72 };

/* Takes the next word of a rule off `rest`. The word is empty at the end of the rule. */
static struct span take_word(struct span *rest)
{
    while (span_starts(*rest, span_of(" "))) {
        if (span_starts(*rest, span_of(CONTINUATION)))
            *rest = span_from(*rest, strlen(CONTINUATION));
        else
            *rest = span_from(*rest, 1);
    }
    struct span word = {rest->data, 0};
    while (word.data && word.size < rest->size && !strchr(" \n", word.data[word.size])) {
        if (span_starts(span_from(*rest, word.size), span_of("\\ ")))
            word.size++;
        word.size++;
    }
    *rest = span_from(*rest, word.size);
    return word;
}

/* Clang measures a path before escaping it. */
static size_t length_without_escapes(struct span word)
{
    size_t length = 0;
    for (; word.size; word = span_from(word, 1), length++)
        if (span_starts(word, span_of("\\ ")) || span_starts(word, span_of("\\#")) ||
            span_starts(word, span_of("$$")))
            word = span_from(word, 1);
    return length;
}

void depfile_lay_out(struct span depfile, enum depfile_layout layout, struct buffer *out)
{
    struct span target = take_word(&depfile);
    size_t column = target.size;
    buffer_append(out, target.data, target.size);
    for (struct span word; (word = take_word(&depfile)).size;) {
        size_t length = word.size;
        if (layout == DEPFILE_LIKE_CLANG)
            length = length_without_escapes(word);
        if (layout == DEPFILE_PATH_PER_LINE || column + length > LINE_LIMIT) {
            buffer_printf(out, CONTINUATION);
            column = 0;
            if (layout == DEPFILE_LIKE_CLANG) {
                buffer_printf(out, " ");
                column = 2;
            }
        }
        buffer_printf(out, " %.*s", SPAN_ARG(word));
        column += 1 + length;
    }
    buffer_append(out, depfile.data, depfile.size);
}
