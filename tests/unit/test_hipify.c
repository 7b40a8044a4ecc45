/* Tests the rewriter that translates CUDA source to HIP, and its warnings. */
#include <stdlib.h>

#include "rewrite/hipify/hipify.h"
#include "rewrite/hipify/table.h"
#include "tests/testing.h"

struct outcome {
    struct buffer out, log;
    bool ok;
};

static struct outcome run(struct span source, struct hipify_options options)
{
    struct outcome outcome = {0};
    struct diagnostics diagnostics = {&outcome.log, span_of("k.cu"), 0};
    outcome.ok = hipify(source, options, &outcome.out, &diagnostics);
    return outcome;
}

static void forget(struct outcome *outcome)
{
    buffer_free(&outcome->out);
    buffer_free(&outcome->log);
}

static size_t count_lines(struct span text)
{
    size_t lines = 0;
    for (size_t i = 0; i < text.size; i++)
        lines += text.data[i] == '\n';
    return lines;
}

/* Asserts that `cuda` translates to `hip`, or stays unchanged if `hip` is NULL. The log must be one
 * line that starts with `said`, or empty if `said` is empty. Also asserts that the number of lines
 * is kept, and that a second translation changes nothing. */
static void expect_with(struct hipify_options options, const char *cuda, const char *hip,
                        const char *said)
{
    struct outcome first = run(span_of(cuda), options);
    struct outcome second = run(buffer_span(&first.out), options);
    struct span log = buffer_span(&first.log);
    if (!first.ok || !span_starts(log, span_of(said)) || count_lines(log) != (*said != '\0'))
        fail_msg("%s\ngave: %s", cuda, log.data);
    assert_string_equal(buffer_span(&first.out).data, hip ? hip : cuda);
    assert_string_equal(buffer_span(&second.out).data, hip ? hip : cuda);
    assert_int_equal(count_lines(buffer_span(&first.out)), count_lines(span_of(cuda)));
    forget(&first);
    forget(&second);
}

static void expect(const char *cuda, const char *hip)
{
    expect_with((struct hipify_options){0}, cuda, hip, "");
}

static void expect_warning(const char *cuda, const char *hip, const char *said)
{
    expect_with((struct hipify_options){0}, cuda, hip, said);
}

static void expect_error(const char *cuda, const char *said)
{
    struct outcome outcome = run(span_of(cuda), (struct hipify_options){0});
    assert_false(outcome.ok);
    assert_contains(buffer_span(&outcome.log).data, said);
    forget(&outcome);
}

static void calls_get_the_arguments_that_hip_takes(void **state)
{
    (void)state;
    expect("cudaFuncSetCacheConfig(k<T, f(1, 2)>, c); cudaFuncGetAttributes(&a, b ? k : j);",
           "hipFuncSetCacheConfig((const void *)(k<T, f(1, 2)>), c); "
           "hipFuncGetAttributes(&a, (const void *)(b ? k : j));");
    expect("cudaLaunchKernel((void *)k, a < b, c > d);",
           "hipLaunchKernel((void *)k, a < b, c > d);");
    expect("cudaEventCreate(&e); cudaEventCreate(&e, f(1, 2));",
           "hipEventCreate(&e); hipEventCreateWithFlags(&e, f(1, 2));");
    expect_warning("cuCtxCreate(&c, 0, 0, d);", "hipCtxCreate(&c, 0, 0, d);",
                   "k.cu:1: warning: cuCtxCreate may take");
    expect_warning("#define F(...) cudaFuncSetAttribute(__VA_ARGS__)",
                   "#define F(...) hipFuncSetAttribute(__VA_ARGS__)",
                   "k.cu:1: warning: cudaFuncSetA");
}

static void an_operator_that_hips_may_beat_draws_a_warning(void **state)
{
    (void)state;
    const char *said = "k.cu:1: warning: operator may lose";
    expect_warning("void operator+=(float3 &a, float3 b);", NULL, said);
    expect_warning("uint2 operator*(unsigned a, uint2 b);", NULL, said);
    expect_warning("template <class T> T operator*(const T &a, const T &b); double2 z;", NULL,
                   said);
    expect("template <class T> T operator*(const T &a, const T &b);", NULL);
    expect("ostream &operator<<(ostream &out, float3 v); Box operator+(Box a, Box b);", NULL);
    expect_with((struct hipify_options){.is_for_hiprtc = true}, "int2 operator-(int2 a);", NULL,
                "");
}

