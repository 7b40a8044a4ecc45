/* Simulates an MPI job: several processes all ask for the same CUB kernel at the same moment.
 *
 *     ranks COUNT INCLUDE_DIRECTORY...
 *
 * One of the directories must hold tuning.h, which defines BLOCK_SIZE. demo.sh runs this
 * program. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <warmjit/warmjit.h>

static const char source[] = "#include <cub/block/block_reduce.cuh>\n"
                             "#include <tuning.h>\n"
                             "extern \"C\" __global__ void sum(const float *in, float *out)\n"
                             "{\n"
                             "    using Reduce = cub::BlockReduce<float, BLOCK_SIZE>;\n"
                             "    __shared__ Reduce::TempStorage storage;\n"
                             "    float total = Reduce(storage).Sum(in[threadIdx.x]);\n"
                             "    if (threadIdx.x == 0)\n"
                             "        *out = total;\n"
                             "}\n";

struct report {
    wj_cache cache;
    double milliseconds;
    size_t size;
};

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

static int run_rank(const wj_request *request, struct report *report)
{
    double start = now();
    wj_result *result = wj_compile(request, WJ_FOREVER);
    report->milliseconds = now() - start;
    report->cache = wj_result_cache(result);
    if (wj_result_code(result, &report->size))
        return EXIT_SUCCESS;
    fprintf(stderr, "%s%s\n", wj_result_log(result), wj_result_message(result));
    return EXIT_FAILURE;
}

static int by_time(const void *a, const void *b)
{
    double difference =
        ((const struct report *)a)->milliseconds - ((const struct report *)b)->milliseconds;
    return (difference > 0) - (difference < 0);
}

static void summarise(struct report *reports, size_t count)
{
    size_t outcomes[WJ_CACHE_BYPASS + 1] = {0};
    for (size_t rank = 0; rank < count; rank++)
        outcomes[reports[rank].cache]++;
    qsort(reports, count, sizeof *reports, by_time);
    printf("%9.2f ms per rank (median): %zu compiled, %zu joined, %zu hit; cubin of %zu bytes\n",
           reports[count / 2].milliseconds, outcomes[WJ_CACHE_MISS] + outcomes[WJ_CACHE_BYPASS],
           outcomes[WJ_CACHE_JOINED], outcomes[WJ_CACHE_HIT], reports[0].size);
}

int main(int argc, char **argv)
{
    size_t count = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
    struct report *reports = mmap(NULL, count * sizeof *reports, PROT_READ | PROT_WRITE,
                                  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (reports == MAP_FAILED) {
        fputs("usage: ranks COUNT INCLUDE_DIRECTORY...\n", stderr);
        return 2;
    }
    wj_request *request = wj_request_new("sum.cu", source);
    wj_request_set_arch(request, "sm_90");
    for (int i = 2; i < argc; i++)
        wj_request_add_include_path(request, argv[i]);

    for (size_t rank = 0; rank < count; rank++)
        if (fork() == 0)
            _exit(run_rank(request, &reports[rank]));
    size_t succeeded = 0;
    for (int status; wait(&status) > 0;)
        succeeded += status == 0;
    wj_request_free(request);
    if (succeeded < count)
        return EXIT_FAILURE;
    summarise(reports, count);
    return EXIT_SUCCESS;
}
