/* A packet: the bytes of a received frame together with their parsed form, reference-counted. */
#ifndef SERVER_BASE_PACKET_H
#define SERVER_BASE_PACKET_H

#include "protocol/wire.h"
#include "server/base/alloc.h"

/* The spans in `frame` point into `bytes`, so retain() the packet for as long as a span is used. */
struct packet {
    struct refcount refcount;
    struct buffer bytes;
    struct frame frame;
};

/* Takes ownership of `bytes`, which must be exactly a frame long. Returns a packet for the caller
 * to release(), or NULL if the frame is malformed. */
struct packet *packet_parse(struct buffer bytes, struct error *error);

#endif
