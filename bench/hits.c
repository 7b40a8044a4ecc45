/* The group `hits`: hits through the C library, compared with a bare round trip of the same bytes
 * over a socket; the cost of preloading the shim; and the size of the library. */
#include <sys/stat.h>
#include <unistd.h>

#include "bench/groups.h"
#include "bench/raw.h"

/* Short turns, so that both sides meet the same noise. */
enum { TURNS = 200, TURN_LENGTH = 100, STARTS = 1000, LIBRARY_GOAL = 150000 };

static void against_round_trip(const char *what, struct kernel kernel)
{
    wj_request *request = cached_request(&kernel);
    struct traffic traffic = raw_traffic(request);
    struct samples hits = {0};
    struct samples trips = {0};
    int echo = echo_open(&traffic);
    for (int turn = 0; turn < TURNS; turn++) {
        for (int i = 0; i < TURN_LENGTH; i++)
            sample_add(&hits, time_request(request, WJ_CACHE_HIT, NULL));
        for (int i = 0; i < TURN_LENGTH; i++)
            sample_add(&trips, time_echo(echo, &traffic));
    }
    close(echo);
    const char *versus = "A bare socket round trip of the same bytes";
    int64_t slow_hit = sample_quantile(&hits, 0.99);
    int64_t slow_trip = sample_quantile(&trips, 0.99);
    row_within(text("Hit through the C library, %s, p50", what), sample_median(&hits), versus,
               sample_median(&trips), 2);
    row_within(text("Hit through the C library, %s, p99", what), slow_hit, versus, slow_trip, 3);
    buffer_free(&traffic.request);
    wj_request_free(request);
}

static void start_under_shim(void)
{
    const char *preload = text("LD_PRELOAD=%s", harness_built("lib/libwarmjit-shim.so"));
    struct samples with = {0};
    struct samples without = {0};
    for (int round = 0; round < STARTS; round++) {
        sample_add(&with, time_running(WORDS("/bin/true"), preload, NULL));
        sample_add(&without, time_running(WORDS("/bin/true"), NULL, NULL));
    }
    row_within("A program that compiles nothing, with the shim", sample_median(&with), "Without it",
               sample_median(&without), 0);
}

static void library_size(void)
{
    struct stat status;
    time_running(WORDS("strip", "-o", "stripped.so", harness_built("lib/libwarmjit.so")), NULL,
                 NULL);
    if (stat("stripped.so", &status) == 0)
        row_amount("The client library, stripped", (uint64_t)status.st_size, "The limit",
                   LIBRARY_GOAL, NULL, 1);
}

void bench_hits(void)
{
    against_round_trip("saxpy", make_saxpy());
    against_round_trip("CUB", make_cub());
    start_under_shim();
    library_size();
}
