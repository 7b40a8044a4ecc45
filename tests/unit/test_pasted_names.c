/* Tests the detection of __DATE__, __TIME__ and __TIMESTAMP__ when token pasting builds the
 * name. */
#include "server/cache/old_releases/second_release.h"
#include "server/manifest/pasted_names.h"
#include "tests/testing.h"

static bool make_date(const char *header, const char *source)
{
    struct name_pieces pieces = {0};
    name_pieces_add(&pieces, span_of(header));
    name_pieces_add(&pieces, span_of(source));
    return name_pieces_make_date(&pieces);
}

static void pieces_in_any_texts_make_a_name(void **state)
{
    (void)state;
    assert_true(make_date("", "CAT(__DA, TE__)"));
    assert_true(make_date("", "CAT3(__, TIMESTAMP, __)"));
    assert_true(make_date("", "CAT3(__D, A, TE__)"));
    assert_true(make_date("#define WRAP(x) __##x##__\n", "WRAP(TIME)"));
    assert_true(make_date("#define A __TI // the start\n", "CAT(A, ME__)"));
    assert_true(make_date("-DA=__TI", "CAT(A, ME__)"));
    assert_true(make_date("", "auto *when = __DA\\\nTE__;"));
}

static void words_that_nothing_pastes_make_no_name(void **state)
{
    (void)state;
    assert_false(make_date("#define WRAP(x) __##x##__\n", "enum { TIME, DATE };"));
    assert_false(make_date("#define WRAP(x) __##x##__\n", "/* f(TIME) */ g(\"(DATE)\");"));
    assert_false(make_date("#define _LIBRARY_WRAP(x) __##x##__\n", "f(TIME);"));
    assert_false(make_date("#define WRAP(x) __##x##__\n", "f(D, A, T, E, TI, M);"));
    assert_false(make_date("", "CAT(__FI, LE__)"));
}

static void an_earlier_releases_entry_with_such_pieces_is_suspect(void **state)
{
    (void)state;
    struct request request = {.toolchain.compiler = &nvrtc_compiler, .source = span_of("f(TIME)")};
    assert_null(second_release_fault(&request, true));
    request.source = span_of("CAT(__TI, ME__)");
    assert_non_null(second_release_fault(&request, true));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_in_any_texts_make_a_name),
        cmocka_unit_test(words_that_nothing_pastes_make_no_name),
        cmocka_unit_test(an_earlier_releases_entry_with_such_pieces_is_suspect),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