static void names_change_in_every_branch_and_macro_but_not_in_text(void **state)
{
    (void)state;
    expect("CHECK(cudaGetDeviceProperties(&p, 0)); // cudaFree\nputs(\"cudaFree\"); R\"(cuInit)\"",
           "CHECK(hipGetDeviceProperties(&p, 0)); // cudaFree\nputs(\"cudaFree\"); R\"(cuInit)\"");
    expect("#if 0\ncudaDeviceProp p;\n#else\n#define F(p) \\\n cuMemFree(p)\n#endif",
           "#if 0\nhipDeviceProp_t p;\n#else\n#define F(p) \\\n hipFree(p)\n#endif");
    expect(
        "nvrtcGetPTX CUresult CUDA_SUCCESS cuLaunchKernel __CUDACC__ __CUDACC_RTC__ nv_bfloat162",
        "hiprtcGetCode hipError_t hipSuccess hipModuleLaunchKernel __HIPCC__ __HIPCC_RTC__ "
        "__hip_bfloat162");
    expect("#define A cudaMa\\\r\nlloc\r\ncuda\\\nFree", "#define A hipMalloc\\\r\n\r\nhipFree\n");
    expect(
        "my_cudaFree cudaStatus CUDA_CHECK CU_CHECK cuSafeCall current\n#error cudaFree isn't here",
        NULL);
    expect("", NULL);
}

static void headers_change_unless_they_may_be_the_programs_own(void **state)
{
    (void)state;
    expect(
        "#include \"cuda.h\" // a\n#if __has_include(<cuda_fp16.h>)\n# include <nvrtc.h>\n#endif",
        "#include <hip/hip_runtime.h> // a\n#if __has_include(<hip/hip_fp16.h>)\n"
        "# include <hip/hiprtc.h>\n#endif");
    expect("#include \"vector_types.h\"\n#include <my/cuda.h>\n#include \"cuda/mine.h\"", NULL);
}

static void each_row_of_the_table_is_reached(void **state)
{
    (void)state;
    for (const struct family *family = hipify_families; family->cuda; family++) {
        for (struct span rest = span_of(family->endings); rest.size;) {
            struct span to = span_cut(&rest, ' ');
            bool differs = span_contains(to, "=");
            struct span from = span_cut(&to, '=');
            from.size *= !span_is(from, "-");
            struct buffer cuda = {0}, hip = {0};
            buffer_printf(&cuda, "%s%.*s", family->cuda, SPAN_ARG(from));
            buffer_printf(&hip, "%s%.*s", family->hip, SPAN_ARG(differs ? to : from));
            struct outcome outcome = run(buffer_span(&cuda), (struct hipify_options){0});
            expect_warning(cuda.data, hip.data,
                           span_contains(buffer_span(&outcome.log), "may take other") ? "k.cu:1"
                                                                                      : "");
            forget(&outcome);
            buffer_free(&cuda);
            buffer_free(&hip);
        }
    }
}

#define GGL "hipLaunchKernelGGL"

static void launches_become_calls(void **state)
{
    (void)state;
    expect("k<<<g, b>>>(x);", GGL "(k, dim3(g), dim3(b), 0, 0, x);");
    expect("k <<< g, b, n >>> ( );", GGL "(k, dim3(g), dim3(b), n, 0);");
    expect("k << <dim3(1, 2), f(a, b) >> >(x);", GGL "(k, dim3(1, 2), dim3(f(a, b)), 0, 0, x);");
    expect("k<<<n >> 1, a < b ? c : d, 0, cudaStreamPerThread>>>(x, y);",
           GGL "(k, dim3(n >> 1), dim3(a < b ? c : d), 0, hipStreamPerThread, x, y);");
    expect("k<<<g, // grid\n  b /* block */>>>(\n  x);",
           GGL "(k, dim3(g), // grid\n  dim3(b /* block */), 0, 0, \n  x);");
    expect("a<<<1, 1>>>([] { b<<<2, 2>>>(); });",
           GGL "(a, dim3(1), dim3(1), 0, 0, [] { " GGL "(b, dim3(2), dim3(2), 0, 0); });");
    expect("friend S &operator<<<T>(S &, V<V<V<T>>>); s = \"k<<<1, 1>>>()\";", NULL);
}

