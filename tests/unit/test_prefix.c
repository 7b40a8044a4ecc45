/* Tests where a source can be cut for a snapshot, and which -D options and parts of a program's
 * name can come "late", after the snapshot. */
#include <stdio.h>
#include <stdlib.h>

#include "server/snapshot/prefix/cuts.h"
#include "server/snapshot/prefix/late.h"
#include "tests/testing.h"

/* Asserts that the source `marked` has a cut at each $, and nowhere else. */
static void assert_cuts(const char *marked)
{
    struct buffer source = {0};
    struct buffer found = {0};
    buffer_append_replacing(&source, span_of(marked), "$", span_of(""));
    size_t copied = 0;
    for (struct cut_search search = cuts_begin(buffer_span(&source)); cuts_next(&search);) {
        buffer_printf(&found, "%.*s$", (int)(search.cut.offset - copied), source.data + copied);
        copied = search.cut.offset;
        int lines = 0;
        for (size_t i = 0; i < copied; i++)
            lines += source.data[i] == '\n';
        assert_int_equal(search.cut.line, lines);
    }
    buffer_printf(&found, "%s", buffer_span(&source).data + copied);
    assert_string_equal(found.data, marked);
    buffer_free(&source);
    buffer_free(&found);
}

static void cuts_follow_directives_and_declarations(void **state)
{
    (void)state;
    assert_cuts("#include <a>\n$int a; // said\r\n$int b\n= 1; int c;\n$void f() {\n g();\n}\n$x");
    assert_cuts("#define A \\\n 1\n$#if A\nint a;\n#else\n#endif\n$");
    assert_cuts("namespace n {\n#include <a>\n}\n$F(a;\n)\nint b;");
}

static void none_is_in_a_comment_a_string_or_a_splice(void **state)
{
    (void)state;
    assert_cuts("int a; /* b;\nint c;\n*/\nint d;\n$");
    assert_cuts("int a; // b \\\nint c;\nint d; \\\n\nint e;\n$");
    assert_cuts("auto a = R\"(;\n#include <a>\n)\";\n$");
    assert_cuts("#include <a> /*\n*/\n$int a; /* never closed\n;\n");
}

static void the_search_ends_where_lines_are_in_doubt(void **state)
{
    (void)state;
    static const char *const doubtful[] = {
        "#line 7 \"a.cu\"", "#line N",        "#line 07",          "#line 0",
        "#line 7u",         "#line 7 /*\n*/", "#line 99999999999", "#if A\n#line 7\n#endif",
        "#line \\\n7",
    };
    for (size_t i = 0; i < COUNT_OF(doubtful); i++) {
        char marked[64];
        snprintf(marked, sizeof marked, "int a;\n$%s\nint b;\n", doubtful[i]);
        assert_cuts(marked);
    }
    assert_cuts("int a;\n$# 7 \"a.cu\"\nint b;\n");
    assert_cuts("int a;\n$int b;\rint c;\n");
    assert_cuts("int a;\n$%:if 0\nint b;\n");
    assert_cuts("int a;\n$}\n{\n");
    assert_cuts("#endif\n#if 1\nint a;\n");
}

static void a_plain_line_directive_renumbers_the_cuts_after_it(void **state)
{
    (void)state;
    struct cut_search search = cuts_begin(span_of("int a;\n\n#line 1\nint b;\n#line 40\n"));
    assert_true(cuts_next(&search) && !search.cut.after_line_directive && !search.cut.renumbering);
    for (const int *next = (const int[]){1, 2, 40, 0}; *next; next++) {
        assert_true(cuts_next(&search) && search.cut.after_line_directive);
        assert_int_equal(search.cut.line + 1 + search.cut.renumbering, *next);
    }
}

static void code_is_all_but_comments_includes_macros_and_conditionals(void **state)
{
    (void)state;
    static const char *const codes[] = {"int a;\n", "#pragma pack(1)\n", "#if 0\nx\n#endif\n"};
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        struct buffer source = {0};
        buffer_printf(&source, "// a\n#ifndef A\n#define A int a;\n#endif\n%s#include <a>\n",
                      codes[i]);
        struct cut_search search = cuts_begin(buffer_span(&source));
        assert_true(cuts_next(&search) && !search.cut.after_code);
        assert_true(cuts_next(&search) && search.cut.after_code);
        assert_true(cuts_next(&search) && search.cut.after_code);
        buffer_free(&source);
    }
}

/* Asserts how `options` are split. `expected` has "name=value " for each macro that can be defined
 * after a snapshot, then "|", and then the other options. */
