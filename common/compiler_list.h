/* The compilers that warmjit serves. Each row X(NAME, name) declares:
 *
 *     COMPILER_NAME   the compiler's id
 *     WARMJIT_NAME    the setting that gives the compiler's path
 *     name_compiler   the compiler's description, defined in protocol/compilers/
 *
 * The comment above each list says what else a row of that list needs. A request that names no
 * compiler goes to the first compiler that knows the request's target. */
#ifndef COMMON_COMPILER_LIST_H
#define COMMON_COMPILER_LIST_H

/* Compilers that are shared libraries:
 *
 *     name_backend    the code that runs the library, in server/worker/compilers/name.c
 *     name_vendor     optional: how the shim intercepts calls, in client/shim/compilers/name.c */
#define LIBRARY_COMPILERS(X) \
    X(NVRTC, nvrtc)          \
    X(NVJITLINK, nvjitlink)  \
    X(HIPRTC, hiprtc)

/* Compilers that are programs:
 *
 *     name_program    the program's descriptor (protocol/program.h), in protocol/compilers/
 *     name_hooks      optional: extra checks in the worker, in server/worker/compilers/name.c */
/* clang-format off */
#define PROGRAM_COMPILERS(X) \
    X(NVCC, nvcc)            \
    X(PTXAS, ptxas)          \
    X(TILEIRAS, tileiras)    \
    X(GCC, gcc)              \
    X(CLANG, clang)          \
    X(HIPCC, hipcc)
/* clang-format on */

/* Every compiler that a worker runs. */
#define COMPILERS(X) LIBRARY_COMPILERS(X) PROGRAM_COMPILERS(X)

/* Adds the compilers that run in the caller's process, which have only an id and a description. */
#define ALL_COMPILERS(X) COMPILERS(X) X(TRITON, triton)

#endif
