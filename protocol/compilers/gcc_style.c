#include "protocol/compilers/gcc_style.h"

const struct option_rule gcc_style_rules[] = {
    {"g0", 0},
    {"gno-*", 0},
    {"gcc-*", 0},
    {"gpu-*", 0},
    {"g*", TRAIT_LINES | TRAIT_DIRECTORY | TRAIT_NO_SNAPSHOT},
    /* Bitcode holds the source's path in a form that cannot be searched. */
    {"flto*", TRAIT_DIRECTORY},
    /* See server/worker/snapshot/compilers/hipcc_steps.c. */
    {"Wunused-macros", TRAIT_NO_SNAPSHOT},
    {"Weverything", TRAIT_NO_SNAPSHOT},
    {0},
};

/* clang-format off */
const char *const gcc_style_libraries[] = {
    "libc.so.6", "libm.so.6", "libgcc_s.so.1", "libstdc++.so.6", "libz.so.1", "libzstd.so.1",
    "libgmp.so.10", "libmpc.so.3", "libmpfr.so.6", "libtinfo.so.6",
    /* These have another version in each release, so the unversioned link has to serve. */
    "libisl.so", "libmpfr.so", "libbfd.so", "libLLVM.so", "libclang-cpp.so",
    NULL,
};
/* clang-format on */
