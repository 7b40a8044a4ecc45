/* Tests the listing of regions that the preprocessor skipped: printing the preprocessor's output (a
 * transcript), replaying conditionals, and suggesting the options that would satisfy a
 * conditional. */
#include "rewrite/regions.h"
#include "tests/testing.h"

static bool is_own(const void *context, struct span path, bool system)
{
    (void)context;
    return !system && !span_starts(path, span_of("kit/"));
}

static const char marked[] = "# 0 \"<command-line>\"\n"
                             "#define GIVEN 1\n"
                             "# 1 \"k.cu\"\n"
                             "#include <kit.h>\n"
                             "# 1 \"kit/kit.h\" 1\n"
                             "int kit;\n"
                             "# 2 \"k.cu\" 2\n"
                             "#pragma unroll\n"
                             "  f(R\"(\n"
                             "# 9 \"string\"\n"
                             ")\");\n"
                             "#define A 1\n"
                             "int a;\n"
                             "# 70 \"k.cu\"\n"
                             "int b;\n";

static void printing_keeps_each_line_number(void **state)
{
    (void)state;
    struct transcript transcript = {span_of(marked), is_own, NULL};
    struct buffer own = {0};
    struct buffer all = {0};
    linemarks_print(&own, &transcript, false);
    assert_string_equal(own.data, "#line 1 \"k.cu\"\n#include <kit.h>\n#pragma unroll\n"
                                  "  f(R\"(\n# 9 \"string\"\n)\");\n\nint a;\n"
                                  "#line 70 \"k.cu\"\nint b;\n");
    linemarks_print(&all, &transcript, true);
    assert_contains(all.data, "#line 1 \"kit/kit.h\"\nint kit;\n#line 2 \"k.cu\"\n#pragma");
    buffer_free(&own);
    buffer_free(&all);
}

static void names_lose_their_escapes(void **state)
{
    (void)state;
    struct buffer quoted = {0};
    struct buffer scratch = {0};
    place_quote(&quoted, span_of("a\"b\\c\n"));
    assert_string_equal(quoted.data, "a\\\"b\\\\c\\n");
    buffer_printf(&quoted, "\\303\\251");
    assert_string_equal(place_path((struct place){buffer_span(&quoted), 1}, &scratch).data,
                        "a\"b\\c\n\303\251");
    buffer_free(&quoted);
    buffer_free(&scratch);
}

static struct span read_header(const void *context, struct span path)
{
    (void)context;
    assert_true(span_is(path, "h.h"));
    return span_of("#ifdef A\n#endif\n#define B\n");
}

static void the_replay_puts_each_conditional_among_the_macros_of_its_time(void **state)
{
    (void)state;
    static const char source[] = "#if B\n#if C\n#endif\n#else\n#define A\n#endif\n"
                                 "#include \"h.h\"\n#ifndef B\n#endif\n";
    struct transcript transcript = {span_of("# 5 \"k.cu\"\n#define A\n\n#include \"h.h\"\n"
                                            "# 1 \"h.h\" 1\n\n\n#define B\n# 8 \"k.cu\" 2\n"),
                                    NULL, NULL};
    struct regions regions = {0};
    struct buffer replay = {0};
    struct buffer list = {0};
    regions_replay(&regions, &replay, span_of(source), &transcript, read_header);
    assert_string_equal(replay.data, "#undef A\n#undef B\n"
                                     "#if B\n0\n#if C\n1\n#endif\n#else\n3\n#define A\n#endif\n"
                                     "#ifdef A\n7\n#endif\n#define B\n"
                                     "#ifndef B\n5\n#endif\n");
    regions_list(&regions, &list, span_of("# 1 \"k.cu\"\n3\n7\n"));
    assert_string_equal(list.data, "k.cu:1-4: #if B\nk.cu:8-9: #ifndef B\n");
    regions_free(&regions);
    buffer_free(&replay);
    buffer_free(&list);
}

/* An algorithm that is quadratic in the number of regions would take hours here. */
static void ten_megabytes_of_regions_are_listed(void **state)
{
    (void)state;
    enum { REGIONS = 300000 };
    struct buffer source = {0};
    struct buffer text = {0};
    for (int i = 0; i < REGIONS; i++) {
        buffer_printf(&source, "#ifdef FEATURE_%06d\n#endif\nint i;\n", i);
        buffer_printf(&text, "# %d \"k.cu\"\nint i;\n", 3 * i + 3);
    }
    assert_true(source.size > 10000000);
    struct regions regions = {0};
    struct buffer replay = {0};
    struct buffer list = {0};
    regions_replay(&regions, &replay, buffer_span(&source),
                   &(struct transcript){.text = buffer_span(&text)}, read_header);
    regions_list(&regions, &list, span_of(""));
    assert_contains(list.data + list.size - 50, "k.cu:899998-899999: #ifdef FEATURE_299999\n");
    regions_free(&regions);
    buffer_free(&source);
    buffer_free(&text);
    buffer_free(&replay);
    buffer_free(&list);
}

static void remedies_satisfy_the_common_conditions(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"#ifdef A", "-DA"},
        {"#ifndef A", ""},
        {"#else of #ifndef A", "-DA"},
        {"#else of #ifdef A", ""},
        {"#else of #if !defined(A) || !defined B", "-DA -DB"},
        {"#if defined(A) && !defined(B) && C", "-DA -DC"},
        {"#elif A || B", "-DA"},
        {"#if defined(__NVCC__) || defined(B)", "-DB"},
        {"#if __CUDA_ARCH__ >= 900 && A", ""},
        {"#if A == 3 && B > 0x10 && C >= D", "-DA=3 -DB=17 -DC=D"},
        {"#if A > 1'000 && B > 1\\\n0", "-DA=1001 -DB=11"},
        {"#if 0", ""},
        {"", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buffer options = {0};
        regions_remedy(&options, span_of(cases[i][0]));
        assert_string_equal(options.size ? options.data : "", cases[i][1]);
        buffer_free(&options);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(printing_keeps_each_line_number),
        cmocka_unit_test(names_lose_their_escapes),
        cmocka_unit_test(the_replay_puts_each_conditional_among_the_macros_of_its_time),
        cmocka_unit_test(ten_megabytes_of_regions_are_listed),
        cmocka_unit_test(remedies_satisfy_the_common_conditions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
