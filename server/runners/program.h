/* The runner for a compiler that is a program. A child of the warm parent starts the program under
 * the tracer. A program can take gigabytes, so each run must also pass the memory gate. */
#ifndef SERVER_RUNNERS_PROGRAM_H
#define SERVER_RUNNERS_PROGRAM_H

#include "server/runners/runner.h"

extern const struct runner_ops program_runner_ops;

#endif
