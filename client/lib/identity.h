/* Hashes that tell requests apart on the client, for recordings and reports. An identity is not a
 * cache key: a collision could cost an extra compile, but never give a wrong answer. */
#ifndef CLIENT_LIB_IDENTITY_H
#define CLIENT_LIB_IDENTITY_H

#include "protocol/request.h"

/* A 128-bit FNV-1a hash, as a C string in hexadecimal. */
struct identity {
    char text[33];
};

struct identity identity_of_text(struct span text);
/* Returns the identity of a request in a recording. Leaves out what differs between ranks without
 * changing the kernel, such as the directory of a scratch name. */
struct identity identity_of_request(const struct request *request);
/* Like identity_of_request(), but the same on every node and in every directory: also leaves out
 * the compiler's files and variables, the working directory and the base directories. */
struct identity identity_of_kernel(const struct request *request);

#endif
