/* The functions of NVRTC that the shim intercepts. */
#include "client/shim/exports.h"

#define THIS_VENDOR nvrtc_vendor

enum { NVRTC_ERROR_INTERNAL_ERROR = 11 };

#define FUNCTIONS(X)                               \
    PROGRAM_FUNCTIONS(X, nvrtc)                    \
    GETTERS(X, nvrtcGetCUBIN, WJ_OUTPUT_CUBIN)     \
    GETTERS(X, nvrtcGetPTX, WJ_OUTPUT_PTX)         \
    GETTERS(X, nvrtcGetLTOIR, WJ_OUTPUT_LTOIR)     \
    GETTERS(X, nvrtcGetNVVM, WJ_OUTPUT_LTOIR)      \
    GETTERS(X, nvrtcGetOptiXIR, WJ_OUTPUT_OPTIXIR) \
    X(nvrtcGetTileIRSize, handle_unknown, 0)       \
    X(nvrtcGetTileIR, handle_unknown, 0)           \
    X(nvrtcSetFlowCallback, handle_unknown, 0)

FUNCTIONS(EXPORT)

const struct vendor nvrtc_vendor = {
    .compiler = &nvrtc_compiler,
    .prefix = "nvrtc",
    .intercepts = (const struct intercept[]){FUNCTIONS(INTERCEPT){0}},
    .file_names = STRINGS("libnvrtc"),
    .internal_error = NVRTC_ERROR_INTERNAL_ERROR,
    .log_size_counts_nul = true,
};
