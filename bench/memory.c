/* The group `memory`: what warmjit's processes hold during and after a CuPy job, what letting go of
 * snapshots costs that job, and whether eight daemons keep to one budget. Memory is the sum of the
 * processes' proportional set sizes (PSS), in which a shared page counts once. */
#include <stdlib.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/groups.h"
#include "bench/kernels.h"
#include "common/files.h"

#define MEBIBYTES(count) ((uint64_t)(count) << 20)
#define JOB \
    WORDS(harness_built("bin/warmjit"), "run", python(), harness_source("bench/cupy_analysis.py"))
/* With a budget this large, the job's snapshots and their spares are all kept. */
#define KEEP_EVERYTHING "WARMJIT_SNAPSHOT_SIZE=32G"

enum { SAMPLE_MICROSECONDS = 100000, TIMED_ROUNDS = 2, DAEMONS = 8, SETTLING_SECONDS = 2 };

/* Returns the PSS of a process and all its descendants, in bytes. */
static uint64_t tree_memory(uint64_t root)
{
    ARRAY(uint64_t) pids = {0};
    struct buffer file = {0};
    uint64_t total = 0;
    ARRAY_PUSH(&pids, root);
    for (size_t i = 0; i < pids.count; i++) {
        unsigned long long pid = pids.items[i];
        file.size = 0;
        file_read(text("/proc/%llu/smaps_rollup", pid), &file);
        const char *line = strstr(buffer_span(&file).data, "\nPss:");
        if (line)
            total += strtoull(line + strlen("\nPss:"), NULL, 10) * 1024;
        file.size = 0;
        file_read(text("/proc/%llu/task/%llu/children", pid, pid), &file);
        for (struct span rest = buffer_span(&file); rest.size;)
            ARRAY_PUSH(&pids, strtoull(span_cut(&rest, ' ').data, NULL, 10));
    }
    buffer_free(&file);
    ARRAY_FREE(&pids);
    return total;
}

static uint64_t daemon_pid(void)
{
    return harness_number(WORDS("status"), "pid");
}

/* ---- Eight daemons. ---- */

/* Each batch job has a daemon of its own, as each container has, and needs no privileges. */
static void enter_batch_job(int number)
{
    setenv("SLURM_JOB_ID", text("%d", number), 1);
}

static uint64_t memory_at_rest(const uint64_t daemons[DAEMONS])
{
    uint64_t total = 0;
    sleep(SETTLING_SECONDS);
    for (int i = 0; i < DAEMONS; i++)
        total += tree_memory(daemons[i]);
    return total;
}

static void compile_cub_kernels(int job)
{
    for (int i = 0; i < 3; i++) {
        struct kernel kernel = make_cub();
        kernel.source = text("%s// job %d\n", kernel.source, job);
        wj_request *request = request_for(&kernel);
        time_request(request, WJ_CACHE_MISS, NULL);
        wj_request_free(request);
    }
}

/* What the snapshots really hold is the memory that `warmjit clear` frees. */
static void eight_daemons(void)
{
    uint64_t daemons[DAEMONS];
    pid_t jobs[DAEMONS];
    harness_use_new_cache();
    for (int i = 0; i < DAEMONS; i++) {
        enter_batch_job(i);
        time_running(WORDS(harness_built("bin/warmjit"), "start"), "WARMJIT_SNAPSHOT_SIZE=1G",
                     NULL);
        daemons[i] = daemon_pid();
        jobs[i] = fork();
        if (jobs[i] == 0) {
            compile_cub_kernels(i);
            _exit(EXIT_SUCCESS);
        }
    }
    for (int i = 0; i < DAEMONS; i++)
        await_success(jobs[i]);
    uint64_t with_snapshots = memory_at_rest(daemons);
    uint64_t accounted = 0;
    for (int i = 0; i < DAEMONS; i++) {
        enter_batch_job(i);
        accounted += harness_number(WORDS("status"), "snapshot_bytes");
    }
    WARMJIT("clear");
    uint64_t held = with_snapshots - memory_at_rest(daemons);
    WARMJIT("stop", "--all");
    unsetenv("SLURM_JOB_ID");
    row_amount("The snapshots of eight daemons that compile CUB at once", held,
               "WARMJIT_SNAPSHOT_SIZE", MEBIBYTES(1024), NULL, 1);
    row_amount("The same snapshots", held, "What the daemons account for", accounted, NULL, 1.1);
}

/* ---- The CuPy job. ---- */

/* Runs the job, and returns the most memory that `daemon` and its descendants were seen to hold. */
static uint64_t peak_during_job(uint64_t daemon)
{
    pid_t job = fork();
    if (job == 0) {
        time_running(JOB, NULL, NULL);
        _exit(EXIT_SUCCESS);
    }
    uint64_t peak = 0;
    int status = -1;
    while (waitpid(job, &status, WNOHANG) == 0) {
        uint64_t now = tree_memory(daemon);
        peak = MAX(peak, now);
        usleep(SAMPLE_MICROSECONDS);
    }
    if (status != 0)
        die("the CuPy job failed");
    return peak;
}

static void job_memory(void)
{
    harness_use_new_cache();
    WARMJIT("start");
    uint64_t daemon = daemon_pid();
    row_amount("Peak memory in a CuPy job", peak_during_job(daemon), "The limit", MEBIBYTES(1024),
               NULL, 1);
    sleep(60);
    row_amount("Memory a minute after that job", tree_memory(daemon), "The limit", MEBIBYTES(400),
               NULL, 1);
    WARMJIT("stop");
}

static int64_t time_job(const char *variable, struct buffer *cubins)
{
    cubins->size = 0;
    harness_use_new_cache();
    claim_idle_memory();
    int64_t time = time_running(JOB, variable, cubins);
    WARMJIT("stop");
    return time;
}

/* These runs are separate from job_memory(), since reading a process's PSS slows the process. */
static void job_time(void)
{
    struct buffer expected = {0}, cubins = {0};
    int64_t ours = 0, baseline = 0;
    for (int round = 0; round < TIMED_ROUNDS; round++) {
        baseline += time_job(KEEP_EVERYTHING, &expected);
        ours += time_job(NULL, &cubins);
        require_same_code(&expected, &cubins);
    }
    row_within("That job from an empty cache, mean", ours / TIMED_ROUNDS, "Keeping every snapshot",
               baseline / TIMED_ROUNDS, 1.05);
    buffer_free(&expected);
    buffer_free(&cubins);
}

void bench_memory(void)
{
    eight_daemons();
    if (!cupy_runs()) {
        row_skipped("Memory in a CuPy job", "CuPy does not run here");
        return;
    }
    unsetenv("HEAVY_KERNELS"); /* the group `cupy` sets this */
    job_memory();
    job_time();
}
