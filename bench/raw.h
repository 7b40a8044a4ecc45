/* Talks to the daemon without the C library, by sending a request's bytes over a socket. Also has
 * an echo process, whose round trip is the least that a hit could cost. */
#ifndef BENCH_RAW_H
#define BENCH_RAW_H

#include "bench/kernels.h"
#include "protocol/request.h"

/* A request from a recording. The benchmark never frees these. */
struct recorded {
    struct buffer file;
    struct frame frame;
    struct request request;
};

/* Returns the first request in the recording `directory` whose source contains `word`. */
struct recorded *raw_find(const char *directory, const char *word);

/* The bytes that a hit sends, and the size of the reply. */
struct traffic {
    struct buffer request;
    size_t reply_size;
};

struct traffic raw_traffic(const wj_request *request);
/* Returns a blocking socket to the current daemon, after the exchange of `hello` and `welcome`. */
int raw_connect(void);
/* Reads one reply, and returns its size. */
size_t raw_receive(int fd);

/* Forks a process that answers each request with a reply's worth of bytes, and does nothing else.
 * Returns a socket to the process, which exits when the socket is closed. */
int echo_open(const struct traffic *traffic);
/* Returns the time of a round trip to the echo process. */
int64_t time_echo(int fd, const struct traffic *traffic);

#endif
