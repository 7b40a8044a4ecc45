/* A relay between two ports on loopback, which counts the HTTP requests that pass. */
#ifndef BENCH_RELAY_H
#define BENCH_RELAY_H

#include <stdatomic.h>
#include <sys/types.h>

struct relay_counts {
    atomic_uint requests;
    /* Requests that are sent together, before any of their replies, make a single round trip. */
    atomic_uint round_trips;
};

struct relay {
    pid_t pid;
    unsigned port;
    struct relay_counts *counts; /* shared with the relay's process; the caller may reset these */
};

/* Returns a socket that listens on a free port of loopback, and sets `*port`. */
int loopback_listen(unsigned *port);
/* Starts a process that passes each connection on to `server_port`. The process ends with the
 * benchmark, unless the caller kills it sooner. */
struct relay relay_start(unsigned server_port);

#endif
