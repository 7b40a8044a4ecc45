/* Does with a result what the real program would have done: writes the output files, and then
 * prints to standard output and standard error. */
#ifndef CLIENT_PROGRAM_DELIVERY_H
#define CLIENT_PROGRAM_DELIVERY_H

#include "client/program/stand_ins.h"
#include "protocol/result.h"

/* Delivers `result` to the paths that `command` names. After a failure nothing has been printed, so
 * the real program can still run and report what is wrong. */
bool program_deliver(const struct program_command *command, const struct stand_ins *stand_ins,
                     const struct result *result, struct error *error);

#endif
