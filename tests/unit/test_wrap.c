/* Tests the rewriter of `warmjit wrap`: marked functions, their kernels, and launches. The sources
 * here need no preprocessing, so each source also serves as the preprocessor's output. */
#include "rewrite/wrap/launch.h"
#include "rewrite/wrap/wrap.h"
#include "tests/testing.h"

#define BOUNDS "const int *lo, const int *hi"
#define MARK "#pragma gpu_target\n"

static struct buffer out, messages;

static int clear(void **state)
{
    (void)state;
    buffer_free(&out);
    buffer_free(&messages);
    return 0;
}

static bool wrap(enum wrap_form form, const char *text)
{
    struct buffer source = {0};
    struct buffer marked = {0};
    clear(NULL);
    bool sound = launches_rewrite(&source, span_of(text),
                                  &(struct diagnostics){&messages, span_of("k.cu"), 0});
    buffer_printf(&marked, "# 1 \"k.cu\"\n%s", buffer_span(&source).data);
    struct transcript transcript = {.text = buffer_span(&marked)};
    struct wrap_input input = {form, span_of("k.cu"), buffer_span(&source), span_of("SUPPORT\n"),
                               &transcript};
    sound = sound && wrap_write(&out, &input, &messages);
    buffer_free(&source);
    buffer_free(&marked);
    return sound;
}

static size_t count_of(const char *part)
{
    size_t count = 0;
    for (size_t i = 0, size = strlen(part); i + size <= out.size; i++)
        count += out.data[i] == part[0] && memcmp(out.data + i, part, size) == 0;
    return count;
}

static void a_kernel_follows_the_untouched_source(void **state)
{
    (void)state;
    assert_true(wrap(WRAP_FOR_JIT, "\nvoid DEVICE_LAUNCHABLE(f(" BOUNDS ")) {}"));
    assert_string_equal(
        out.data,
        "\nvoid DEVICE_LAUNCHABLE(f(" BOUNDS ")) {}\n\n"
        "#line 1 \"warmjit/device/launch.h\"\nSUPPORT\n#line 2 \"k.cu\"\n"
        "extern \"C\" __global__ void cuda_f(wj_corner lo, wj_corner hi) { "
        "for (wj_cells wj_cell(lo, hi); wj_cell.wj_next();) ::f(wj_cell.lo, wj_cell.hi); }\n");
    assert_true(wrap(WRAP_FOR_JIT, "// " MARK "auto s = R\"(\n" MARK "DEVICE_LAUNCH(f)(\n)\";"));
    assert_int_equal(count_of("cuda_") + count_of("SUPPORT"), 0);
    assert_int_equal(count_of(MARK), 2);
}

static void each_kind_of_parameter_is_passed_on(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"const int *u_lo, int const *const __restrict__ u_hi", "wj_corner u_lo, wj_corner u_hi",
         "u_lo.wj_at, u_hi.wj_at"},
        {"const int u_hi[3], const int u_lo[]", "wj_corner u_hi, wj_corner u_lo",
         "u_hi.wj_at, u_lo.wj_at"},
        {"const int *u_lo, const int *v_hi", "const int *u_lo, const int *v_hi", "u_lo, v_hi"},
        {"const real *p_lo, const real *p_hi", "const real *p_lo, const real *p_hi", "p_lo, p_hi"},
        {"int *n_lo, int *n_hi", "int *n_lo, int *n_hi", "n_lo, n_hi"},
        {"const real&dt, int n = max(1, 2)", "const real dt, int n", "dt, n"},
        {"pair<int, array<a, 2>> p, float m[][4]", "pair<int, array<a, 2>> p, float m[][4]",
         "p, m"},
        {"real (*g)(real, int), real (*rows)[3]", "real (*g)(real, int), real (*rows)[3]",
         "g, rows"},
        {"unsigned long, const a::b, real *",
         "unsigned long wj_unnamed_2, const a::b wj_unnamed_3, real * wj_unnamed_4",
         "wj_unnamed_2, wj_unnamed_3, wj_unnamed_4"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buffer source = {0};
        struct buffer expected = {0};
        buffer_printf(&source, MARK "__attribute__((device)) void f(" BOUNDS ", %s);", cases[i][0]);
        buffer_printf(&expected,
                      "wj_corner hi, %s) { for (wj_cells wj_cell(lo, hi); wj_cell.wj_next();) "
                      "::f(wj_cell.lo, wj_cell.hi, %s); }",
                      cases[i][1], cases[i][2]);
        assert_true(wrap(WRAP_FOR_JIT, source.data));
        assert_contains(out.data, expected.data);
        buffer_free(&source);
        buffer_free(&expected);
    }
}

