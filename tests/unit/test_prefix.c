#include "common/buffer.h"
#include "server/warm/prefix.h"
#include "tests/testing.h"

static struct prefix longest(const char *source, size_t *count)
{
    struct prefix prefixes[PREFIX_LIMIT];
    struct hasher base;
    hasher_begin(&base);
    *count = prefixes_find(span_of(source), &base, prefixes);
    assert_int_equal(prefixes[0].size, 0);
    return prefixes[*count - 1];
}

/* The longest prefix of `head` followed by `tail` must be `head`. */
static void assert_cut(const char *head, const char *tail)
{
    struct buffer source = {0};
    buffer_printf(&source, "%s%s", head, tail);
    assert_int_equal(longest(source.data, &(size_t){0}).size, strlen(head));
    buffer_free(&source);
}

static void the_cut_follows_the_last_leading_include(void **state)
{
    (void)state;
    assert_cut("#include <a>\n", "#define N 4\nint x;\n#include <b>\n");
    assert_cut("// c\n/* d\n*/ #define A 1\r\n  #  include \"a\" // e\r\n", "int x;");
    assert_cut("#define A \\\n  1\n#include <a//b>\n", "int x;");
    assert_cut("#ifdef A\n#include <a>\n#else\n#include <b>\n#endif\n", "int x;");
    assert_cut("#define S \"/*\"\n#include <a>\n", "/* */ int x;");
}

static void nothing_is_cut_where_the_reading_is_in_doubt(void **state)
{
    (void)state;
    assert_cut("", "#if A\n#include <a>\nint x;\n#endif\n");
    assert_cut("", "// hidden \\\n#include <a>\nint x;\n");
    assert_cut("", "/*\n#include <a>\n");
    assert_cut("", "/* *\\\n/ int x; /* */\n#include <a>\n");
    assert_cut("", "#define R R\"(\n#include <a>\n)\"\n");
    assert_cut("", "#pragma pack(1)\n#include <a>\n");
    assert_cut("", "#line 7\n#include <a>\n");
    assert_cut("", "#endif\n#include <a>\n");
    assert_cut("", "#include <a>");
}

static void keys_follow_directives_and_their_lines(void **state)
{
    (void)state;
    size_t count;
    struct prefix plain = longest("// k1\n#define A 1\n#include <a>\nint x;", &count);
    struct prefix reworded = longest("\n#define A 1\n/**/ #include <a>\nint y;", &count);
    struct prefix moved = longest("#define A 1\n#include <a>\nint x;", &count);
    struct prefix other = longest("\n#define A 2\n#include <a>\nint x;", &count);
    assert_true(digest_equal(&plain.key, &reworded.key));
    assert_false(digest_equal(&plain.key, &moved.key));
    assert_false(digest_equal(&plain.key, &other.key));
}

static void the_longest_prefix_survives_the_limit(void **state)
{
    (void)state;
    struct buffer source = {0};
    size_t count;
    for (int i = 0; i < 3 * PREFIX_LIMIT; i++)
        buffer_printf(&source, "#include <h%d>\n", i);
    assert_int_equal(longest(source.data, &count).size, source.size);
    assert_int_equal(count, PREFIX_LIMIT);
    buffer_free(&source);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cut_follows_the_last_leading_include),
        cmocka_unit_test(nothing_is_cut_where_the_reading_is_in_doubt),
        cmocka_unit_test(keys_follow_directives_and_their_lines),
        cmocka_unit_test(the_longest_prefix_survives_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
