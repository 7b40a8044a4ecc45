/* The options that warmjit serves for both GCC and Clang. An option is listed only if it makes the
 * compiler read nothing but files and variables, and write nothing but the object, the depfile and
 * messages. A compiler that does not know a listed option reports that itself. */
#include "protocol/compilers/gcc_style.h"

/* clang-format off */
const struct option_group gcc_style_options[] = {
    VALUE_OPTIONS(ROLE_PLAIN, "D* U*"),
    VALUE_OPTIONS(ROLE_PATH, "I* isystem* iquote* idirafter* include imacros isysroot -sysroot B*"),
    FLAG_OPTIONS(ROLE_PATH, "-sysroot=*"),
    FLAG_OPTIONS(ROLE_OBJECT_MODE, "c"),
    FLAG_OPTIONS(ROLE_QUERY, "E M MM S fsyntax-only ### -version -help*"),
    FLAG_OPTIONS(ROLE_WANTS_DEPFILE, "MD MMD"),
    VALUE_OPTIONS(ROLE_OUTPUT, "o"),
    VALUE_OPTIONS(ROLE_DEPFILE, "MF*"),
    VALUE_OPTIONS(ROLE_DEPFILE_TARGET, "MT* MQ*"),
    VALUE_OPTIONS(ROLE_LANGUAGE, "x*"),

    /* Warnings, but not the options that -Wa and -Wp hand to a step. */
    FLAG_OPTIONS(ROLE_PLAIN, "Wp,-D_FORTIFY_SOURCE=2 Wp,-D_FORTIFY_SOURCE=3 Wp,-U_FORTIFY_SOURCE"
        " Wp,-D_GLIBCXX_ASSERTIONS Wa,--noexecstack Wa,-mbranches-within-32B-boundaries"),
    FLAG_OPTIONS(ROLE_UNKNOWN, "Wa,* Wp,*"),
    FLAG_OPTIONS(ROLE_PLAIN, "W* w pedantic pedantic-errors"),

    /* The target machine, but not Clang's other options that start with m. */
    FLAG_OPTIONS(ROLE_UNKNOWN, "mllvm* mmlir* module* meabi mthread-model"),
    FLAG_OPTIONS(ROLE_TARGET, "m*"),

    FLAG_OPTIONS(ROLE_PLAIN,
        "O O0 O1 O2 O3 Os Oz Og Ofast std=* -std=* ansi pthread pipe MP trigraphs undef"
        " nostdinc nostdinc++ -param=*"
        " g g0 g1 g2 g3 ggdb ggdb0 ggdb1 ggdb2 ggdb3 gdwarf gdwarf-2 gdwarf-3 gdwarf-4 gdwarf-5"
        " gstrict-dwarf gcolumn-info gno-column-info gno-record-gcc-switches"),
    VALUE_OPTIONS(ROLE_PLAIN, "-param"),
    /* The linker's options have no effect on a compile. */
    FLAG_OPTIONS(ROLE_PLAIN, "shared static rdynamic pie no-pie static-libgcc static-libstdc++"),
    VALUE_OPTIONS(ROLE_PLAIN, "l* L*"),

    /* The language. */
    FLAG_OPTIONS(ROLE_PLAIN,
        "fexceptions frtti fpermissive fcommon fbuiltin fbuiltin-* ffreestanding fhosted fasm"
        " fsigned-char funsigned-char fshort-enums fshort-wchar fchar8_t fconcepts fcoroutines"
        " fconcepts-diagnostics-depth=* fconstexpr-* ftemplate-depth* ftemplate-backtrace-limit=*"
        " faligned-new* fsized-deallocation felide-constructors fthreadsafe-statics fuse-cxa-atexit"
        " fabi-version=* faccess-control foperator-names fgnu-keywords fgnu89-inline fms-extensions"
        " fext-numeric-literals flax-vector-conversions fdollars-in-identifiers fopenmp-simd fopenmp"
        " fwrapv ftrapv fstrict-aliasing fstrict-overflow fstrict-enums fdelete-null-pointer-checks"
        " fcheck-new fnon-call-exceptions ftrivial-auto-var-init=* fstrict-flex-arrays*"),
    /* Code generation. */
    FLAG_OPTIONS(ROLE_PLAIN,
        "fPIC fpic fPIE fpie fplt fsemantic-interposition fvisibility=* fvisibility-inlines-hidden"
        " ffunction-sections fdata-sections fomit-frame-pointer funwind-tables ftls-model=*"
        " fasynchronous-unwind-tables fstack-protector* fstack-clash-protection fcf-protection*"
        " fsanitize=* fsanitize-recover* fsanitize-address-use-after-scope fident fjump-tables"
        " fmerge-constants fmerge-all-constants fzero-initialized-in-bss fzero-call-used-regs=*"
        " frandom-seed=* fdebug-prefix-map=* fmacro-prefix-map=* ffile-prefix-map=* fno-lto"
        " fdebug-types-section feliminate-unused-debug-types fpatchable-function-entry=*"),
    /* Optimisation. */
    FLAG_OPTIONS(ROLE_PLAIN,
        "finline finline-functions finline-limit=* funroll-loops funroll-all-loops fpeel-loops"
        " ftree-vectorize ftree-slp-vectorize foptimize-sibling-calls falign-* ffast-math"
        " fmath-errno ffinite-math-only funsafe-math-optimizations fassociative-math"
        " freciprocal-math fsigned-zeros ftrapping-math frounding-math fsignaling-nans"
        " ffp-contract=* fexcess-precision=* ffloat-store fcx-limited-range fcx-fortran-rules"),
    /* Messages. */
    FLAG_OPTIONS(ROLE_PLAIN,
        "fdiagnostics-color* fdiagnostics-show-option fdiagnostics-show-template-tree"
        " fmessage-length=0 fmax-errors=* fshow-column"),
    {0},
};

const struct option_group clang_options[] = {
    VALUE_OPTIONS(ROLE_FORWARDED, "mllvm"),
    VALUE_OPTIONS(ROLE_TARGET, "target"),
    FLAG_OPTIONS(ROLE_TARGET, "-target=*"),
    FLAG_OPTIONS(ROLE_PATH, "-gcc-toolchain=* -gcc-install-dir=*"),
    FLAG_OPTIONS(ROLE_PLAIN,
        "-driver-mode=g++ -driver-mode=gcc stdlib=* -stdlib=* -rtlib=* rtlib=* unwindlib=*"
        " Qunused-arguments Rpass* gline-tables-only flto flto=thin flto=full"
        " fcolor-diagnostics fansi-escape-codes fcaret-diagnostics ferror-limit=* fbracket-depth=*"
        " fmacro-backtrace-limit=* fvectorize fslp-vectorize faddrsig fstandalone-debug"
        " flimit-debug-info fclang-abi-compat=* fdenormal-fp-math=* ffp-model=* fapprox-func"
        " fhonor-nans fhonor-infinities fopenmp=libomp fopenmp=libgomp fdeclspec fblocks"),
    {.rest = gcc_style_options},
};
/* clang-format on */

/* Only options that tune the generated code are served. Others print times, dump files or shuffle
 * the code. */
bool is_safe_for_llvm(struct span option)
{
    static const char *const starts[] = {
        "amdgpu-",   "inline-threshold",    "unroll-",        "lsr-",
        "greedy-",   "enable-post-misched", "enable-misched", "slp-",
        "vectorize-"};
    while (span_starts(option, span_of("-")))
        option = span_from(option, 1);
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (span_starts(option, span_of(starts[i])))
            return !span_contains(option, "dump") && !span_contains(option, "file");
    return false;
}