static void a_pair_that_is_passed_as_pointers_draws_a_warning(void **state)
{
    (void)state;
    static const char *const doubtful[] = {
        "int *u_lo, int *u_hi", "const Int *u_lo, const Int *u_hi",
        "const int u_lo[DIM], const int u_hi[DIM]", "int *u_lo, const int *u_hi"};
    for (size_t i = 0; i < COUNT_OF(doubtful); i++) {
        struct buffer source = {0};
        buffer_printf(&source, MARK "void f(" BOUNDS ", %s);", doubtful[i]);
        assert_true(wrap(WRAP_FOR_JIT, source.data));
        assert_string_equal(
            buffer_span(&messages).data,
            "k.cu:2: warning: u_lo and u_hi reach the kernel as pointers, which the "
            "GPU must be able to use; to pass them by value, make both `const int *`\n");
        buffer_free(&source);
    }
    assert_true(wrap(WRAP_FOR_JIT,
                     MARK "void f(" BOUNDS ", int n_lo, int n_hi, double *x_lo, "
                          "double *x_hi, const int *u_lo, const int *u_hi, int *v_lo);"));
    assert_int_equal(messages.size, 0);
}

static void a_default_argument_cannot_swallow_the_parameters_after_it(void **state)
{
    (void)state;
    assert_true(wrap(WRAP_FOR_JIT,
                     MARK "void f(" BOUNDS ", bool a = N < 2, v<int, 2> b = v<int, 2>(), "
                          "bool c = N < 3, int d = 0, bool e = N > 4);"));
    assert_contains(out.data, "wj_corner hi, bool a, v<int, 2> b, bool c, int d, bool e)");
}

static void functions_are_found_in_any_namespace_and_wrapped_once(void **state)
{
    (void)state;
    assert_true(wrap(WRAP_FOR_HOST,
                     "template <class T = int> auto before(T t) -> T { return t; }\n"
                     "namespace a::b { inline namespace c { extern \"C\" { namespace {\n" MARK
                     "void DEVICE_LAUNCHABLE(f(int n, const int hi[3], const int *lo));\n" MARK
                     "void f(const int count, const int *hi, const int *lo) {}\n"
                     "} } } }\nstruct s { int i; } *DEVICE_LAUNCHABLE(g(" BOUNDS "));"));
    assert_contains(out.data,
                    "namespace a::b { inline namespace c { extern \"C\" __global__ void cuda_f(");
    assert_contains(out.data, "::a::b::c::f(n, wj_cell.hi, wj_cell.lo); } } }\n");
    assert_contains(out.data, "WJ_DEFINE_LAUNCH(f, a::b::c::cuda_f, 2, 1)\n");
    assert_contains(out.data, "WJ_DEFINE_LAUNCH(g, cuda_g, 0, 1)\n");
    assert_int_equal(count_of("wj_cells"), 2);
    assert_int_equal(count_of("#pragma"), 0);
}

static void a_pragma_becomes_a_launch_on_the_same_lines(void **state)
{
    (void)state;
    static const char source[] =
        "#pragma gpu\nf(a);\n#if 0\n  #  pragma gpu stream(pick(1, \\\n 2)) // why\n"
        "  ::n::g(a,\n b);\n#endif\n/*\n#pragma gpu\n*/\n#pragma gpu_other\n";
    assert_true(launches_rewrite(&out, span_of(source), &(struct diagnostics){.log = &messages}));
    assert_string_equal(out.data, "\nDEVICE_LAUNCH(f)(a);\n#if 0\n  \\\n // why\n"
                                  "  DEVICE_LAUNCH(g, (pick(1, 2)))(a,\n b);\n#endif\n/*\n#pragma "
                                  "gpu\n*/\n#pragma gpu_other\n");
}

