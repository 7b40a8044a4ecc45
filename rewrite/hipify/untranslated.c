/* Warns about names and headers that are not translated, but look as if they are NVIDIA's. */
#include <ctype.h>

#include "common/hash.h"
#include "rewrite/hipify/pass.h"

/* The prefixes of names, the namespaces, and the prefixes of headers of NVIDIA's libraries. */
static const char library_stems[] =
    "cublas cufft curand cusparse cusolver cudnn cutensor nccl nvtx nvml nvJitLink CUBLAS_ CUFFT_ "
    "CURAND_ CUSPARSE_ CUSOLVER_ CUDNN_";
static const char library_namespaces[] = "cub cuda nvcuda wmma cutlass";
static const char library_headers[] =
    "cublas cufft curand cusparse cusolver cudnn cutensor nccl nvtx nvToolsExt nvml nvJitLink cub/ "
    "cuda/ cutlass/ cooperative_groups/ mma.h cuda_fp4.h cuda_fp6.h cuda_fp8.h cuda_pipeline";
/* Prefixes of the runtime's and the driver's other names, which has_nvidias_form() could not
 * otherwise recognise. */
static const char other_stems[] =
    "cudaAsync cudaAtomic cudaCGScope cudaChild cudaCluster cudaConditional cudaCtx cudaDriver "
    "cudaEmulation cudaEnable cudaFlush cudaFormat cudaGPUDirect cudaInitDevice cudaJit cudaKernel "
    "cudaLibrary cudalibrary cudaLog cudaMipmapped cudaNv cudaOffset cudaPeer cudaPrefer cudaRound "
    "cudaShared cudaSurface cudaSyncPolicy cudaSynchronization cuCheckpoint CUCoredump CUGPUDirect "
    "CUDAAPI CUDARTAPI CUDAlog CUDA_ARRAY CUDA_BATCH_ CUDA_CB CUDA_CHILD_ CUDA_CONDITIONAL_ "
    "CUDA_COOPERATIVE_ CUDA_C_ CUDA_EMULATION_ CUDA_EVENT_ CUDA_EXTERNAL_ CUDA_EXT_ CUDA_GRAPH_ "
    "CUDA_HOST_NODE_ CUDA_KERNEL_NODE_ CUDA_LAUNCH_PARAMS CUDA_MEMCPY CUDA_MEMSET_ CUDA_MEM_ "
    "CUDA_NVSCISYNC_ CUDA_POINTER_ CUDA_RESOURCE_ CUDA_R_ CUDA_TEXTURE_ CU_ASYNC_ CU_LAUNCH_ "
    "CU_MEMCPY_ CU_PROCESS_ CUcheckpoint";
/* Prefixes of the macros that CUDA defines and HIP does not. */
static const char undefined_macros[] =
    "__CUDACC_VER_ __CUDA_ARCH_ __CUDA_FTZ __CUDA_PREC_ __USE_FAST_MATH__";
/* Intrinsics that round differently in HIP. For hiprtc, include/warmjit/device/hipify/intrinsics.h
 * fixes the rounding. */
static const char misrounded[] = "__fadd_rn __fsub_rn __fmul_rn __fsqrt_rn __frsqrt_rn __dadd_rn "
                                 "__dsub_rn __dmul_rn";

bool name_may_be_nvidias(struct span name)
{
    static const char starts[][3] = {"cu", "CU", "nv", "NV", "__", "ma", "nc", "wm"};
    for (size_t i = 0; i < COUNT_OF(starts) && name.size > 2; i++)
        if (name.data[0] == starts[i][0] && name.data[1] == starts[i][1])
            return true;
    return false;
}

static bool starts_with_any(struct span name, const char *stems)
{
    for (struct span rest = span_of(stems); rest.size;)
        if (span_starts(name, span_cut(&rest, ' ')))
            return true;
    return false;
}

/* Returns the byte of `pass->declared` for `name`, and sets `*bit` to the name's bit in that byte.
 * The bit says that the source declares the name, as a program may declare its own
 * cudaErrorCheck(). A hash collision only loses a warning. */
