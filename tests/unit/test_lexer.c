/* Tests the C++ lexer, the matching of brackets, and the editor that keeps lines in place. */
#include <stdlib.h>

#include "rewrite/edit.h"
#include "tests/testing.h"

/* Asserts that `source` gives the tokens in `expected`, which has `|` between tokens and `$` for
 * the end of a directive. */
static void assert_tokens(const char *source, const char *expected)
{
    struct buffer seen = {0}, scratch = {0};
    struct lexer lexer = lexer_start(span_of(source));
    for (struct token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        struct span text = token_spelling(&token, &scratch);
        buffer_printf(&seen, "%s%.*s%s", seen.size ? "|" : "", SPAN_ARG(text),
                      token.kind == TOKEN_DIRECTIVE_END ? "$" : "");
    }
    assert_string_equal(buffer_span(&seen).data, expected);
    buffer_free(&seen);
    buffer_free(&scratch);
}

static void assert_verdict(const char *source, const char *expected)
{
    struct buffer log = {0};
    struct diagnostics diagnostics = {&log, span_of("k.cu"), 0};
    struct tokens tokens;
    assert_int_equal(tokens_read(&tokens, span_of(source), &diagnostics), !*expected);
    assert_string_equal(buffer_span(&log).data, expected);
    tokens_free(&tokens);
    buffer_free(&log);
}

static struct tokens read_well_formed(const char *source)
{
    struct tokens tokens;
    struct diagnostics diagnostics = {&(struct buffer){0}, span_of("k.cu"), 0};
    assert_true(tokens_read(&tokens, span_of(source), &diagnostics));
    return tokens;
}

static void comments_and_literals_hide_what_they_hold(void **state)
{
    (void)state;
    assert_tokens("a/* \" ( */b// ' /*\nc", "a|b|c");
    assert_tokens("\"/* \\\" \"x'\\''L'\"'u8\"(\"xL\"\"",
                  "\"/* \\\" \"|x|'\\''|L'\"'|u8\"(\"|xL|\"\"");
    assert_tokens("R\"x()\" \\\n)x\"a u8R\"(\")\"", "R\"x()\" \\\n)x\"|a|u8R\"(\")\"");
    assert_tokens("#error don't (\nx", "#|error|don|'t (|$|x");
    assert_tokens("\xEF\xBB\xBF#if caf\xC3\xA9", "#|if|caf\xC3\xA9|$");
}

static void numbers_and_punctuators_are_as_long_as_they_can_be(void **state)
{
    (void)state;
    assert_tokens("1'000'000+0x1p-3f-.5e+2 1,'a'", "1'000'000|+|0x1p-3f|-|.5e+2|1|,|'a'");
    assert_tokens("a::k<<<b,c>>>(d->e...)>>=..", "a|::|k|<<<|b|,|c|>>>|(|d|->|e|...|)|>>=|.|.");
}

static void lines_may_be_spliced_anywhere(void **state)
{
    (void)state;
    assert_tokens("cu\\\nda <\\\r\n<\\ \n< \"a\\\nb\" 1\\\n2", "cuda|<<<|\"ab\"|12");
    assert_tokens("a /\\\n* x *\\\n/ b // c \\\n d\ne", "a|b|e");
    assert_tokens("#inc\\\nlude <a\\\n.h>\nu\\\n8\"x\"", "#|include|<a.h>|$|u8\"x\"");
}

static void directives_start_and_end_where_the_preprocessor_says(void **state)
{
    (void)state;
    assert_tokens(" /**/ #define S(x) #x \\\n /*\n*/ a##b\r\nc # d",
                  "#|define|S|(|x|)|#|x|a|##|b|$|c|#|d");
    assert_tokens("#include <a//b.h>\n#if __has_include(\"a\\\") && a<b>c",
                  "#|include|<a//b.h>|$|#|if|__has_include|(|\"a\\\"|)|&&|a|<|b|>|c|$");
}

static void lines_are_physical(void **state)
{
    (void)state;
    static const unsigned lines[] = {1, 2, 4, 5, 6, 8};
    struct tokens tokens = read_well_formed("a\r\nb\\\nb\n R\"(\n)\" c/*\n*/d\\\n\ne");
    assert_int_equal(tokens.count, COUNT_OF(lines));
    for (size_t i = 0; i < tokens.count; i++)
        assert_int_equal(tokens.items[i].line, lines[i]);
    tokens_free(&tokens);
}

static void brackets_find_their_partners_across_branches(void **state)
{
    (void)state;
    struct tokens tokens = read_well_formed("#if A\nf(a,\n#else\ng(b[1],\n#endif\nc)");
    const struct token *t = tokens.items, *last = t + tokens.count - 1;
    assert_ptr_equal(token_partner(t), t + 3);
    assert_ptr_equal(token_partner(t + 5), last);
    assert_ptr_equal(token_partner(t + 12), last);
    assert_ptr_equal(token_partner(t + 14), t + 16);
    assert_ptr_equal(token_partner(last), t + 5);
    assert_null(token_partner(t + 4));
    tokens_free(&tokens);
}

