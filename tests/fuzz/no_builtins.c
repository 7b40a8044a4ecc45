/* path_state.c and key.c refer to the embedded device headers, which no target has a use for. */
#include "server/base/builtin.h"

const struct builtin builtins[] = {{0}};
const char builtins_id[] = "";
