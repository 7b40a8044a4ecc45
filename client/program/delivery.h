/* Doing with a result what nvcc would have done: writing its files, and then its two streams. */
#ifndef CLIENT_PROGRAM_DELIVERY_H
#define CLIENT_PROGRAM_DELIVERY_H

#include "client/program/command_line.h"
#include "protocol/result.h"

/* `scratch` is as in struct nvcc_request. If it fails, nothing has been printed, and the real nvcc
 * can say what is wrong. */
bool nvcc_deliver(const struct nvcc_command *command, const char *scratch,
                  const struct result *result, struct error *error);

#endif
