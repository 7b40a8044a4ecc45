#include "server/base/packet.h"

#include <stdlib.h>

static void destroy_packet(struct refcount *refcount)
{
    struct packet *packet = (struct packet *)refcount;
    document_free(&packet->frame.document);
    buffer_free(&packet->bytes);
    free(packet);
}

struct packet *packet_parse(struct buffer bytes, struct error *error)
{
    struct packet *packet = NEW(struct packet);
    packet->refcount = (struct refcount){1, destroy_packet};
    packet->bytes = bytes;
    if (frame_parse(&packet->frame, xspan(&bytes), error))
        return packet;
    destroy_packet(&packet->refcount);
    return NULL;
}
