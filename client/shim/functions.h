/* X(name, handler, item) for every function that the shim exports. */
#ifndef CLIENT_SHIM_FUNCTIONS_H
#define CLIENT_SHIM_FUNCTIONS_H

#define GETTERS(X, name, item) X(name##Size, handle_get_size, item) X(name, handle_get, item)

#define COMPILER_FUNCTIONS(X, prefix)                       \
    X(prefix##CreateProgram, handle_create_program, 0)      \
    X(prefix##DestroyProgram, handle_destroy, 0)            \
    X(prefix##AddNameExpression, handle_name_expression, 0) \
    X(prefix##CompileProgram, handle_compile, 0)            \
    X(prefix##GetLoweredName, handle_lowered_name, 0)       \
    GETTERS(X, prefix##GetProgramLog, ITEM_LOG)

#define NVRTC_FUNCTIONS(X)                         \
    COMPILER_FUNCTIONS(X, nvrtc)                   \
    GETTERS(X, nvrtcGetCUBIN, WJ_OUTPUT_CUBIN)     \
    GETTERS(X, nvrtcGetPTX, WJ_OUTPUT_PTX)         \
    GETTERS(X, nvrtcGetLTOIR, WJ_OUTPUT_LTOIR)     \
    GETTERS(X, nvrtcGetNVVM, WJ_OUTPUT_LTOIR)      \
    GETTERS(X, nvrtcGetOptiXIR, WJ_OUTPUT_OPTIXIR) \
    X(nvrtcGetTileIRSize, handle_unknown, 0)       \
    X(nvrtcGetTileIR, handle_unknown, 0)           \
    X(nvrtcSetFlowCallback, handle_unknown, 0)

/* C callers import each of these as __NAME_MAJOR_MINOR. */
#define NVJITLINK_FUNCTIONS(X)                           \
    X(nvJitLinkCreate, handle_nvjitlink_create, 0)       \
    X(nvJitLinkDestroy, handle_destroy, 0)               \
    X(nvJitLinkAddData, handle_nvjitlink_add_data, 0)    \
    X(nvJitLinkAddFile, handle_nvjitlink_add_file, 0)    \
    X(nvJitLinkComplete, handle_nvjitlink_complete, 0)   \
    GETTERS(X, nvJitLinkGetLinkedCubin, WJ_OUTPUT_CUBIN) \
    GETTERS(X, nvJitLinkGetLinkedPtx, WJ_OUTPUT_PTX)     \
    GETTERS(X, nvJitLinkGetErrorLog, ITEM_LOG)           \
    GETTERS(X, nvJitLinkGetInfoLog, ITEM_INFO_LOG)       \
    X(nvJitLinkGetLinkedLTOIRSize, handle_unknown, 0)    \
    X(nvJitLinkGetLinkedLTOIR, handle_unknown, 0)

#define HIPRTC_FUNCTIONS(X)                           \
    COMPILER_FUNCTIONS(X, hiprtc)                     \
    GETTERS(X, hiprtcGetCode, WJ_OUTPUT_HSACO)        \
    GETTERS(X, hiprtcGetBitcode, WJ_OUTPUT_BITCODE)   \
    X(hiprtcLinkCreate, handle_hiplink_create, 0)     \
    X(hiprtcLinkAddData, handle_hiplink_add_data, 0)  \
    X(hiprtcLinkAddFile, handle_hiplink_add_file, 0)  \
    X(hiprtcLinkComplete, handle_hiplink_complete, 0) \
    X(hiprtcLinkDestroy, handle_hiplink_destroy, 0)

#endif
