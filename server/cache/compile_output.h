/* What one run of a compiler has produced, in the form that every runner passes to the cache. */
#ifndef SERVER_CACHE_COMPILE_OUTPUT_H
#define SERVER_CACHE_COMPILE_OUTPUT_H

#include "server/base/stream.h"
#include "server/cache/origin.h"

struct compile_output {
    struct packet *packet;        /* owns the bytes of the spans below; retain it to keep them */
    struct span result;           /* protocol/result.h's map, encoded */
    struct span manifest;         /* encoded, without stamps */
    struct span stamped_manifest; /* the same paths, with the stamps that the compiler saw */
    struct span why_unstored;     /* empty if the result may be cached */
    int64_t cpu_time;             /* of a plain compile, which is what a hit can save */
    int64_t spared_time;          /* the part of `cpu_time` that a snapshot has spared this run */
    int64_t wall_time;
    enum entry_origin origin;
};

#endif