static void launches_keep_their_templates_whole(void **state)
{
    (void)state;
    expect("n::k<A<B<C>>><<<g, b>>>(x);", GGL "(n::k<A<B<C>>>, dim3(g), dim3(b), 0, 0, x);");
    expect("k<T, (2 > 1)><<<g, b>>>();",
           GGL "(HIP_KERNEL_NAME(k<T, (2 > 1)>), dim3(g), dim3(b), 0, 0);");
    expect("k<<<grid<A, B>(n), b, Bytes<T, 4>::value>>>(x);",
           GGL "(k, dim3(grid<A, B>(n)), dim3(b), (Bytes<T, 4>::value), 0, x);");
    expect("k<<<g, threads<A, B>>>>(x);", GGL "(k, dim3(g), dim3(threads<A, B>), 0, 0, x);");
}

static void a_kernel_may_be_any_postfix_expression(void **state)
{
    (void)state;
    static const char *const kernels[] = {
        "::k", "(*p)", "t[i].k", "s->get(1)", "A<T>::k", "A::template k<T>", "NAME(k)"};
    static const char *const places[] = {"if (c) ", "else ", "{ ", "\n#define L(k) ",
                                         "\n#define L "};
    for (size_t i = 0; i < COUNT_OF(kernels) * COUNT_OF(places); i++) {
        const char *kernel = kernels[i / COUNT_OF(places)], *place = places[i % COUNT_OF(places)];
        struct buffer cuda = {0}, hip = {0};
        buffer_printf(&cuda, "%s%s<<<g, b>>>(x);", place, kernel);
        buffer_printf(&hip, "%s" GGL "(%s, dim3(g), dim3(b), 0, 0, x);", place, kernel);
        expect_with((struct hipify_options){.is_fragment = true}, cuda.data, hip.data, "");
        buffer_free(&cuda);
        buffer_free(&hip);
    }
}

static void a_fragment_that_is_ill_formed_is_still_translated(void **state)
{
    (void)state;
    struct hipify_options fragment = {.is_fragment = true};
    expect_with(fragment, "#endif\n#if defined(__CUDA_ARCH__)\nk<<<f(1, 2), b>>>();",
                "#endif\n#if defined(__HIP_DEVICE_COMPILE__)\n" GGL
                "(k, dim3(f(1, 2)), dim3(b), 0, 0);",
                "");
    expect_with(fragment, "#ifdef __CUDA_ARCH__\n/*", "#ifdef __HIP_DEVICE_COMPILE__\n/*", "");
}

static void launches_change_inside_macros(void **state)
{
    (void)state;
    expect("#define RUN(n, ...) \\\n k_##n<<<G, \\\n B>>>(__VA_ARGS__)\nTIME(k<<<1, 2>>>(x));",
           "#define RUN(n, ...) \\\n " GGL "(k_##n, dim3(G), \\\n dim3(B), 0, 0, __VA_ARGS__)\n"
           "TIME(" GGL "(k, dim3(1), dim3(2), 0, 0, x));");
    expect("k<<<g, b>>>(\n#if A\nx);\n#else\ny);\n#endif",
           GGL "(k, dim3(g), dim3(b), 0, 0, \n#if A\nx);\n#else\ny);\n#endif");
}

