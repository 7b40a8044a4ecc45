/* Describes NVRTC to the shim. */
#include <warmjit/warmjit.h>

#include "client/shim/compile.h"
#include "client/shim/compilers/nvrtc_functions.h"
#include "client/shim/getters.h"
#include "client/shim/vendor.h"

const struct vendor nvrtc_vendor = {
    .compiler = &nvrtc_compiler,
    .prefix = NVRTC_PREFIX,
    .intercepts = (const struct intercept[]){NVRTC_FUNCTIONS(INTERCEPT){0}},
    .file_names = STRINGS("libnvrtc"),
    .internal_error = NVRTC_INTERNAL_ERROR,
    .log_size_counts_nul = true,
};