static unsigned char *declared_bit(struct pass *pass, struct span name, unsigned char *bit)
{
    uint64_t hash = hash_bytes(HASH_SEED, name) >> 16;
    *bit = (unsigned char)(1U << hash % 8);
    return &pass->declared[hash / 8 % sizeof pass->declared];
}

void untranslated_note_declarations(struct pass *pass)
{
    unsigned char bit;
    for (const struct token *name = pass->tokens.items; name->kind != TOKEN_END; name++) {
        if (name->kind != TOKEN_NAME || !name_may_be_nvidias(name->text))
            continue;
        const struct token *before = name - 1;
        bool follows_type;
        if (before->kind == TOKEN_NAME)
            follows_type = !token_is(before - 1, "define") &&
                           !token_among(before, "return else case const do if elif");
        else
            follows_type = token_among(before, "* &") && before[-1].kind == TOKEN_NAME;
        if (follows_type && name[1].kind != TOKEN_NAME) {
            unsigned char *byte = declared_bit(pass, pass_spelling(pass, name), &bit);
            *byte |= bit;
        }
    }
}

/* Whether the intrinsic `name`, spelled `text`, rounds differently in HIP. Whatever the name says,
 * HIP truncates from half to an integer, and rounds to nearest from an integer to half. */
static bool is_misrounded(const struct token *name, struct span text)
{
    bool is_directed = span_contains(text, "_rd") || span_contains(text, "_ru");
    if (span_starts(text, span_of("__half2")))
        return is_directed || span_contains(text, "_rn");
    if (span_contains(text, "2half_r") && !span_starts(text, span_of("__float")))
        return is_directed || span_contains(text, "_rz");
    return token_among(name, misrounded);
}

/* Whether `name` looks like NVIDIA's, although its stem is in no family. Names like CU_CHECK() are
 * excluded, because a program often defines such a macro in another file. */
static bool has_nvidias_form(struct span name)
{
    static const char *const checks[] = {"CHECK", "CALL", "SAFE", "TRY", "Check", "Safe"};
    if (starts_with_any(name, other_stems))
        return true;
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        if (span_contains(name, checks[i]))
            return false;
    unsigned char third = (unsigned char)name.data[2];
    if (span_starts(name, span_of("CU")))
        return third == '_' || islower(third);
    return span_starts(name, span_of("cu")) && isupper(third);
}

void untranslated_visit(struct pass *pass, const struct token *name, bool has_cuda_stem)
{
    unsigned char bit;
    struct span text = pass_spelling(pass, name);
    const unsigned char *byte = declared_bit(pass, text, &bit);
    bool is_for_hipcc = !pass->options.is_for_hiprtc;
    if (starts_with_any(text, undefined_macros) ||
        token_among(name, "CUDA_VERSION CUDART_VERSION") ||
        (is_for_hipcc && token_is(name, "__NVCC__")))
        pass_warn(pass, TOPIC_VERSION, name,
                  "has no value under HIP; this use is left as it is, and finds it undefined");
    else if (is_for_hipcc && is_misrounded(name, text))
        pass_warn(pass, TOPIC_NAME, name,
                  "does not round as its name says in HIP; only 'compile --hipify' mends that");
    else if (*byte & bit)
        return;
    else if (starts_with_any(text, library_stems) ||
             (token_is(name + 1, "::") && token_among(name, library_namespaces)))
        pass_warn(pass, TOPIC_LIBRARY, name,
                  "belongs to one of NVIDIA's libraries, which are not translated");
    else if (has_cuda_stem || has_nvidias_form(text))
        pass_warn(pass, TOPIC_NAME, name, "has no known counterpart in HIP; it is left as it is");
}

void untranslated_visit_header(struct pass *pass, const struct token *header, struct span name,
                               bool in_angle_brackets)
{
    if (starts_with_any(name, library_headers) && (in_angle_brackets || !span_contains(name, "/")))
        pass_warn(pass, TOPIC_LIBRARY, header,
                  "has no counterpart in HIP itself; it is left as it is");
}