static void a_launch_that_cannot_change_says_why(void **state)
{
    (void)state;
    static const char *const launches[] = {"k<<<CONFIG>>>(x);",
                                           "#define L(k) k<<<g, b>>>",
                                           "#define C <<<g, b>>>",
                                           "return k<<<g, b>>>(x);",
                                           "CHECK((k<<<g, b>>>(x), last_error()));",
                                           "done || (before(), k<<<g, b>>>(x));",
                                           "(void)k<<<g, b>>>(x);",
                                           "#define L(...) k<<<g, __VA_ARGS__>>>()",
                                           "#define L k<)(><<<g, b>>>()",
                                           "#define L k<<<(g, b>>>()",
                                           "(a<f)(b><<<g, b>>>());"};
    for (size_t i = 0; i < COUNT_OF(launches); i++)
        expect_warning(launches[i], NULL, "k.cu:1: warning: this launch keeps its <<< >>>");
    expect_error("\nk<<<a, b, c, d, e>>>();", "k.cu:2: error: a launch takes");
    expect_error("\nk<<<a, >>>();", "k.cu:2: error: a launch takes");
    expect_error("\n\nk<<<g, b>>>(x;", "k.cu:3: error: unbalanced brackets");
}

static void only_the_presence_of_an_architecture_is_translated(void **state)
{
    (void)state;
    expect("#ifdef __CUDA_ARCH__\n#elif !defined(__CUDA_ARCH__) || (__CUDA_ARCH__ > 0)\n#endif",
           "#ifdef __HIP_DEVICE_COMPILE__\n#elif !defined(__HIP_DEVICE_COMPILE__) || "
           "(__HIP_DEVICE_COMPILE__ > 0)\n#endif");
    expect_warning("\n#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 600\n#endif", NULL,
                   "k.cu:2: warning: __CUDA_ARCH__ has no value");
    expect_warning("#if (__CUDA_ARCH__) >= 700\n#endif", NULL, "k.cu:1: warning: __CUDA_ARCH__");
    expect_warning("#define A __CUDA_ARCH__", NULL, "k.cu:1: warning: __CUDA_ARCH__");
    expect_warning("if (__CUDA_ARCH__) {}", NULL, "k.cu:1: warning: __CUDA_ARCH__");
    expect_warning("#if CUDART_VERSION > 9000\n#endif", NULL, "k.cu:1: warning: CUDART_VERSION");
}

static void a_branch_that_was_written_for_hip_is_still_reached(void **state)
{
    (void)state;
    expect("#if defined(__CUDACC__)\n#ifdef A\n#endif\n#elif defined(__HIPCC__)\n#endif", NULL);
    expect("#ifdef __CUDA_ARCH__\ncudaFree\n#else\n#if __HIP_DEVICE_COMPILE__\n#endif\n#endif",
           "#ifdef __CUDA_ARCH__\nhipFree\n#else\n#if __HIP_DEVICE_COMPILE__\n#endif\n#endif");
    expect("#if !defined(__CUDA_ARCH__)\n#elif __HIP_PLATFORM_AMD__\n#endif",
           "#if !defined(__HIP_DEVICE_COMPILE__)\n#elif __HIP_PLATFORM_AMD__\n#endif");
    expect("#ifdef __CUDACC__\n#if A\n#elif __HIP__\n#endif\n#endif\n#if A\n#elif __HIP__\n#endif",
           "#ifdef __HIPCC__\n#if A\n#elif __HIP__\n#endif\n#endif\n#if A\n#elif __HIP__\n#endif");
}

static void a_macro_that_hip_leaves_undefined_draws_a_warning(void **state)
{
    (void)state;
    struct hipify_options hiprtc = {.is_for_hiprtc = true};
    expect_warning("#ifdef __CUDA_ARCH_FEAT_SM90_ALL\n#endif", NULL, "k.cu:1: warning: __CUDA_A");
    expect_warning("#if __USE_FAST_MATH__\n#endif", NULL, "k.cu:1: warning: __USE_FAST_MATH__ has");
    expect_warning("#ifdef __NVCC__\n#endif", NULL, "k.cu:1: warning: __NVCC__ has no value");
    expect_with(hiprtc, "#ifdef __NVCC__\n#endif", NULL, ""); /* NVRTC lacks __NVCC__ too */
    expect("#ifndef __CUDA_UTILS_H__\n#endif", NULL);
}

