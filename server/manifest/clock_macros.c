#include "server/manifest/clock_macros.h"

static const char *const names[CLOCK_MACRO_COUNT] = {"__DATE__", "__TIME__", "__TIMESTAMP__"};

bool clock_macro_is_named(struct span text)
{
    for (size_t i = 0; i < CLOCK_MACRO_COUNT; i++)
        if (span_contains(text, names[i]))
            return true;
    return false;
}

static bool is_name_letter(char c)
{
    static const bool letters[256] = {
        ['_'] = true, ['A'] = true, ['D'] = true, ['E'] = true, ['I'] = true,
        ['M'] = true, ['P'] = true, ['S'] = true, ['T'] = true};
    return letters[(unsigned char)c];
}

static bool continues_identifier(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

static size_t skip_splices(struct span text, size_t at)
{
    for (;;) {
        struct span rest = span_from(text, at);
        if (span_starts(rest, span_of("\\\n")))
            at += strlen("\\\n");
        else if (span_starts(rest, span_of("\\\r\n")))
            at += strlen("\\\r\n");
        else
            return at;
    }
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\\';
}

/* An operand of ## stands beside the operator, or is the end of a macro's argument or body. */
static bool could_be_pasted(struct span text, size_t start, size_t end)
{
    while (end < text.size && is_blank(text.data[end]))
        end++;
    while (start > 0 && (is_blank(text.data[start - 1]) || text.data[start - 1] == '\n'))
        start--;
    if (start > 0 && text.data[start - 1] == '#')
        return true;
    return end == text.size || strchr(",)#\n", text.data[end]);
}

static void add_piece(struct clock_pieces *pieces, struct span piece)
{
    for (size_t i = 0; i < CLOCK_MACRO_COUNT; i++)
        for (size_t offset = 0; names[i][offset]; offset++)
            if (span_starts(span_of(names[i] + offset), piece))
                pieces->lengths[i][offset] |= (uint16_t)(1U << piece.size);
}

void clock_pieces_add(struct clock_pieces *pieces, struct span text)
{
    for (size_t start = 0; start < text.size; start++) {
        if (!is_name_letter(text.data[start]) ||
            (start > 0 && continues_identifier(text.data[start - 1])))
            continue;
        char word[LONGEST_CLOCK_MACRO];
        size_t size = 0;
        size_t end = start;
        for (; end < text.size && size < sizeof word && is_name_letter(text.data[end]); size++) {
            word[size] = text.data[end];
            end = skip_splices(text, end + 1);
        }
        if (end < text.size && continues_identifier(text.data[end]))
            continue;
        struct span piece = {word, size};
        if (clock_macro_is_named(piece) || could_be_pasted(text, start, end))
            add_piece(pieces, piece);
    }
}

void clock_pieces_add_request(struct clock_pieces *pieces, const struct request *request)
{
    const struct spans lists[] = {request->header_texts, request->options,
                                  request->name_expressions, request->toolchain.environment};
    clock_pieces_add(pieces, request->source);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (size_t j = 0; j < lists[i].count; j++)
            clock_pieces_add(pieces, lists[i].items[j]);
}

static bool make_rest(const uint16_t *lengths, size_t size, bool may_use_single)
{
    if (size == 0)
        return true;
    if (may_use_single && *lengths & 1U << 1 && make_rest(lengths + 1, size - 1, false))
        return true;
    for (size_t length = 2; length <= size; length++)
        if (*lengths & 1U << length && make_rest(lengths + length, size - length, may_use_single))
            return true;
    return false;
}

bool clock_pieces_make_name(const struct clock_pieces *pieces)
{
    for (size_t i = 0; i < CLOCK_MACRO_COUNT; i++)
        if (make_rest(pieces->lengths[i], strlen(names[i]), true))
            return true;
    return false;
}
