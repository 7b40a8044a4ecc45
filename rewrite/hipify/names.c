/* Translates names and headers by the table, and warns of those that it leaves. */
#include <ctype.h>

#include "common/hash.h"
#include "rewrite/hipify/pass.h"
#include "rewrite/hipify/table.h"

/* How the names of NVIDIA's libraries start, and their headers. */
static const char library_stems[] =
    "cublas cufft curand cusparse cusolver cudnn cutensor nccl nvtx nvml nvJitLink CUBLAS_ CUFFT_ "
    "CURAND_ CUSPARSE_ CUSOLVER_ CUDNN_";
static const char library_namespaces[] = "cub cuda nvcuda wmma cutlass";
static const char library_headers[] =
    "cublas cufft curand cusparse cusolver cudnn cutensor nccl nvtx nvToolsExt nvml nvJitLink cub/ "
    "cuda/ cutlass/ cooperative_groups/ mma.h cuda_fp4.h cuda_fp6.h cuda_fp8.h cuda_pipeline";
/* How the rest of the runtime's and the driver's names start, where their form does not show it. */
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
/* How the names of macros start that CUDA defines and HIP does not. */
static const char undefined_macros[] =
    "__CUDACC_VER_ __CUDA_ARCH_ __CUDA_FTZ __CUDA_PREC_ __USE_FAST_MATH__";
/* These have other values in HIP. include/warmjit/device/hipify/intrinsics.h mends them
 * for hiprtc. */
static const char misrounded[] = "__fadd_rn __fsub_rn __fmul_rn __fsqrt_rn __frsqrt_rn __dadd_rn "
                                 "__dsub_rn __dmul_rn";

/* Most names can be passed over on their first two letters. */
static bool may_be_nvidias(struct span name)
{
    static const char starts[][3] = {"cu", "CU", "nv", "NV", "__", "ma", "nc", "wm"};
    for (size_t i = 0; i < COUNT_OF(starts) && name.size > 2; i++)
        if (name.data[0] == starts[i][0] && name.data[1] == starts[i][1])
            return true;
    return false;
}

/* The length of `stem` if the name starts with it, and otherwise 0. */
static size_t match_stem(struct span name, const char *stem)
{
    size_t size = 0;
    while (size < name.size && stem[size] && stem[size] == name.data[size])
        size++;
    return stem[size] ? 0 : size;
}

static bool starts_with_any(struct span name, const char *stems)
{
    for (struct span rest = span_of(stems); rest.size;)
        if (span_starts(name, span_cut(&rest, ' ')))
            return true;
    return false;
}

static bool find_ending(const struct family *family, struct span ending, struct span *hip)
{
    for (struct span rest = span_of(family->endings); rest.size;) {
        struct span word = span_cut(&rest, ' ');
        if (!span_starts(word, ending.size ? ending : span_of("-")))
            continue;
        struct span after = span_from(word, ending.size ? ending.size : 1);
        if (!after.size || *after.data == '=') {
            *hip = after.size ? span_from(after, 1) : (struct span){word.data, ending.size};
            return true;
        }
    }
    return false;
}

/* A program's own cudaErrorCheck() is no part of CUDA. A clash of hashes only costs a warning. */
static unsigned char *declared_bit(struct pass *pass, struct span name, unsigned char *bit)
{
    uint64_t hash = hash_bytes(HASH_SEED, name) >> 16;
    *bit = (unsigned char)(1U << hash % 8);
    return &pass->declared[hash / 8 % sizeof pass->declared];
}

void names_note_declarations(struct pass *pass)
{
    unsigned char bit;
    for (const struct token *name = pass->tokens.items; name->kind != TOKEN_END; name++) {
        if (name->kind != TOKEN_NAME || !may_be_nvidias(name->text))
            continue;
        const struct token *before = name - 1;
        bool follows_type = before->kind == TOKEN_NAME
                                ? !token_is(before - 1, "define") &&
                                      !token_among(before, "return else case const do if elif")
                                : token_among(before, "* &") && before[-1].kind == TOKEN_NAME;
        if (follows_type && name[1].kind != TOKEN_NAME) {
            unsigned char *byte = declared_bit(pass, pass_spelling(pass, name), &bit);
            *byte |= bit;
        }
    }
}

