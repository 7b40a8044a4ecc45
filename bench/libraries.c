/* The group `libraries`: new kernels on the headers of real libraries, under --std-headers. No
 * run-time compiler accepts those headers by itself, so the baseline is a daemon without snapshots.
 */
#include <stdlib.h>
#include <unistd.h>

#include "bench/groups.h"
#include "bench/kernels.h"
#include "common/files.h"

enum { FIRST_KERNELS = 2 }; /* untimed, while the daemon runs its self-test and takes a snapshot */

static wj_request *new_kernel(const char *library)
{
    struct buffer example = {0};
    if (!file_read(harness_source(text("examples/libraries/%s.cu", library)), &example))
        die("there is no example for %s", library);
    /* The new line goes right after the includes. At the end of the source, the snapshot would
     * cover the example's first kernel too. */
    struct buffer source = {0};
    buffer_append_replacing(&source, buffer_span(&example), ">\n\n",
                            span_of(text(">\n\n__device__ int serial = %u;\n", next_serial())));
    const char *include = harness_source(".deps/libraries/include");
    wj_request *request = request_for(&(struct kernel){
        "kernel.cu",
        buffer_span(&source).data,
        {"-arch=sm_90", "-std=c++20", "-default-device", "-DDEVICE_LAUNCHABLE(f)=f",
         text("-I%s", harness_source("examples/libraries")), text("-I%s", include),
         text("-I%s/eigen3", include)}});
    wj_request_add_tool(request, WJ_TOOL_STD_HEADERS);
    buffer_free(&example);
    buffer_free(&source);
    return request;
}

static void on_headers_of(const char *library, const char *title)
{
    const char *work = text("New kernels on %s's headers", title);
    if (access(harness_source(".deps/libraries"), F_OK) != 0) {
        row_skipped(work, "it has not been fetched");
        return;
    }
    struct samples resumed = {0}, plain = {0};
    struct buffer code = {0}, expected = {0};
    for (int round = -FIRST_KERNELS; round < SLOW_ROUNDS; round++) {
        wj_request *request = new_kernel(library);
        harness_use_cache("libraries");
        int64_t with = time_request(request, WJ_CACHE_MISS, &code);
        harness_use_cache("no-snapshots");
        int64_t without = time_request(request, WJ_CACHE_MISS, &expected);
        require_same_code(&expected, &code);
        if (round >= 0) {
            sample_add(&resumed, with);
            sample_add(&plain, without);
        }
        wj_request_free(request);
    }
    row_faster(work, sample_median(&resumed), "With snapshots off", sample_median(&plain), 0);
    buffer_free(&code);
    buffer_free(&expected);
}

void bench_libraries(void)
{
    harness_use_cache("no-snapshots");
    time_running(WORDS(harness_built("bin/warmjit"), "start"), "WARMJIT_SNAPSHOT_SIZE=0", NULL);
    on_headers_of("eigen", "Eigen");
    on_headers_of("amrex", "AMReX");
    WARMJIT("stop");
    harness_use_cache("libraries");
}
