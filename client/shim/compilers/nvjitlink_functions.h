/* The functions of nvJitLink that the shim intercepts. */
#ifndef CLIENT_SHIM_COMPILERS_NVJITLINK_FUNCTIONS_H
#define CLIENT_SHIM_COMPILERS_NVJITLINK_FUNCTIONS_H

#include "client/shim/function_list.h"

#define NVJITLINK_PREFIX "nvJitLink"

enum { NVJITLINK_INTERNAL_ERROR = 6 };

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

#endif
