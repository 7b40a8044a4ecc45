/* Below the library: a request's bytes, sockets to the daemon, and the floor that they rest on. */
#ifndef BENCH_RAW_H
#define BENCH_RAW_H

#include "bench/kernels.h"
#include "protocol/request.h"

/* A request from a recording. It is never freed. */
struct recorded {
    struct buffer file;
    struct frame frame;
    struct request request;
};

/* Returns the first in `directory` whose source has `word` in it. */
struct recorded *raw_find(const char *directory, const char *word);

/* The bytes of one hit, each way. */
struct traffic {
    struct buffer request;
    size_t reply_size;
};

struct traffic raw_traffic(const wj_request *request);
/* A blocking socket to the current daemon, which has been greeted. */
int raw_connect(void);
/* Reads one reply, and returns its size. */
size_t raw_receive(int fd);

/* Forks a process that answers each request with a reply's worth of bytes, and does nothing else.
 * Returns a socket to it; it ends when that is closed. */
int floor_open(const struct traffic *traffic);
int64_t time_floor(int fd, const struct traffic *traffic);

#endif
