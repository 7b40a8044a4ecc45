#include "server/worker/tools/predefined.h"

#include "server/base/alloc.h"
#include "server/worker/tools/cpp_option.h"
#include "server/worker/tools/request_edit.h"

/* cpp gets each of these macros with NVRTC's value. */
static const char valued_macros[] =
    "CUDART_VERSION CUDARTAPI NULL _BOOL _WCHAR_T __ARRAY_OPERATORS __CHAR16_T_AND_CHAR32_T "
    "__CUDACC__ __CUDACC_DEBUG__ __CUDACC_EWP__ __CUDACC_RDC__ __CUDACC_RTC__ "
    "__CUDACC_RTC_BUILTIN_CRT_HELPERS__ __CUDACC_RTC_BUILTIN_VECTOR_TYPES__ "
    "__CUDACC_RTC_FLOAT128__ __CUDACC_RTC_INT128__ __CUDACC_RTC_MINIMAL__ __CUDACC_VER_BUILD__ "
    "__CUDACC_VER_MAJOR__ __CUDACC_VER_MINOR__ __CUDANVVM__ __CUDART_API_VERSION "
    "__CUDA_API_VER_MAJOR__ __CUDA_API_VER_MINOR__ __CUDA_ARCH__ __CUDA_ARCH_FAMILY_SPECIFIC__ "
    "__CUDA_ARCH_FEAT_SM90_ALL __CUDA_ARCH_FEAT_SM100_ALL __CUDA_ARCH_FEAT_SM101_ALL "
    "__CUDA_ARCH_FEAT_SM103_ALL __CUDA_ARCH_FEAT_SM110_ALL __CUDA_ARCH_FEAT_SM120_ALL "
    "__CUDA_ARCH_FEAT_SM121_ALL __CUDA_ARCH_LIST__ __CUDA_ARCH_SPECIFIC__ __CUDA_FTZ "
    "__CUDA_MINIMUM_ARCH__ __CUDA_PREC_DIV __CUDA_PREC_SQRT __EDG__ __EDG_CONSTEXPR_ENABLED__ "
    "__EDG_IA64_ABI __EDG_PTRDIFF_TYPE__ __EDG_RUNTIME_USES_NAMESPACES __EDG_SIZE_TYPE__ "
    "__EDG_TYPE_TRAITS_ENABLED __EDG_VERSION__ __EXCEPTIONS __LP64__ __NVCC_DIAG_PRAGMA_SUPPORT__ "
    "__NV_BUILTIN_INITIALIZER_LIST "
    "__NV_BUILTIN_MOVE_FORWARD __PLACEMENT_DELETE __PRAGMA_REDEFINE_EXTNAME __RTTI "
    "__SIGNED_CHARS__ __STDCPP_DEFAULT_NEW_ALIGNMENT__ __THROW __USE_FAST_MATH__ "
    "__VARIADIC_TEMPLATES __cplusplus __CUDACC_DEVICE_ATOMIC_BUILTINS__ __CUDA_MATH_CRTIMP "
    /* The include guards of the toolkit's headers that are built into NVRTC. */
    "__COMMON_FUNCTIONS_H__ __CUDA_DEVICE_RUNTIME_API_H__ __CUDA_RUNTIME_API_H__ "
    "__CUDA_RUNTIME_H__ __DEVICE_ATOMIC_FUNCTIONS_H__ __DEVICE_DOUBLE_FUNCTIONS_H__ "
    "__DEVICE_FUNCTIONS_H__ __DEVICE_LAUNCH_PARAMETERS_H__ __DEVICE_TYPES_H__ __DRIVER_TYPES_H__ "
    "__HOST_CONFIG_H__ __HOST_DEFINES_H__ __LIBRARY_TYPES_H__ __MATH_FUNCTIONS_H__ "
    "__NVRTC_DEVICE_RUNTIME_H__ __SM_100_RT_H__ __SM_30_INTRINSICS_H__ __SM_32_INTRINSICS_H__ "
    "__SM_35_ATOMIC_FUNCTIONS_H__ __SM_35_INTRINSICS_H__ __SM_80_RT_H__ __SM_90_RT_H__ "
    "__SURFACE_INDIRECT_FUNCTIONS_H__ __SURFACE_TYPES_H__ __TEXTURE_INDIRECT_FUNCTIONS_H__ "
    "__TEXTURE_TYPES_H__ __VECTOR_FUNCTIONS_H__ __VECTOR_TYPES_H__ "
    "__CUDA_SURFACE_TYPES_H__ __CUDA_TEXTURE_TYPES_H__";

/* The feature-test macros, without their prefix "__cpp_". cpp gets NVRTC's values. */
static const char feature_macros[] =
    "aggregate_bases aggregate_nsdmi aggregate_paren_init alias_templates aligned_new attributes "
    "binary_literals capture_star_this char8_t concepts conditional_explicit consteval constexpr "
    "constexpr_dynamic_alloc constexpr_in_decltype constinit decltype decltype_auto "
    "deduction_guides delegating_constructors designated_initializers digit_separators "
    "enumerator_attributes exceptions explicit_bool fold_expressions generic_lambdas "
    "guaranteed_copy_elision hex_float if_constexpr impl_coroutine impl_destroying_delete "
    "impl_three_way_comparison inheriting_constructors init_captures initializer_lists "
    "inline_variables lambdas namespace_attributes nested_namespace_definitions "
    "noexcept_function_type nontype_template_args nontype_template_parameter_auto nsdmi "
    "range_based_for raw_strings ref_qualifiers return_type_deduction rtti rvalue_references "
    "sized_deallocation static_assert structured_bindings template_template_args "
    "threadsafe_static_init unicode_characters unicode_literals user_defined_literals using_enum "
    "variable_templates variadic_templates variadic_using";

