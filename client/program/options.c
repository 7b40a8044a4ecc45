#include "client/program/options.h"

/* Names are without their dashes, and between spaces. nvcc takes a long name after two dashes and a
 * short one after one; it is the one to complain of any other spelling. */
static const struct {
    enum nvcc_role role;
    bool takes_value;
    const char *names;
} groups[] = {
    {NVCC_MODE, false, " cubin ptx fatbin "},
    {NVCC_OBJECT_MODE, false, " c compile dc device-c dw device-w "},
    {NVCC_QUERY, false,
     " E preprocess M generate-dependencies MM generate-nonsystem-dependencies dryrun "},
    {NVCC_DEPENDENCIES, false,
     " MD generate-dependencies-with-compile MMD generate-nonsystem-dependencies-with-compile "},
    {NVCC_OUTPUT, true, " o output-file "},
    {NVCC_DEPFILE, true, " MF dependency-output "},
    {NVCC_DEPFILE_TARGET, true, " MT dependency-target-name "},
    {NVCC_OPTIONS_FILE, true, " optf options-file "},
    {NVCC_FORWARDS_UNKNOWN, false, " forward-unknown-to-host-compiler forward-unknown-opts "},
    {NVCC_FORWARDED, true,
     " Xcompiler compiler-options Xptxas ptxas-options Xcudafe Xcicc Xfatbin "},
    {NVCC_TARGET, true, " arch gpu-architecture code gpu-code gencode generate-code "},
    {NVCC_LANGUAGE, true, " x "},
    {NVCC_PATH, true, " I include-path isystem system-include include pre-include "},
    {NVCC_PLAIN, true,
     " D define-macro U undefine-macro O optimize std m machine ccbin compiler-bindir"
     " ldir libdevice-directory target-dir target-directory rdc relocatable-device-code"
     " e entries maxrregcount ftz prec-div prec-sqrt fmad default-stream Werror dopt"
     " Ofc Ofast-compile opt-info optimization-info ftemplate-backtrace-limit ftemplate-depth"
     " t threads split-compile split-compile-extended diag-error diag-suppress diag-warn"
     " brief-diag brief-diagnostics jtd jump-table-density device-stack-protector compress-mode"
     " frandom-seed sanitize static-global-template-stub device-entity-has-hidden-visibility"
     /* These have no effect until something is linked. */
     " l library L library-path cudart cudadevrt Xlinker linker-options Xnvlink nvlink-options "},
    {NVCC_PLAIN, false,
     " MP generate-dependency-targets g debug G device-debug lineinfo generate-line-info"
     " dlto dlink-time-opt lto gen-opt-lto m64 shared noeh no-exceptions use_fast_math"
     " expt-relaxed-constexpr extended-lambda expt-extended-lambda allow-unsupported-compiler"
     " nohdinitlist no-host-device-initializer-list nohdmoveforward no-host-device-move-forward"
     " extra-device-vectorization w disable-warnings keep-device-functions restrict"
     " src-in-ptx source-in-ptx res-usage resource-usage ewp extensible-whole-program no-compress"
     " Wreorder Wdefault-stream-launch Wmissing-launch-bounds Wext-lambda-captures-this"
     " Wno-deprecated-declarations Wno-deprecated-gpu-targets err-no display-error-number"
     " no-err-no no-display-error-number reloc-ptx relocatable-ptx "
     "forward-unknown-to-host-linker "},
};

/* Their values may follow at once. */
#define JOINED_LETTERS "DIULOl"

static bool is_listed(struct span name, const char *names)
{
    for (struct span rest = span_of(names); name.size && rest.size;)
        if (span_equal(span_cut(&rest, ' '), name))
            return true;
    return false;
}

static bool is_known(struct span name)
{
    bool known = false;
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        known |= is_listed(name, groups[i].names);
    return known;
}

static struct nvcc_option look_up(struct span name, struct span value, struct span next)
{
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        if (!is_listed(name, groups[i].names))
            continue;
        if (groups[i].takes_value == (value.data != NULL))
            return (struct nvcc_option){groups[i].role, value, 1};
        if (groups[i].takes_value && next.data)
            return (struct nvcc_option){groups[i].role, next, 2};
    }
    return (struct nvcc_option){NVCC_UNKNOWN, .width = 1};
}

struct nvcc_option nvcc_option_at(struct spans words, size_t index)
{
    struct span word = words.items[index];
    struct span none = {0};
    if (!span_starts(word, span_of("-")))
        return (struct nvcc_option){NVCC_OPERAND, word, 1};
    bool is_long = span_starts(word, span_of("--"));
    struct span whole = span_from(word, is_long ? 2 : 1);
    struct span value = whole;
    struct span name = span_cut(&value, '=');
    struct nvcc_option option = look_up(name, name.size < whole.size ? value : none,
                                        index + 1 < words.count ? words.items[index + 1] : none);
    /* -Ofc without its value is not -O with one. */
    if (option.role != NVCC_UNKNOWN || is_long || whole.size < 2 || is_known(name))
        return option;
    /* But not -lib, -link or -ltoir, nor whatever a later release adds that starts so. */
    bool is_joined = strchr(JOINED_LETTERS, whole.data[0]) && !is_listed(name, " lib link ltoir ");
    bool is_count = whole.data[0] == 't' && whole.data[1] >= '0' && whole.data[1] <= '9';
    if (is_joined || is_count)
        return look_up((struct span){whole.data, 1}, span_from(whole, 1), none);
    if (span_starts(whole, span_of("isystem/")))
        return look_up(span_of("isystem"), span_from(whole, strlen("isystem")), none);
    return option;
}

bool nvcc_is_host_option(struct span word)
{
    bool is_nvccs = span_starts(word, span_of("-fdevice-"));
    return !is_nvccs && !nvcc_forwards_trouble(word) &&
           (span_starts(word, span_of("-f")) || span_starts(word, span_of("-W")) ||
            span_starts(word, span_of("-m")) || span_starts(word, span_of("-g")) ||
            span_is(word, "-pthread") || span_is(word, "-pedantic"));
}

bool nvcc_forwards_trouble(struct span value)
{
    /* clang-format off */
    static const char *const signs[] = {
        /* The output depends on the machine, the command line or the times of files. */
        "native", "record-command-line", "record-gcc-switches", "include-pch", "-fmodule",
        /* A step writes more files. */
        "save-temps", "coverage", "-fprofile", "split-dwarf", "-fdump", "-fstack-usage", "-ftime-",
        "-MD", "-MMD", "-MF",
        /* A step, or its shell, takes orders from elsewhere. */
        "-fplugin", "@", "options-file", "-optf", ";", "|", "&", "<", ">", "~"};
    /* clang-format on */
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (span_contains(value, signs[i]))
            return true;
    return false;
}
