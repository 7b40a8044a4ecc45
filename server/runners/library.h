/* The runner for a compiler that is a library. A warm parent keeps the library loaded, and a child
 * of that parent, or of one of its snapshots, compiles each request. */
#ifndef SERVER_RUNNERS_LIBRARY_H
#define SERVER_RUNNERS_LIBRARY_H

#include "server/runners/runner.h"

extern const struct runner_ops library_runner_ops;

#endif
