/* The nvcc that a command means when it names none. */
#ifndef CLIENT_CLI_NVCC_H
#define CLIENT_CLI_NVCC_H

#include <limits.h>

#include "common/error.h"

/* Whether a word that is no command of warmjit's names an nvcc, such as /opt/cuda/bin/nvcc. */
bool nvcc_is_named(const char *word);
/* Finds the one that `word` names. "nvcc" is WARMJIT_NVCC, or on PATH, or in a toolkit. */
bool nvcc_locate(const char *word, char path[PATH_MAX], struct error *error);

#endif
