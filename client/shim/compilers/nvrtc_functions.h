/* The functions of NVRTC that the shim intercepts. */
#ifndef CLIENT_SHIM_COMPILERS_NVRTC_FUNCTIONS_H
#define CLIENT_SHIM_COMPILERS_NVRTC_FUNCTIONS_H

#include "client/shim/function_list.h"

#define NVRTC_PREFIX "nvrtc"

enum { NVRTC_INTERNAL_ERROR = 11 };

#define NVRTC_FUNCTIONS(X)                         \
    PROGRAM_FUNCTIONS(X, nvrtc)                    \
    GETTERS(X, nvrtcGetCUBIN, WJ_OUTPUT_CUBIN)     \
    GETTERS(X, nvrtcGetPTX, WJ_OUTPUT_PTX)         \
    GETTERS(X, nvrtcGetLTOIR, WJ_OUTPUT_LTOIR)     \
    GETTERS(X, nvrtcGetNVVM, WJ_OUTPUT_LTOIR)      \
    GETTERS(X, nvrtcGetOptiXIR, WJ_OUTPUT_OPTIXIR) \
    X(nvrtcGetTileIRSize, handle_unknown, 0)       \
    X(nvrtcGetTileIR, handle_unknown, 0)           \
    X(nvrtcSetFlowCallback, handle_unknown, 0)

#endif
