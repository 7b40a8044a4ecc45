/* `make bench`: each row beside its baseline, interleaved in one run. docs/reference/performance.md
 * has the method. Run it from the root of the source tree. */
#include <stdlib.h>

#include "bench/direct.h"
#include "bench/groups.h"
#include "bench/rewrite.h"
#include "bench/series.h"

static const struct {
    const char *name;
    void (*run)(void);
} groups[] = {
    {"hits", bench_hits},       {"peers", bench_peers},         {"first", bench_first_run},
    {"misses", bench_misses},   {"libraries", bench_libraries}, {"nvcc", bench_nvcc},
    {"cupy", bench_cupy},       {"load", bench_load},           {"scale", bench_scale},
    {"network", bench_network}, {"cluster", bench_cluster},     {"warm", bench_warm},
    {"rewrite", bench_rewrite}, {"upkeep", bench_upkeep},
};

static void run_group(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        if (strcmp(name, groups[i].name) == 0) {
            harness_use_cache(name);
            groups[i].run();
            WARMJIT("stop");
            return;
        }
    }
    die("there is no group called %s", name);
}

int main(int argc, char **argv)
{
    if (argc == 4 && strcmp(argv[1], "--repeat") == 0)
        return repeat_directly(argv[2], (int)strtol(argv[3], NULL, 10));
    if (argc >= 6 && strcmp(argv[1], "--series") == 0)
        return run_series(argv + 2);
    if (argc >= 5 && strcmp(argv[1], "--ranks") == 0)
        return run_ranks(argv + 2);
    harness_open();
    direct_open_nvrtc();
    for (int i = 1; i < argc; i++)
        run_group(argv[i]);
    for (size_t i = 0; argc == 1 && i < COUNT_OF(groups); i++)
        run_group(groups[i].name);
    table_write_chart(harness_built("bench/chart.svg"));
    return EXIT_SUCCESS;
}