static void a_function_that_hip_rounds_otherwise_draws_a_warning_unless_supplied(void **state)
{
    (void)state;
    static const char *const calls[] = {"__fmul_rn(a, b)", "__half2int_rn(h)", "__ll2half_rd(n)"};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        expect_warning(calls[i], NULL, "k.cu:1: warning: __");
        expect_with((struct hipify_options){.is_for_hiprtc = true}, calls[i], NULL, "");
    }
    expect("__half2float(h) + __float2half_rz(x) + __half2int_rz(h) + __fmaf_rn(a, b, c)", NULL);
}

static void what_has_no_translation_is_named_with_its_line(void **state)
{
    (void)state;
    expect_warning("\nasm volatile(\"mov.u32 %0, %%laneid;\" : \"=r\"(x));", NULL,
                   "k.cu:2: warning: asm holds inline PTX");
    expect("asm(\"v_add_f32 %0, %1, 1.0\"); __asm__ volatile(\"\" ::: \"memory\");", NULL);
    expect_warning("\n\ns = cublasSgemm(h, CUBLAS_OP_N);", NULL, "k.cu:3: warning: cublasSgemm");
    expect_warning("cub::BlockReduce<int, 4> r;", NULL, "k.cu:1: warning: cub belongs");
    expect_warning("#include <cublas_v2.h>", NULL, "k.cu:1: warning: <cublas_v2.h>");
    expect_warning("cudaLaunchKernelEx(&c, k);", NULL,
                   "k.cu:1: warning: cudaLaunchKernelEx has no");
    expect_warning("cuMemcpy(a, b, n);", NULL, "k.cu:1: warning: cuMemcpy has no");
    expect("#define cudaErrorCheck(x) x\nint cudaDeviceId; cudaErrorCheck(cudaDeviceId);", NULL);
    expect_warning("#define GPU(x) cuda##x", "#define GPU(x) hip##x",
                   "k.cu:1: warning: cuda starts");
    expect_warning("__launch_bounds__(f(a, b), /* c */ 2) k",
                   "__launch_bounds__(f(a, b) /* c */ ) k", "k.cu:1: note: __launch_bounds__");
}

static void code_for_32_lanes_draws_a_warning_where_there_are_64(void **state)
{
    (void)state;
    static const char *const assumptions[] = {
        "#define WARP_SIZE 32",
        "#define WARP (32)",
        "constexpr int kWarpSize = 32;",
        "int lane = threadIdx.x & 31;",
        "int warpId = i >> 5;",
        "void f() { if (threadIdx.x % 32 == 0) __syncwarp(); }",
        "void f() { v = __shfl_sync(m, v, 0); }",
        "void f() { warpSize; v = __shfl_down_sync(m, v, 16); }",
        "void f() { warpSize; for (int d = 16; d; d /= 2) v += __shfl_xor_sync(m, v, d); }",
        "void f() { warpSize; unsigned b = __ballot_sync(m, p); }",
        "void f() { auto b = __ballot_sync(m, p); return __popc(b); }",
        "long f() { long first = __ffs(__activemask()); }",
        "void f() { below = (1u << lane) - 1; auto b = __ballot_sync(m, p) & below; }",
        "#define COUNT(p) (long)__popc(__ballot(p))",
        "void f() { warpSize; __syncwarp(0xffff); }",
        "void f() { warpSize; } void g() { __any_sync(m, p); }",
    };
    for (size_t i = 0; i < COUNT_OF(assumptions); i++) {
        expect_warning(assumptions[i], NULL, "k.cu:1: warning: ");
        expect_with((struct hipify_options){.has_32_lanes = true}, assumptions[i], NULL, "");
    }
    expect("void f() { __popcll(__ballot(p) & (1ull << lane)); } void g() { __popc(1 << lane); }",
           NULL);
    expect("#define WARPS_PER_BLOCK 32\nint plane = i / 32, x = threadIdx.x % 32;", NULL);
    expect("void f() { for (int d = warpSize / 2; d; d /= 2) v += __shfl_xor_sync(m, v, d); }",
           NULL);
    expect("auto b = __ballot_sync(0xFFFFFFFFu, p); __shfl_sync(m, v, 0, 32);",
           "auto b = __ballot_sync(0xffffffffffffffffull, p); __shfl_sync(m, v, 0, 32);");
    assert_true(hipify_target_has_32_lanes(span_of("gfx1100")));
    assert_false(hipify_target_has_32_lanes(span_of("gfx90a:xnack-")));
}

