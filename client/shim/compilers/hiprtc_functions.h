/* The functions of hiprtc that the shim intercepts. */
#ifndef CLIENT_SHIM_COMPILERS_HIPRTC_FUNCTIONS_H
#define CLIENT_SHIM_COMPILERS_HIPRTC_FUNCTIONS_H

#include "client/shim/function_list.h"

#define HIPRTC_PREFIX "hiprtc"

enum { HIPRTC_INTERNAL_ERROR = 11 };

#define HIPRTC_FUNCTIONS(X)                           \
    PROGRAM_FUNCTIONS(X, hiprtc)                      \
    GETTERS(X, hiprtcGetCode, WJ_OUTPUT_HSACO)        \
    GETTERS(X, hiprtcGetBitcode, WJ_OUTPUT_BITCODE)   \
    X(hiprtcLinkCreate, handle_hiplink_create, 0)     \
    X(hiprtcLinkAddData, handle_hiplink_add_data, 0)  \
    X(hiprtcLinkAddFile, handle_hiplink_add_file, 0)  \
    X(hiprtcLinkComplete, handle_hiplink_complete, 0) \
    X(hiprtcLinkDestroy, handle_hiplink_destroy, 0)

#endif
