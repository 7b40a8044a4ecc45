#include "server/warm/prefix.h"

#include <ctype.h>

/* This runs on the loop. */
enum { SCAN_LIMIT = 256 * 1024 };

static bool skip(struct span *rest, const char *text)
{
    bool found = span_starts(*rest, span_of(text));
    if (found)
        *rest = span_from(*rest, strlen(text));
    return found;
}

static bool skip_splice(struct span *rest)
{
    return skip(rest, "\\\n") || skip(rest, "\\\r\n");
}

static bool at_newline(struct span rest)
{
    return rest.size && rest.data[0] == '\n';
}

/* Leaves `rest` empty if the comment has no end, or hides one behind a splice. */
static bool skip_comment(struct span *rest)
{
    if (skip(rest, "//")) {
        while (rest->size && !at_newline(*rest))
            if (!skip_splice(rest))
                *rest = span_from(*rest, 1);
        return true;
    }
    if (!skip(rest, "/*"))
        return false;
    while (rest->size && !skip(rest, "*/"))
        *rest = span_from(*rest, span_starts(*rest, span_of("*\\")) ? rest->size : 1);
    return true;
}

static void skip_blanks(struct span *rest, bool newlines)
{
    while (skip(rest, " ") || skip(rest, "\t") || skip(rest, "\r") || skip_comment(rest) ||
           (newlines && skip(rest, "\n")))
        continue;
}

static bool skip_literal(struct span *rest, char closer, bool escapes)
{
    for (*rest = span_from(*rest, 1); rest->size && !at_newline(*rest);) {
        char c = rest->data[0];
        *rest = span_from(*rest, escapes && c == '\\' && rest->size > 1 ? 2 : 1);
        if (c == closer)
            return true;
    }
    return false;
}

/* Moves past the newline that ends a directive. */
static bool skip_operands(struct span *rest, bool header_name)
{
    skip_blanks(rest, false);
    if (header_name && rest->size && (rest->data[0] == '<' || rest->data[0] == '"') &&
        !skip_literal(rest, rest->data[0] == '<' ? '>' : '"', false))
        return false;
    while (rest->size && !at_newline(*rest)) {
        char c = rest->data[0];
        if (skip(rest, "R\"") || skip(rest, "/\\") || skip(rest, "??"))
            return false; /* a raw string, a comment split by a splice, a trigraph */
        if (c == '"' || c == '\'') {
            if (!skip_literal(rest, c, true))
                return false;
        } else if (!skip_splice(rest) && !skip_comment(rest)) {
            *rest = span_from(*rest, 1);
        }
    }
    return skip(rest, "\n");
}

static struct span take_word(struct span *rest)
{
    struct span word = {rest->data, 0};
    while (word.size < rest->size &&
           (isalnum((unsigned char)word.data[word.size]) || word.data[word.size] == '_'))
        word.size++;
    *rest = span_from(*rest, word.size);
    return word;
}

/* Follows the nesting of conditionals. Fails on a directive that ends the scan. */
static bool track(struct span name, unsigned *depth)
{
    if (span_is(name, "if") || span_is(name, "ifdef") || span_is(name, "ifndef")) {
        ++*depth;
        return true;
    }
    if (span_is(name, "endif"))
        return *depth && (--*depth, true);
    if (span_is(name, "else") || span_is(name, "elif"))
        return *depth;
    return span_is(name, "include") || span_is(name, "define") || span_is(name, "undef");
}

size_t prefixes_find(struct span source, const struct hasher *base,
                     struct prefix prefixes[PREFIX_LIMIT])
{
    struct span rest = {source.data, source.size < SCAN_LIMIT ? source.size : SCAN_LIMIT};
    struct hasher hasher = *base;
    struct hasher copy = hasher;
    size_t count = 1;
    unsigned depth = 0;
    bool included = false;
    const char *counted = source.data;
    uint32_t line = 0;
    prefixes[0] = (struct prefix){hasher_end(&copy), 0};
    for (;;) {
        skip_blanks(&rest, true);
        if (!skip(&rest, "#"))
            return count;
        skip_blanks(&rest, false);
        struct span name = take_word(&rest);
        bool include = span_is(name, "include");
        if (!track(name, &depth) || !skip_operands(&rest, include))
            return count;
        struct span directive = {name.data, (size_t)(rest.data - name.data)};
        /* Its line can reach the output, through __LINE__ or the names of lambdas in a header. */
        for (; counted < name.data; counted++)
            line += *counted == '\n';
        hasher_field(&hasher, 'l', (struct span){(char *)&line, sizeof line});
        hasher_field(&hasher, '#', directive);
        included |= include;
        if (included && !depth) {
            included = false;
            copy = hasher;
            count += count < PREFIX_LIMIT;
            prefixes[count - 1] =
                (struct prefix){hasher_end(&copy), (size_t)(rest.data - source.data)};
        }
    }
}
