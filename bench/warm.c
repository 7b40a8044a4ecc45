/* The group `warm`: `warmjit warm` on every core, and the size of a bundle of the same kernels. */
#include "bench/direct.h"
#include "bench/groups.h"

enum { KERNELS = 40, ROUNDS = 5 };

/* Writes a plan for new kernels, and returns how long NVRTC takes to compile those kernels in turn.
 */
static int64_t prepare_plan(void)
{
    struct buffer plan = {0};
    struct buffer code = {0};
    int64_t time = 0;
    for (int i = 0; i < KERNELS; i++) {
        struct kernel kernel = make_stencil();
        kernel.name = text("stencil-%d.cu", i);
        harness_write(kernel.name, kernel.source);
        buffer_printf(&plan, "%s --arch sm_90\n", kernel.name);
        time += time_direct(direct_open_nvrtc(), &kernel, &code);
    }
    harness_write("plan", buffer_span(&plan).data);
    buffer_free(&plan);
    buffer_free(&code);
    return time;
}

void bench_warm(void)
{
    struct samples serial = {0};
    struct samples parallel = {0};
    for (int round = 0; round < ROUNDS; round++) {
        sample_add(&serial, prepare_plan());
        WARMJIT("clear");
        sample_add(&parallel, WARMJIT("warm", "plan"));
        if (harness_number(WORDS("stats"), "entries") != KERNELS)
            die("warm has not compiled every kernel");
    }
    uint64_t cores = harness_number(WORDS("status"), "jobs");
    row_faster(text("`warmjit warm`, 40 kernels on %llu cores", (unsigned long long)cores),
               sample_median(&parallel), "Direct, one by one", sample_median(&serial),
               0.85 * (double)cores);
    const char *const *export = WORDS("export", "plan.wjb", "--for", "plan");
    row_amount("Their bundle", harness_number(export, "bytes"), "Their raw size",
               harness_number(export, "raw_bytes"), NULL, 0);
}