static void integer_types_come_to_agree_with_hiprtcs(void **state)
{
    (void)state;
    const char *source = "typedef unsigned long int uint64_t; typedef char int8_t;";
    expect(source, NULL);
    expect_with((struct hipify_options){.is_for_hiprtc = true}, source,
                "typedef unsigned long long int uint64_t; typedef signed char int8_t;", "");
}

/* Each source exactly fills its allocation, so that a sanitizer sees a read past the end. */
static void any_jumble_keeps_its_lines_and_settles_at_once(void **state)
{
    (void)state;
    static const char *const pieces[] = {"k",
                                         "<<<",
                                         ">>>",
                                         "<",
                                         ">",
                                         ",",
                                         "(",
                                         ")",
                                         "::",
                                         "##",
                                         ";",
                                         "{",
                                         "}",
                                         "\n",
                                         "32",
                                         "%",
                                         "for",
                                         "asm",
                                         "cudaFree",
                                         "__CUDA_ARCH__",
                                         "__launch_bounds__(",
                                         "__shfl_sync(",
                                         "int64_t",
                                         "long",
                                         "\n#define",
                                         "\n#if",
                                         "\n#endif\n",
                                         "k<<<g,b>>>(",
                                         "<<<g,b>>>()",
                                         "\\\n",
                                         "/**/",
                                         "0xffffffff"};
    struct hipify_options options = {.is_fragment = true, .is_for_hiprtc = true};
    uint32_t random = 1;
    for (int round = 0; round < 20000; round++) {
        struct buffer text = {0};
        for (int i = 0; i <= round % 16; i++) {
            random = random * 1664525 + 1013904223;
            buffer_printf(&text, "%s%s", i ? " " : "", pieces[(random >> 16) % COUNT_OF(pieces)]);
        }
        char *source = memcpy(malloc(text.size), text.data, text.size);
        struct outcome first = run((struct span){source, text.size}, options);
        struct outcome second = run(buffer_span(&first.out), options);
        assert_int_equal(count_lines(buffer_span(&first.out)), count_lines(buffer_span(&text)));
        if (!span_equal(buffer_span(&first.out), buffer_span(&second.out)))
            fail_msg("%s\nbecame\n%s\nand then\n%s", text.data, first.out.data, second.out.data);
        forget(&first);
        forget(&second);
        free(source);
        buffer_free(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_get_the_arguments_that_hip_takes),
        cmocka_unit_test(an_operator_that_hips_may_beat_draws_a_warning),
        cmocka_unit_test(names_change_in_every_branch_and_macro_but_not_in_text),
        cmocka_unit_test(headers_change_unless_they_may_be_the_programs_own),
        cmocka_unit_test(each_row_of_the_table_is_reached),
        cmocka_unit_test(launches_become_calls),
        cmocka_unit_test(launches_keep_their_templates_whole),
        cmocka_unit_test(a_kernel_may_be_any_postfix_expression),
        cmocka_unit_test(a_fragment_that_is_ill_formed_is_still_translated),
        cmocka_unit_test(launches_change_inside_macros),
        cmocka_unit_test(a_launch_that_cannot_change_says_why),
        cmocka_unit_test(only_the_presence_of_an_architecture_is_translated),
        cmocka_unit_test(a_branch_that_was_written_for_hip_is_still_reached),
        cmocka_unit_test(a_macro_that_hip_leaves_undefined_draws_a_warning),
        cmocka_unit_test(a_function_that_hip_rounds_otherwise_draws_a_warning_unless_supplied),
        cmocka_unit_test(what_has_no_translation_is_named_with_its_line),
        cmocka_unit_test(code_for_32_lanes_draws_a_warning_where_there_are_64),
        cmocka_unit_test(integer_types_come_to_agree_with_hiprtcs),
        cmocka_unit_test(any_jumble_keeps_its_lines_and_settles_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