static void what_some_configuration_balances_is_accepted(void **state)
{
    (void)state;
    assert_verdict("#ifdef C\nextern \"C\" {\n#endif\n#ifdef C\n}\n#endif", "");
    assert_verdict("{\n#if A\n}\n#elif B\n}\n#else\n}\n#endif", "");
    assert_verdict("#if A\nif (a) {\n#endif\n#if !A\nif (b) {\n#endif\n}", "");
    assert_verdict("#if 0\n1) isn't code {\n#endif", "");
    assert_verdict("#define LOOP for (;;) {\nLOOP }", "");
    assert_verdict("", "");
}

static void what_has_no_partner_is_named_with_its_line(void **state)
{
    (void)state;
    assert_verdict("{\nf(a;\ng(b);\n}",
                   "k.cu:2: error: unbalanced brackets: this '(' is not closed\n");
    assert_verdict("{}\n}", "k.cu:2: error: unbalanced brackets: this '}' closes nothing\n");
    assert_verdict("(\n[)]", "k.cu:2: error: unbalanced brackets: this '[' is not closed\n");
    assert_verdict("#ifndef GUARD\n#if A\n{\n#endif\n#endif",
                   "k.cu:3: error: unbalanced brackets: this '{' is not closed\n");
    assert_verdict("\n#if A\n", "k.cu:2: error: this conditional has no #endif\n");
    assert_verdict("\n\n#else", "k.cu:3: error: this directive has no #if\n");
    assert_verdict("\n#define A /* b", "k.cu:2: error: this comment does not end\n");
    assert_verdict("R\"x()\"", "k.cu:1: error: this raw string does not end\n");
}

static void edits_keep_every_line_in_its_place(void **state)
{
    (void)state;
    const char *source = "a /*\n*/ b c\n#define D e \\\r\n f g\n";
    struct tokens tokens = read_well_formed(source);
    struct buffer out = {0};
    struct editor editor = {&out, span_of(source)};
    const struct token *t = tokens.items;
    edit_replace(&editor, t, t + 1, "x");
    edit_insert_before(&editor, t + 2, "(");
    edit_copy(&editor, t[2].text.data + t[2].text.size);
    buffer_append(&out, ")", 1);
    edit_replace(&editor, t + 6, t + 7, "y");
    edit_finish(&editor);
    tokens_print(&out, t + 5, t + 8);
    assert_string_equal(out.data, "x\n (c)\n#define D y\\\r\n g\nD e f g");
    buffer_free(&out);
    tokens_free(&tokens);
}

/* Each source exactly fills its allocation, so that a sanitizer sees a read past the end. */
static void any_bytes_give_ordered_tokens_within_the_source(void **state)
{
    (void)state;
    static const char *const pieces[] = {
        "\\", "\n",   "\r",        "\"",        "'",         "R",          "(",          ")",   "{",
        "}",  "/",    "*",         "#",         "<",         ">",          "1",          "e",   ".",
        " ",  "\xff", "\n#if 0\n", "\n#if A\n", "\n#else\n", "\n#endif\n", "\n#include", "\\\n"};
    uint32_t random = 1;
    for (int round = 0; round < 20000; round++) {
        struct buffer text = {0}, log = {0};
        for (int i = 0; i <= round % 24; i++) {
            random = random * 1664525 + 1013904223;
            const char *piece = pieces[(random >> 16) % COUNT_OF(pieces)];
            buffer_append(&text, piece, strlen(piece));
        }
        char *source = memcpy(malloc(text.size), text.data, text.size);
        struct diagnostics diagnostics = {&log, span_of("k.cu"), 0};
        struct tokens tokens;
        bool ok = tokens_read(&tokens, (struct span){source, text.size}, &diagnostics);
        assert_int_equal(ok, !log.size);
        const char *reached = source;
        for (const struct token *t = tokens.items; t->kind != TOKEN_END; t++) {
            assert_true(t->text.data >= reached);
            reached = t->text.data + t->text.size;
            assert_true(!t->reach || token_partner(t)->kind != TOKEN_END);
        }
        assert_true(reached <= source + text.size);
        tokens_free(&tokens);
        free(source);
        buffer_free(&text);
        buffer_free(&log);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(comments_and_literals_hide_what_they_hold),
        cmocka_unit_test(numbers_and_punctuators_are_as_long_as_they_can_be),
        cmocka_unit_test(lines_may_be_spliced_anywhere),
        cmocka_unit_test(directives_start_and_end_where_the_preprocessor_says),
        cmocka_unit_test(lines_are_physical),
        cmocka_unit_test(brackets_find_their_partners_across_branches),
        cmocka_unit_test(what_some_configuration_balances_is_accepted),
        cmocka_unit_test(what_has_no_partner_is_named_with_its_line),
        cmocka_unit_test(edits_keep_every_line_in_its_place),
        cmocka_unit_test(any_bytes_give_ordered_tokens_within_the_source),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
