/* Fuzzes the lexer, and what is built on the lexer: the matching of brackets, the walk through
 * tokens, the search for pasted names, and hipify. */
#include "rewrite/hipify/hipify.h"
#include "rewrite/lexer.h"
#include "server/manifest/pasted_names.h"
#include "server/worker/token_walk.h"
#include "tests/fuzz/fuzz.h"

static void lex(struct span source)
{
    struct lexer lexer = lexer_start(source);
    const char *end = source.data; /* the end of the previous token */
    size_t line = 1;
    bool in_directive = false;
    for (struct token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        if (token.kind == TOKEN_DIRECTIVE || token.kind == TOKEN_DIRECTIVE_END) {
            REQUIRE(in_directive == (token.kind == TOKEN_DIRECTIVE_END));
            in_directive = !in_directive;
        }
        REQUIRE(token.text.data >= end && lies_within(token.text, source));
        REQUIRE(!token.text.size == (token.kind == TOKEN_DIRECTIVE_END));
        line += count_newlines((struct span){end, (size_t)(token.text.data - end)});
        REQUIRE(token.line == line);
        line += count_newlines(token.text);
        end = token.text.data + token.text.size;
    }
    REQUIRE(!in_directive && lexer_next(&lexer).kind == TOKEN_END);
}

static void match_brackets(struct span source)
{
    struct buffer log = {0};
    struct tokens tokens;
    bool sound = tokens_read(&tokens, source, &(struct diagnostics){&log, span_of("k.cu"), 0});
    REQUIRE(sound == !log.size);
    for (size_t i = 0; i < tokens.count; i++) {
        const struct token *partner = token_partner(&tokens.items[i]);
        REQUIRE(!partner || (partner >= tokens.items && partner < tokens.items + tokens.count));
        REQUIRE(partner || tokens.items[i].kind != TOKEN_DIRECTIVE);
    }
    tokens_free(&tokens);
    buffer_free(&log);
}

/* A walk through a file sees no directive, and keeps count of the parentheses. */
static void walk_tokens(struct span source)
{
    size_t depth = 0;
    struct token_walk walk = token_walk_start(lexer_start(source));
    while (token_walk_next(&walk)) {
        REQUIRE(!walk.token.in_directive && walk.open.count == depth);
        if (token_is(&walk.token, "("))
            depth++;
        else if (token_is(&walk.token, ")") && depth)
            depth--;
    }
}

/* Whatever follows the pieces of __DATE__ cannot hide them. */
static void find_pasted_names(struct span source)
{
    struct span head = span_of("#define NOW __DA ## TE__\n");
    struct pasting pasting = {0};
    char *text = join_exactly(head, source);
    pasting_add(&pasting, (struct span){text, head.size + source.size});
    REQUIRE(pasting_makes_date(&pasting));
    pasting_free(&pasting);
    free(text);
}

/* Checks that hipify keeps the number of lines, and that a second translation changes nothing. */
static void translate(struct span source, struct hipify_options options)
{
    struct buffer log = {0}, once = {0}, twice = {0};
    struct diagnostics diagnostics = {&log, span_of("k.cu"), 0};
    if (hipify(source, options, &once, &diagnostics)) {
        REQUIRE(count_newlines(buffer_span(&once)) == count_newlines(source));
        REQUIRE(hipify(buffer_span(&once), options, &twice, &diagnostics));
        REQUIRE(span_equal(buffer_span(&once), buffer_span(&twice)));
    }
    buffer_free(&log);
    buffer_free(&once);
    buffer_free(&twice);
}

static void fuzz(struct span input)
{
    lex(input);
    match_brackets(input);
    walk_tokens(input);
    find_pasted_names(input);
    translate(input, (struct hipify_options){0});
    translate(input, (struct hipify_options){.is_fragment = true, .is_for_hiprtc = true});
}