/* Between half and an integer, HIP truncates one way and rounds to the nearest the other. */
static bool is_misrounded(const struct token *name, struct span text)
{
    bool is_directed = span_contains(text, "_rd") || span_contains(text, "_ru");
    if (span_starts(text, span_of("__half2")))
        return is_directed || span_contains(text, "_rn");
    if (span_contains(text, "2half_r") && !span_starts(text, span_of("__float")))
        return is_directed || span_contains(text, "_rz");
    return token_among(name, misrounded);
}

static void warn_if_nvidias(struct pass *pass, const struct token *name, bool is_in_family)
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
    else if (is_in_family)
        pass_warn(pass, TOPIC_NAME, name, "has no known counterpart in HIP; it is left as it is");
}

/* cuda##name. Nothing shows what will be pasted, so the stem alone changes. */
static bool visit_pasted_stem(struct pass *pass, const struct token *name)
{
    for (const struct family *family = hipify_families; family->cuda; family++) {
        if (token_is(name, family->cuda) && islower((unsigned char)*family->cuda) &&
            !token_is(name, "cu")) {
            pass_change(pass, name)->instead = family->hip;
            pass_warn(pass, TOPIC_NAME, name,
                      "starts a pasted name; only that start is translated, so check the rest");
            return true;
        }
    }
    return false;
}

/* Programs have a cudaThis and a CUDA_THAT of their own. A longer stem is a better sign. */
static bool is_telling(const char *stem)
{
    return strlen(stem) > strlen("cuda") && strcmp(stem, "CUDA_") != 0 &&
           strcmp(stem, "NVRTC_") != 0;
}

/* Of a name whose stem is in no family. A program's own CU_CHECK() may be in another file. */
static bool has_nvidias_form(struct span name)
{
    static const char *const checks[] = {"CHECK", "CALL", "SAFE", "TRY", "Check", "Safe"};
    if (starts_with_any(name, other_stems))
        return true;
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        if (span_contains(name, checks[i]))
            return false;
    unsigned char third = (unsigned char)name.data[2];
    return span_starts(name, span_of("CU")) ? third == '_' || islower(third)
                                            : span_starts(name, span_of("cu")) && isupper(third);
}

void names_visit(struct pass *pass, const struct token *name)
{
    struct span text = pass_spelling(pass, name), ending;
    if (!may_be_nvidias(text) || pass_is_settled(pass, name))
        return;
    /* The end of a pasted name is no name. */
    if (token_is(name - 1, "##") || (token_is(name + 1, "##") && visit_pasted_stem(pass, name)))
        return;
    bool is_in_family = false;
    for (const struct family *family = hipify_families; family->cuda; family++) {
        size_t size = match_stem(text, family->cuda);
        if (size && find_ending(family, span_from(text, size), &ending)) {
            struct change *change = pass_change(pass, name);
            change->instead = family->hip;
            change->ending = ending;
            calls_visit(pass, name);
            return;
        }
        is_in_family |= size && is_telling(family->cuda);
    }
    warn_if_nvidias(pass, name, is_in_family || has_nvidias_form(text));
}

void names_visit_header(struct pass *pass, const struct token *header)
{
    struct span text = pass_spelling(pass, header);
    struct span name = {text.data + 1, text.size - 2};
    for (const struct header_name *row = hipify_headers; row->cuda; row++) {
        if (span_is(name, row->cuda) && (*text.data == '<' || !row->is_common)) {
            pass_change(pass, header)->instead = row->hip;
            return;
        }
    }
    if (starts_with_any(name, library_headers) && (*text.data == '<' || !span_contains(name, "/")))
        pass_warn(pass, TOPIC_LIBRARY, header,
                  "has no counterpart in HIP itself; it is left as it is");
}
