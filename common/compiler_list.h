/* The compilers that warmjit serves. Each row X(NAME, name) gives:
 *
 *     COMPILER_NAME   its id
 *     WARMJIT_NAME    the setting that says where it is
 *     name_compiler   its description, in protocol/compilers/name.c
 *     name_backend    what runs it, in server/worker/compilers/name.c
 *     name_vendor     optional: how the shim intercepts it, in client/shim/compilers/name.c
 *
 * A request that names no compiler goes to the first that knows its target. */
#ifndef COMMON_COMPILER_LIST_H
#define COMMON_COMPILER_LIST_H

#define COMPILERS(X)        \
    X(NVRTC, nvrtc)         \
    X(NVJITLINK, nvjitlink) \
    X(HIPRTC, hiprtc)       \
    X(NVCC, nvcc)

/* With those that run in the caller's process, which have only an id and a description. */
#define ALL_COMPILERS(X) COMPILERS(X) X(TRITON, triton)

#endif