/* Each keyword is defined as its own name, so that #ifdef finds the macro and the output still
 * says `__global__`. */
static const char keyword_macros[] =
    "__align__ __block_size__ __builtin_align__ __cluster_dims__ __constant__ __device__ "
    "__device_builtin__ __forceinline__ __global__ __grid_constant__ __host__ __inline_hint__ "
    "__launch_bounds__ __local_maxnreg__ __location__ __managed__ __maxnreg__ __no_return__ "
    "__noinline__ __nv_pure__ __shared__ __tile__ __tile_global__ assert offsetof va_arg va_copy "
    "va_end va_start";

/* An #if can call the following macros, so cpp needs their bodies. */
static const char *const function_macros[][2] = {
    {"__CUDA_ARCH_HAS_FEATURE__", "(feature)=__CUDA_ARCH_FEAT_##feature"},
    {"__CUDA_HAS_ARCH_SPECIFIC", "(n)=(__CUDA_ARCH_SPECIFIC__ == (n) * 10)"},
    {"__CUDA_HAS_ARCH_FAMILY_SPECIFIC", "(n)=(__CUDA_ARCH_FAMILY_SPECIFIC__ == (n) * 10)"},
};

/* How each of the probe's messages begins in NVRTC's log. */
#define ANSWER "message: \"-D"

/* Appends code to `probe` that prints a -D option for the macro `name`, if NVRTC defines that
 * macro. `ending` follows the name in the option. If `ending` is NULL, NVRTC's value follows. */
static void add_question(struct buffer *probe, const char *name, const char *ending)
{
    buffer_printf(probe, "#ifdef %s\n#pragma message(\"-D%s", name, name);
    if (ending)
        buffer_printf(probe, "%s\")\n#endif\n", ending);
    else
        buffer_printf(probe, "=\" WJ_VALUE(%s))\n#endif\n", name);
}

static struct span write_probe(void)
{
    struct buffer probe = {0};
    buffer_printf(&probe, "#define WJ_TEXT(...) #__VA_ARGS__\n"
                          "#define WJ_VALUE(...) WJ_TEXT(__VA_ARGS__)\n");
    for (struct span rest = span_of(valued_macros); rest.size;)
        add_question(&probe, xstring(span_cut(&rest, ' ')), NULL);
    for (struct span rest = span_of(feature_macros); rest.size;)
        add_question(&probe, xformat("__cpp_%s", xstring(span_cut(&rest, ' '))), NULL);
    for (struct span rest = span_of(keyword_macros); rest.size;) {
        const char *name = xstring(span_cut(&rest, ' '));
        add_question(&probe, name, xformat("=%s", name));
    }
    for (size_t i = 0; i < COUNT_OF(function_macros); i++)
        add_question(&probe, function_macros[i][0], function_macros[i][1]);
    buffer_printf(&probe, "#error that will do\n"); /* skips the rest of the compile */
    return xspan(&probe);
}

/* Returns `options` without the options that read files or define macros, and without the -diag-
 * options, which could silence the probe's messages. */
static struct spans probe_options(struct spans options)
{
    struct spans kept = {xcalloc(options.count, sizeof(struct span)), 0};
    for (size_t i = 0; i < options.count;) {
        size_t first = i;
        bool for_cpp = cpp_option_next(options, &i).flag;
        bool silences = span_contains(options.items[first], "-diag-");
        if (silences && !span_contains(options.items[first], "=") && i < options.count)
            i++;
        if (!for_cpp && !silences)
            kept.items[kept.count++] = options.items[first];
    }
    return kept;
}

bool predefined_ask(const struct tool_run *run, const struct request *request,
                    struct string_list *arguments, struct result *result, struct error *error)
{
    static struct result answer; /* every run in one job has the same target and options */
    if (!answer.log.data) {
        struct request probe = {.toolchain = request->toolchain,
                                .name = program_name(request),
                                .source = write_probe(),
                                .options = probe_options(request->options)};
        struct compile_plan plan = {.request = &probe, .temporary = run->plan->temporary};
        if (!run->host->backend->compile(&plan, &answer, error))
            return false;
    }
    if (answer.verdict == VERDICT_USAGE) {
        *result = answer;
        return true;
    }
    if (!span_contains(answer.log, ANSWER "__CUDACC_RTC__"))
        return error_set(error, ERROR_SERVICE, "%s does not tell its predefined macros: %.200s",
                         run->host->compiler_title, xstring(answer.log));
    for (const char *at = xstring(answer.log); (at = strstr(at, ANSWER));) {
        at += strlen(ANSWER) - strlen("-D");
        XARRAY_PUSH(arguments, xstring((struct span){at, strcspn(at, "\"\n")}));
    }
    return true;
}
