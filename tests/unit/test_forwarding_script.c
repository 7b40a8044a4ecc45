/* Which scripts show in their text all that they depend on. */
#include "server/worker/trace/program/forwarding_script.h"
#include "tests/testing.h"

#define SH "#!/bin/sh\n"

/* The module frees nothing, as in a job. */
const char *__asan_default_options(void); // NOLINT(bugprone-reserved-identifier)
__attribute__((visibility("default"))) const char *__asan_default_options(void)
{
    return "detect_leaks=0";
}

static void each_variable_that_a_script_names_is_found(void **state)
{
    (void)state;
    static const char *const names[] = {"SITE", "MODE", "OTHER", "LONG_NAME"};
    const char *text = "#!/usr/bin/env bash\n# `any` comment \\\nset -e\n\n"
                       "export CPATH=\"$SITE/my include\"\n"
                       "  exec \"/opt/bin/g++-12\" -DM=${MODE:-$OTHER} $LONG_\\\nNAME \"$@\"\n";
    struct forwarding_script script;
    assert_true(forwarding_script_read(span_of(text), &script));
    assert_true(script.is_for_bash && span_is(script.interpreter, "/usr/bin/env"));
    assert_int_equal(script.variables.count, COUNT_OF(names));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_true(span_is(script.variables.items[i], names[i]));
}

static void a_script_that_could_depend_on_anything_else_is_refused(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "#!/usr/bin/perl\ng++\n",
        "#!/bin/sh -l\ng++\n",
        SH "g++ -DD=$(date)",
        SH "g++ -DD=`date`",
        SH "g++ -DP=$$",
        SH "g++ -DR=$RANDOM",
        SH "g++ -I$PWD",
        SH "g++ -DP=${PATH}",
        SH "g++ ${!NAME}",
        SH "g++ ${NAME=x}",
        SH "g++ -I~/include",
        SH "g++ -I/opt/*",
        SH "g++; date",
        SH "g++ >log",
        SH ". /etc/site",
        SH "eval $CXX",
        SH "exec $CXX",
        SH "exec python3 g++",
        SH "A=/g++ date",
        SH "exec afl-gcc",
        SH "A=\"\ng++ \"",
        SH "# \\\ndate",
        SH "g++ \\\\\n\ndate",
        SH "g++ -I$ROOT{A,B}",
        SH "g++ -I{$ROOT,x}A",
        SH "export",
        SH "set -x",
        SH "if test a\nthen g++\nfi",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (forwarding_script_read(span_of(texts[i]), &(struct forwarding_script){0}))
            fail_msg("accepted: %s", texts[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_variable_that_a_script_names_is_found),
        cmocka_unit_test(a_script_that_could_depend_on_anything_else_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
