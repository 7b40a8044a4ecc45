/* The parser of plans. Each case gives a plan, and the argument lists or errors that result. */
#include <stdlib.h>

#include "client/cli/warm/plan.h"
#include "tests/testing.h"

static void describe(unsigned line, struct span words, const char *fault, void *context)
{
    buffer_printf(context, "%u:", line);
    if (fault)
        buffer_printf(context, "%s", fault);
    while (words.size)
        buffer_printf(context, "[%s]", span_cut(&words, '\0').data);
    buffer_printf(context, "\n");
}

static void expect(const char *plan, const char *lists)
{
    struct buffer read = {0};
    plan_read(span_of(plan), describe, &read);
    assert_string_equal(buffer_span(&read).data, lists);
    buffer_free(&read);
}

static void words_are_split_as_a_shell_would(void **state)
{
    (void)state;
    expect("  a\tb  # c\n\n#\nd#e", "1:[a][b]\n4:[d#e]\n");
    expect("'a b'\"c d\" e\\ f '' \"\\\"\\n\" '\\'", "1:[a bc d][e f][][\"\\n][\\]\n");
    expect("a \\\r\n b\\\nc\r\nd\re", "1:[a][bc]\n4:[d]\n5:[e]\n");
    expect("a \xe9", "1:[a][\xe9]\n");
}

static void variables_are_expanded_and_stay_text(void **state)
{
    (void)state;
    setenv("V", "x {1,2}", 1);
    setenv("HOME", "/h", 1);
    expect("$V/a \"${V}b\" '$V' $ ~/c d~/", "1:[x {1,2}/a][x {1,2}b][$V][$][/h/c][d~/]\n");
}

static void braces_multiply_the_line(void **state)
{
    (void)state;
    expect("k s_{8,9} -D{1,2}",
           "1:[k][s_8][-D1]\n1:[k][s_8][-D2]\n1:[k][s_9][-D1]\n1:[k][s_9][-D2]\n");
    expect("{a,b{1,2}}", "1:[a]\n1:[b1]\n1:[b2]\n");
    expect("k {,-G,'x y'}", "1:[k]\n1:[k][-G]\n1:[k][x y]\n");
    expect("{1..-1}", "1:[1]\n1:[0]\n1:[-1]\n");
    expect("{f<a\\,b>,'g<c,d>'}", "1:[f<a,b>]\n1:[g<c,d>]\n");
}

static void other_braces_are_text(void **state)
{
    (void)state;
    expect("'{a,b}' \\{a,b} {a} {} {a,b c} a,b {1..x}",
           "1:[{a,b}][{a,b}][{a}][{}][{a,b][c}][a,b][{1..x}]\n");
    expect("{{a,b}}", "1:[{a}]\n1:[{b}]\n");
}

static void a_bad_line_spoils_no_other(void **state)
{
    (void)state;
    expect("'a\nb", "1:a ' is not closed\n2:[b]\n");
    expect("$(ls)\nb",
           "1:only $NAME and ${NAME} are expanded; put any other $ in single quotes\n2:[b]\n");
    expect("{0..99999999999999}\nb",
           "1:the line multiplies out past the limit of 100000 kernels or 256 MiB\n2:[b]\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_are_split_as_a_shell_would),
        cmocka_unit_test(variables_are_expanded_and_stay_text),
        cmocka_unit_test(braces_multiply_the_line),
        cmocka_unit_test(other_braces_are_text),
        cmocka_unit_test(a_bad_line_spoils_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
