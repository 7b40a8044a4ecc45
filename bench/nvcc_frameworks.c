/* The group `nvcc-frameworks`: new kernels through nvcc, with the sources and options of real
 * frameworks. framework_kernels.py gets those from the packages that `deploy/bootstrap.sh
 * frameworks` installs. */
#include <stdlib.h>
#include <unistd.h>

#include "bench/groups.h"
#include "bench/nvcc_workload.h"
#include "common/files.h"

enum { KERNEL_ROUNDS = 5, EXTENSION_ROUNDS = 2 };

static const char *read_generated(const struct workload *workload, const char *name)
{
    struct buffer contents = {0};
    const char *path = text("generated-%s/%s", workload->name, name);
    if (!file_read(path, &contents))
        die("cannot read %s", path);
    const char *copy = text("%s", buffer_span(&contents).data);
    buffer_free(&contents);
    return copy;
}

static const char *generated_source(const struct workload *workload, int number)
{
    return read_generated(workload, text("%d.cu", number));
}

static const struct workload workloads[] = {
    {"tilelang", "New kernel through nvcc: TileLang's GEMMs", generated_source,
     .source_name = "tvm_kernels.cu", .output_name = "tvm_kernels.cubin", .rounds = KERNEL_ROUNDS,
     .goal = 3},
    {"deepgemm", "New kernel through nvcc: DeepGEMM's FP8 kernel, a new shape", generated_source,
     .source_name = "kernel.cu", .output_name = "nvcc_kernel.cubin",
     .placement = IN_TIMED_DIRECTORY, .rounds = KERNEL_ROUNDS, .goal = 2.3},
    {"torch", "`load_inline`'s `cuda.cu`, edited and built again", generated_source,
     .source_name = "cuda.cu", .output_name = "cuda.cuda.o", .placement = IN_BUILD_DIRECTORY,
     .larger_budget = "8G", .rounds = EXTENSION_ROUNDS, .goal = 2},
};

static void generate_and_measure(struct workload workload)
{
    if (access(harness_source(".deps/frameworks-torch.installed"), F_OK) != 0) {
        row_skipped(workload.work, "run `deploy/bootstrap.sh frameworks` first");
        return;
    }
    time_running(WORDS(harness_source(".deps/frameworks/bin/python"),
                       harness_source("bench/framework_kernels.py"), workload.name,
                       text("%d", workload.rounds + 1), text("generated-%s", workload.name)),
                 text("LD_LIBRARY_PATH=%s/lib64", getenv("CUDA_HOME")), NULL);
    workload.options = read_generated(&workload, "options");
    workload_measure(&workload);
}

void bench_nvcc_frameworks(void)
{
    for (size_t i = 0; i < COUNT_OF(workloads); i++)
        if (workload_is_selected(workloads[i].name))
            generate_and_measure(workloads[i]);
}
