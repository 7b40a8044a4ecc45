/* The --keep-caches option, which `warmjit run` and `warmjit env` share. */
#ifndef CLIENT_CLI_KEEP_CACHES_H
#define CLIENT_CLI_KEEP_CACHES_H

#include "client/cli/command.h"

#define KEEP_CACHES_ROW                                                                            \
    FLAG_ROW("--keep-caches", 'k',                                                                 \
             "leave the own caches of CuPy, PyTorch and Triton as they are; the first two can go " \
             "stale")

#endif
