/* Recordings. One is a directory with a file for each distinct request, so that any number of ranks
 * and nodes can add to it without a lock, and a job that is killed leaves whole files or none.
 *
 *     name = 32 hex digits, from a hash of what tells requests apart; then ".wjr"
 *     file = "warmjit request 1\n", the FNV-1a of the frame (8 bytes, big-endian), the frame
 *
 * The frame is the protocol's, less the fields that protocol/request.h says to omit. */
#ifndef CLIENT_LIB_RECORD_H
#define CLIENT_LIB_RECORD_H

#include "protocol/request.h"

#define RECORD_SUFFIX ".wjr"

/* Does nothing without WARMJIT_RECORD. A failure is printed once, and holds up no compile. */
void record_request(const struct request *request);

/* Reads one file's contents, which `request` then points into. Free the frame's document if it
 * succeeds. */
bool record_parse(struct span bytes, struct frame *frame, struct request *request,
                  struct error *error);

#endif
