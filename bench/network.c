/* The group `network`: hits when the headers are on NFS or Lustre, where each hit must check every
 * header. The file server is imitated by turning inotify off and preloading slow_files.c. */
#include <stdlib.h>

#include "bench/groups.h"
#include "bench/kernels.h"

static void sample(const wj_request *request, int ranks, struct samples *times,
                   struct samples *looks)
{
    uint64_t before = harness_number(WORDS("stats"), "path_checks");
    sample_add(times, time_ranks(request, ranks));
    sample_add(looks, (int64_t)(harness_number(WORDS("stats"), "path_checks") - before));
}

void bench_network(void)
{
    setenv("WARMJIT_WATCH", "0", 1);
    time_running(WORDS(harness_built("bin/warmjitd"), "--detach"),
                 text("LD_PRELOAD=%s", harness_built("lib/libslow_files.so")), NULL);
    unsetenv("WARMJIT_WATCH");
    struct kernel kernel = make_cub();
    wj_request *request = cached_request(&kernel);
    struct samples one = {0}, all = {0}, one_looks = {0}, all_looks = {0};
    for (int round = 0; round < QUICK_ROUNDS; round++) {
        sample(request, 1, &one, &one_looks);
        sample(request, RANKS, &all, &all_looks);
    }
    row_within("CUB hit for 64 ranks at once, on a slow file system", sample_median(&all),
               "For one rank", sample_median(&one), 1.3);
    row_amount("The file server's share of that", (uint64_t)sample_median(&all_looks),
               "For one rank", (uint64_t)sample_median(&one_looks), "looks", 1.3);
    wj_request_free(request);
}
