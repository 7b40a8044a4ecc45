/* Tests the detection of __DATE__, __TIME__ and __TIMESTAMP__ when token pasting builds the
 * name. */
#include "server/cache/old_releases/second_release.h"
#include "server/manifest/pasted_names.h"
#include "tests/testing.h"

#define CAT "#define CAT(a, b) a##b\n"
#define SPELL "#define spell(a, b, c, d, e, f, g, h) a##b##c##d##e##f##g##h\n"

static bool make_date_with(const char *option, const char *header, const char *source)
{
    struct pasting pasting = {0};
    struct span options[] = {span_of(option)};
    pasting_add(&pasting, span_of(header));
    pasting_add_request(&pasting,
                        &(struct request){.source = span_of(source), .options = {options, 1}});
    bool makes = pasting_makes_date(&pasting);
    pasting_free(&pasting);
    return makes;
}

static bool make_date(const char *header, const char *source)
{
    return make_date_with("-w", header, source);
}

static void pieces_in_any_texts_make_a_name(void **state)
{
    (void)state;
    assert_true(make_date(CAT, "CAT(__DA, TE__)"));
    assert_true(make_date(CAT, "CAT(x = __DA, TE__[0])"));
    assert_true(make_date("CAT(__DA, TE__)", CAT));
    assert_true(make_date(SPELL, "spell(__, TIMESTAMP, __,,,,,)"));
    assert_true(make_date(SPELL, "spell(_, _, D, A, T, E, _, _)"));
    assert_true(make_date("#define _WRAP(x) __##x##__\n", "_WRAP(TIME)"));
    assert_true(make_date(CAT "#define A __TI // the start\n", "CAT(A, ME__)"));
    assert_true(make_date_with("-DA=__TI", CAT, "CAT(A, ME__)"));
    assert_true(make_date_with("-w -D J(a,b)=a##b", "", "J(__TI, ME__)"));
    assert_true(make_date("", "_CCCL_PP_CAT(__TI, ME__)"));
    assert_true(make_date(CAT, "#if CAT(__TI, ME__)\n#endif"));
    assert_true(make_date("", "auto *when = __DA\\\nTE__;"));
}

static void pieces_reach_a_paste_through_other_macros(void **state)
{
    (void)state;
    assert_true(make_date(CAT "#define JOIN(a, b) CAT(a, b)\n", "JOIN(__DA, TE__)"));
    assert_true(make_date(CAT "#define APPLY(f, a, b) f(a, b)\n", "APPLY(CAT, __DA, TE__)"));
    assert_true(make_date(CAT "#define GET() CAT\n", "GET()(__DA, TE__)"));
    assert_true(make_date(CAT "#define X(a) a\n#define PAIR (__DA, TE__)\n", "X(CAT PAIR)"));
    assert_true(make_date(CAT "#define PART_1 __DA\n", "CAT(CAT(PART_, __LINE__), TE__)"));
    assert_true(make_date(CAT "#define DO_it(a, b) CAT(a, b)\n", "CAT(DO_, it(__DA, TE__))"));
    assert_true(make_date(CAT "#define OPEN CAT(\n", "OPEN __DA, TE__)"));
    assert_true(make_date("#define J(a, b) a %:%: b\n", "J(__DA, TE__)"));
    assert_true(make_date("#define J(a, b) a ?\?=?\?= b\n", "J(__DA, TE__)"));
}

static void words_that_nothing_pastes_make_no_name(void **state)
{
    (void)state;
    assert_false(make_date("#define WRAP(x) __##x##__\n", "enum { TIME, DATE };"));
    assert_false(make_date("#define WRAP(x) __##x##__\n", "/* WRAP(TIME) */ WRAP(\"DATE\");"));
    assert_false(make_date("#define WRAP(x) __##x##__\n", "f(TIME); WRAP(f(DATE));"));
    assert_false(make_date("#define WRAP(DATE) __##DATE##__\n", "WRAP(x)"));
    assert_false(make_date(SPELL "#define SUM(...) f(__VA_ARGS__)\n", "SUM(_, D, A, T, E);"));
    assert_false(make_date(CAT "#define LEFT() (\n", "CAT(a, LEFT)"));
    assert_false(make_date(CAT, "CAT(__FI, LE__)"));
}

static void an_earlier_releases_entry_with_such_pieces_is_suspect(void **state)
{
    (void)state;
    struct request request = {.toolchain.compiler = &nvrtc_compiler, .source = span_of("f(TIME)")};
    assert_null(second_release_fault(&request, true));
    request.source = span_of(CAT "CAT(__TI, ME__)");
    assert_non_null(second_release_fault(&request, true));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_in_any_texts_make_a_name),
        cmocka_unit_test(pieces_reach_a_paste_through_other_macros),
        cmocka_unit_test(words_that_nothing_pastes_make_no_name),
        cmocka_unit_test(an_earlier_releases_entry_with_such_pieces_is_suspect),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