static void assert_defines(const char *expected, const char *const *options)
{
    struct span items[8];
    struct request request = {.options.items = items};
    while (*options)
        items[request.options.count++] = span_of(*options++);
    struct defines defines;
    struct buffer found = {0};
    defines_find(&defines, &request);
    for (size_t i = 0; i < defines.count; i++)
        buffer_printf(&found, "%.*s=%.*s ", SPAN_ARG(defines.items[i].name),
                      SPAN_ARG(defines.items[i].value));
    struct spans rest = options_without(&request, &defines);
    buffer_printf(&found, "|");
    for (size_t i = 0; i < rest.count; i++)
        buffer_printf(&found, " %.*s", SPAN_ARG(rest.items[i]));
    assert_string_equal(found.data, expected);
    free(rest.items);
    buffer_free(&found);
}

static void plain_macros_can_come_late(void **state)
{
    (void)state;
    assert_defines("A=1 B= C=(2 + 3) | -w", STRINGS("-DA", "-w", "-DB=", "-D", "C=(2 + 3)"));
    assert_defines("N=4 N2=5 | -I/N/x", STRINGS("--define-macro=N=4", "-DN2=5", "-I/N/x"));
}

static void other_macros_cannot_come_late(void **state)
{
    (void)state;
    assert_defines("| -D_A -DF(x)=x -DS=\"s\" -DC=1//",
                   STRINGS("-D_A", "-DF(x)=x", "-DS=\"s\"", "-DC=1//"));
    assert_defines("| -DA=1 -DA=2 -DB -UB", STRINGS("-DA=1", "-DA=2", "-DB", "-UB"));
    assert_defines("| -DA -U A -Xclang -DB", STRINGS("-DA", "-U", "A", "-Xclang", "-DB"));
    assert_defines("| -arch -DA sm_80", STRINGS("-arch", "-DA", "sm_80"));
}

/* Asserts what is left of `source` without its leading #defines, under the option -DOPTION. */
static void assert_left(const char *source, const char *expected)
{
    struct request request = {.source = span_of(source),
                              .options = {(struct span[]){span_of("-DOPTION")}, 1}};
    struct defines defines;
    struct buffer storage = {0};
    defines_find(&defines, &request);
    defines_add_leading(&defines, &request);
    assert_string_equal(source_without(request.source, &defines, &storage).data, expected);
    buffer_free(&storage);
}

static void simple_leading_defines_can_come_late(void **state)
{
    (void)state;
    assert_left("#define A 1\n#define B\n#line 1\n#define C 3\n", "\n\n#line 1\n#define C 3\n");
    assert_left("// a\n#define F(x) x\n#define A  (2 + 3) \nx", "// a\n#define F(x) x\n\nx");
    assert_left("#define A 1\n#define A 2\n", "\n#define A 2\n");
}

static void other_defines_stay_in_the_source(void **state)
{
    (void)state;
    for (const char *const *source = STRINGS(
             "#define OPTION 2\n", "#define _A 1\n", "#define A \"s\"\n", "#define A 1 // b\n",
             "#define A 1\r\n", "#define A 1", " #define A 1\n", "#define A+1\n",
             "/*\n#define A 1\n*/\n", "// a \\ \n#define A 1\n", "// a ?\?/\n#define A 1\n",
             "#define B /*\n#define A 1\n*/\n", "#if B\n#define A 1\n#endif\n",
             "int a;\n#define A 1\n", "#include <a>\n#define A 1\n");
         *source; source++)
        assert_left(*source, *source);
}

static void only_a_plain_stem_can_come_late(void **state)
{
    (void)state;
    struct name_parts parts = name_split(span_of("src/a-1.cubin.cu"));
    assert_true(span_is(parts.directory, "src/") && span_is(parts.stem, "a-1.cubin") &&
                span_is(parts.extension, ".cu"));
    for (const char *const *name = STRINGS("a b.cu", "a\".cu", "-a.cu", ".cu", "dir/", ""); *name;
         name++)
        assert_int_equal(name_split(span_of(*name)).stem.size, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cuts_follow_directives_and_declarations),
        cmocka_unit_test(none_is_in_a_comment_a_string_or_a_splice),
        cmocka_unit_test(a_plain_line_directive_renumbers_the_cuts_after_it),
        cmocka_unit_test(code_is_all_but_comments_includes_macros_and_conditionals),
        cmocka_unit_test(the_search_ends_where_lines_are_in_doubt),
        cmocka_unit_test(plain_macros_can_come_late),
        cmocka_unit_test(other_macros_cannot_come_late),
        cmocka_unit_test(simple_leading_defines_can_come_late),
        cmocka_unit_test(other_defines_stay_in_the_source),
        cmocka_unit_test(only_a_plain_stem_can_come_late),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
