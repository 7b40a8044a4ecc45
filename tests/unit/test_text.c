/* Tests the UTF-8 validator and the byte-order marks of common/text.h. */
#include "common/text.h"
#include "tests/testing.h"

static void each_length_of_character_is_accepted_at_both_ends_of_its_range(void **state)
{
    (void)state;
    static const char *const valid[] = {"\x7f",         "\xc2\x80",         "\xdf\xbf",
                                        "\xe0\xa0\x80", "\xed\x9f\xbf",     "\xee\x80\x80",
                                        "\xef\xbf\xbf", "\xf0\x90\x80\x80", "\xf4\x8f\xbf\xbf"};
    for (size_t i = 0; i < COUNT_OF(valid); i++) {
        struct span character = span_of(valid[i]);
        assert_int_equal(text_character_size(character), character.size);
        character.size--;
        assert_int_equal(text_character_size(character), 0);
    }
    assert_true(text_is_utf8(span_of("a ядро 核 🙂")));
    assert_true(text_is_utf8(span_of(NULL)));
}

static void overlong_forms_surrogates_and_stray_bytes_are_refused(void **state)
{
    (void)state;
    static const char *const invalid[] = {
        "\x80",         "\xc1\xbf",         "\xe0\x9f\xbf",     "\xed\xa0\x80",
        "\xe1\x80\x7f", "\xf0\x8f\xbf\xbf", "\xf4\x90\x80\x80", "\xf5\x80\x80\x80"};
    for (size_t i = 0; i < COUNT_OF(invalid); i++)
        assert_int_equal(text_character_size(span_of(invalid[i])), 0);
    assert_false(text_is_utf8(span_of("caf\xe9 noir")));
}

static void marks_are_told_apart_and_only_that_of_utf8_is_skipped(void **state)
{
    (void)state;
    assert_int_equal(text_find_mark(span_of("\xef\xbb\xbfx")), MARK_UTF8);
    assert_int_equal(text_find_mark(span_of("\xff\xfex")), MARK_UTF16);
    assert_int_equal(text_find_mark(span_of("\xfe\xff")), MARK_UTF16);
    assert_int_equal(text_find_mark(span_of("\xef\xbb")), MARK_NONE);
    assert_true(span_is(text_skip_utf8_mark(span_of("\xef\xbb\xbfx")), "x"));
    assert_int_equal(text_skip_utf8_mark(span_of("\xff\xfex")).size, 3);
    assert_true(text_may_have_mark(span_of("\x84\x31\x95\x33")));
    assert_false(text_may_have_mark(span_of("x\xef\xbb\xbf")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_length_of_character_is_accepted_at_both_ends_of_its_range),
        cmocka_unit_test(overlong_forms_surrogates_and_stray_bytes_are_refused),
        cmocka_unit_test(marks_are_told_apart_and_only_that_of_utf8_is_skipped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