static void a_unit_has_the_types_and_none_of_the_code(void **state)
{
    (void)state;
    assert_true(wrap(WRAP_AS_UNIT,
                     "#define N 3\n#include \"a.h\"\nnamespace n {\ntypedef float real;\n"
                     "constexpr int sizes[] = {1, 2};\nstruct s { int i; };\nint global;\n"
                     "const char *name = \"\";\n" MARK "void f(" BOUNDS
                     ") { body(); }\n}\nint main() {}"));
    static const char *const kept[] = {"#define N 3\n",
                                       "#include \"a.h\"\n",
                                       "#line 4 \"k.cu\"\ntypedef float real;",
                                       "sizes[] = {1, 2};",
                                       "struct s { int i; };",
                                       ("#line 10 \"k.cu\"\nvoid f(" BOUNDS ");"),
                                       "cuda_f("};
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        assert_contains(out.data, kept[i]);
    assert_int_equal(
        count_of("int global") + count_of("*name") + count_of("body") + count_of("main"), 0);
}

static void each_fault_has_its_file_and_line(void **state)
{
    (void)state;
    static const struct {
        enum wrap_form form;
        const char *source, *message;
    } cases[] = {
        {WRAP_FOR_JIT, "\n" MARK "void f(int *p);",
         "k.cu:3: error: the marked function f has no bounds"},
        {WRAP_FOR_JIT, MARK "void f();", "k.cu:2: error: the marked function f has no bounds"},
        {WRAP_FOR_JIT, MARK "void f(int *lo, int *const hi);", "has no bounds"},
        {WRAP_FOR_JIT, MARK "void f(const int lo[2], const int hi[2]);", "has no bounds"},
        {WRAP_FOR_JIT, MARK "void f(const long *lo, const long *hi);", "has no bounds"},
        {WRAP_FOR_JIT, MARK "void f(" BOUNDS ", ...);", "is variadic"},
        {WRAP_FOR_JIT, MARK "void f(" BOUNDS ", int &n);", "takes a reference"},
        {WRAP_FOR_JIT, MARK "void f(" BOUNDS ", const int (&n)[3]);", "takes a reference"},
        {WRAP_FOR_JIT, MARK "template <class T> void f(" BOUNDS ");",
         "k.cu:1: error: a marked function cannot be a template"},
        {WRAP_FOR_JIT, MARK "void s::f(" BOUNDS ") {}", "qualified name"},
        {WRAP_FOR_JIT, "struct s {\n" MARK "void f(" BOUNDS ");};",
         "k.cu:2: error: only a function at namespace scope"},
        {WRAP_FOR_JIT, MARK "int i = f(1);", "k.cu:1: error: #pragma gpu_target must stand above"},
        {WRAP_FOR_JIT, "int i;\n" MARK, "k.cu:2: error: #pragma gpu_target must stand above"},
        {WRAP_FOR_JIT, "void DEVICE_LAUNCHABLE(f)(" BOUNDS ");",
         "DEVICE_LAUNCHABLE takes a function"},
        {WRAP_FOR_JIT, "DEVICE_LAUNCHABLE", "DEVICE_LAUNCHABLE takes a function"},
        {WRAP_FOR_JIT, "\n#define DEVICE_LAUNCHABLE(f) f\n",
         "k.cu:2: error: this would hide the marks"},
        {WRAP_FOR_JIT, MARK "void f(" BOUNDS ", int);\n" MARK "void f(" BOUNDS ", float);",
         "k.cu:4: error: another f is marked at k.cu:2"},
        {WRAP_FOR_JIT, "void g() {\n#pragma gpu\nf();}", "k.cu:3: error: a launch is host code"},
        {WRAP_FOR_JIT, "\nvoid DEVICE_LAUNCHABLE(f(" BOUNDS ");\n",
         "k.cu:2: error: unbalanced brackets: this '('"},
        {WRAP_FOR_JIT, "#define OPEN {\n# 7 \"h.h\" 1\n\n}",
         "h.h:8: error: unbalanced brackets: this '}'"},
        {WRAP_FOR_JIT, "#define SHUT }\n# 7 \"h.h\" 1\nnamespace {",
         "h.h:7: error: unbalanced brackets: this '{'"},
        {WRAP_FOR_HOST, "void g() {\nDEVICE_LAUNCH(f)();}",
         "k.cu:2: error: f is launched, but not marked"},
        {WRAP_FOR_HOST, "void g() { DEVICE_LAUNCH(n::f)(); }", "bare name"},
        {WRAP_FOR_HOST, "\n#pragma gpu\nx = f();",
         "k.cu:2: error: #pragma gpu must stand above a call"},
        {WRAP_FOR_HOST, "#pragma gpu", "k.cu:1: error: #pragma gpu must stand above a call"},
        {WRAP_FOR_HOST, "#pragma gpu box(b)\nf();", "k.cu:1: error: #pragma gpu takes nothing but"},
        {WRAP_FOR_HOST, "#pragma gpu stream(\nf();",
         "k.cu:1: error: #pragma gpu takes nothing but"},
        {WRAP_AS_UNIT, MARK "static void f(" BOUNDS ") {}",
         "k.cu:2: error: a separate unit cannot"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(wrap(cases[i].form, cases[i].source));
        assert_contains(buffer_span(&messages).data, cases[i].message);
    }
}

static void any_part_of_a_source_is_wrapped_or_refused(void **state)
{
    (void)state;
    static const char whole[] =
        "#define M ({[ ]})\nnamespace n { "
        "\n" MARK "void DEVICE_LAUNCHABLE(f(" BOUNDS
        ", a<b> (*c)[2] = 0, , const int &)) {} }\nvoid g() {\n#pragma gpu stream(s)\nn::f(1); }";
    char text[sizeof whole];
    for (size_t from = 0; from < sizeof whole; from++) {
        for (size_t cut = 1; from + cut < sizeof whole; cut += 1 + cut / 4) {
            memcpy(mempcpy(text, whole, from), whole + from + cut, sizeof whole - from - cut);
            bool sound = wrap(WRAP_AS_UNIT, text);
            assert_int_equal(sound, !messages.size);
        }
    }
}

/* An algorithm that is quadratic in the functions or the launches would take hours here. */
static void ten_megabytes_are_wrapped(void **state)
{
    (void)state;
    enum { FUNCTIONS = 90000 };
    struct buffer source = {0};
    for (int i = 0; i < FUNCTIONS; i++)
        buffer_printf(&source, MARK "void function_%d(" BOUNDS ", float *u);\n", i);
    buffer_printf(&source, "int main() {\n");
    for (int i = 0; i < FUNCTIONS; i++)
        buffer_printf(&source, "#pragma gpu\nfunction_%d(lo, hi, u);\n", i);
    buffer_printf(&source, "}\n");
    assert_true(source.size > 10000000);
    assert_true(wrap(WRAP_FOR_HOST, source.data));
    assert_int_equal(count_of("wj_cells"), FUNCTIONS);
    assert_int_equal(count_of("DEVICE_LAUNCH("), FUNCTIONS);
    buffer_free(&source);
}

#define TEST(name) cmocka_unit_test_teardown(name, clear)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_kernel_follows_the_untouched_source),
        TEST(each_kind_of_parameter_is_passed_on),
        TEST(a_pair_that_is_passed_as_pointers_draws_a_warning),
        TEST(a_default_argument_cannot_swallow_the_parameters_after_it),
        TEST(functions_are_found_in_any_namespace_and_wrapped_once),
        TEST(a_pragma_becomes_a_launch_on_the_same_lines),
        TEST(a_unit_has_the_types_and_none_of_the_code),
        TEST(each_fault_has_its_file_and_line),
        TEST(any_part_of_a_source_is_wrapped_or_refused),
        TEST(ten_megabytes_are_wrapped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
