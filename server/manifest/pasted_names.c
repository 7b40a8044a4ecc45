#include "server/manifest/pasted_names.h"

#include "rewrite/lexer.h"

static const char *const names[MACRO_COUNT] = {[MACRO_DATE] = "__DATE__",
                                               [MACRO_TIME] = "__TIME__",
                                               [MACRO_TIMESTAMP] = "__TIMESTAMP__",
                                               [MACRO_FILE] = "__FILE__"};

/* Records every place where `word` fits into a macro's name. Returns whether there is any such
 * place. */
static bool add_piece(struct name_pieces *pieces, struct span word)
{
    bool added = false;
    for (size_t i = 0; i < MACRO_COUNT && word.size > 1; i++) {
        for (size_t offset = 0; names[i][offset]; offset++) {
            if (names[i][offset] == word.data[0] && span_starts(span_of(names[i] + offset), word)) {
                pieces->lengths[i][offset] |= (uint16_t)(1U << word.size);
                added = true;
            }
        }
    }
    return added;
}

static bool is_name_letter(char c)
{
    static const bool letters[256] = {
        ['_'] = true, ['A'] = true, ['D'] = true, ['E'] = true, ['F'] = true, ['I'] = true,
        ['L'] = true, ['M'] = true, ['P'] = true, ['S'] = true, ['T'] = true};
    return letters[(unsigned char)c];
}

static bool continues_identifier(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

/* Whether any word of `text` fits into a macro's name. This scan spares most headers the lexer. */
static bool may_hold_piece(struct span text)
{
    struct name_pieces ignored = {0};
    for (size_t start = 0; start < text.size; start++) {
        if (!is_name_letter(text.data[start]) ||
            (start > 0 && continues_identifier(text.data[start - 1])))
            continue;
        size_t end = start;
        while (end < text.size && is_name_letter(text.data[end]))
            end++;
        if (end < text.size && continues_identifier(text.data[end]))
            continue;
        if (add_piece(&ignored, (struct span){text.data + start, end - start}))
            return true;
    }
    return false;
}

/* The surroundings of a token. */
struct position {
    struct token before;
    struct token after;
    size_t open_parentheses;
    bool in_reserved_macro; /* libcu++ pastes "__" to other words, in macros such as _CCCL_CAT */
};

/* Whether `token` could become an operand of ##. An operand stands beside the operator, or at the
 * end of a macro's argument, a macro's body or a -D option. */
static bool could_be_pasted(const struct token *token, const struct position *at)
{
    if (at->in_reserved_macro)
        return false;
    if (token_is(&at->before, "##") || token_is(&at->after, "##"))
        return true;
    if (at->after.kind == TOKEN_DIRECTIVE_END || at->after.kind == TOKEN_END)
        return token->in_directive || token_is(&at->before, "=");
    return at->open_parentheses && (token_is(&at->after, ",") || token_is(&at->after, ")"));
}

static void move_past(const struct token *token, struct position *at)
{
    if (token_is(token, "("))
        at->open_parentheses++;
    else if (token_is(token, ")") && at->open_parentheses)
        at->open_parentheses--;
    else if (token->kind == TOKEN_DIRECTIVE_END)
        at->in_reserved_macro = false;
    else if (token->in_directive && token_is(token, "define"))
        at->in_reserved_macro = span_starts(at->after.text, span_of("_"));
    at->before = *token;
}

void name_pieces_add(struct name_pieces *pieces, struct span text)
{
    if (!may_hold_piece(text))
        return;
    struct lexer lexer = lexer_start(text);
    struct buffer scratch = {0};
    struct position at = {.after = lexer_next(&lexer)};
    while (at.after.kind != TOKEN_END) {
        struct token token = at.after;
        at.after = lexer_next(&lexer);
        if (token.kind == TOKEN_NAME && (token.spliced || could_be_pasted(&token, &at)))
            add_piece(pieces, token_spelling(&token, &scratch));
        move_past(&token, &at);
    }
    buffer_free(&scratch);
}

void name_pieces_add_request(struct name_pieces *pieces, const struct request *request)
{
    const struct spans lists[] = {request->header_texts, request->options,
                                  request->name_expressions, request->toolchain.environment};
    name_pieces_add(pieces, request->source);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (size_t j = 0; j < lists[i].count; j++)
            name_pieces_add(pieces, lists[i].items[j]);
}

/* Whether the pieces in `lengths` can spell the last `size` characters of a name, with no piece
 * longer than `longest`. `may_use_single` allows a single character that was not seen. */
static bool can_complete_name(const uint16_t *lengths, size_t size, size_t longest,
                              bool may_use_single)
{
    if (size == 0)
        return true;
    if (may_use_single && can_complete_name(lengths + 1, size - 1, longest, false))
        return true;
    for (size_t length = 2; length <= size && length <= longest; length++)
        if (*lengths & 1U << length &&
            can_complete_name(lengths + length, size - length, longest, may_use_single))
            return true;
    return false;
}

bool name_pieces_make(const struct name_pieces *pieces, enum builtin_macro macro)
{
    size_t size = strlen(names[macro]);
    size_t longest = size;
    /* A whole __FILE__ is no sign of pasting, and the caller knows which of its uses matter. */
    if (macro == MACRO_FILE)
        longest--;
    return can_complete_name(pieces->lengths[macro], size, longest, true);
}

bool name_pieces_make_date(const struct name_pieces *pieces)
{
    return name_pieces_make(pieces, MACRO_DATE) || name_pieces_make(pieces, MACRO_TIME) ||
           name_pieces_make(pieces, MACRO_TIMESTAMP);
}
