#include "server/runners/runner.h"

const struct error run_interrupted = {ERROR_HANDBACK, "the compile has made way for others"};
