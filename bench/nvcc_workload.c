#include "bench/nvcc_workload.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "bench/groups.h"
#include "bench/kernels.h"
#include "bench/nvcc_outputs.h"
#include "common/files.h"

enum { POLL_MICROSECONDS = 50000 };

/* One kernel, written where its framework would put it. */
struct job {
    const char *compiler;
    const char *directory;
    const char *source;
    const char *output;
    const char *options; /* one on each line */
};

/* A daemon that serves a workload, and what has been measured there. */
struct server {
    const char *cache;
    const char *budget; /* or NULL for the default */
    struct samples times;
    uint64_t earlier_uses;
    enum likeness worst;
};

const char *nvcc_path(void)
{
    return text("%s/bin/nvcc", getenv("CUDA_HOME"));
}

static const char *compiler_of(const struct workload *workload)
{
    if (workload->is_hip)
        return "hipcc";
    return nvcc_path();
}

bool workload_is_selected(const char *name)
{
    const char *selected = getenv("WORKLOADS");
    if (!selected || !*selected)
        return true;
    return strstr(text(",%s,", selected), text(",%s,", name)) != NULL;
}

int time_command_in(const char *directory, char **command)
{
    if (chdir(directory) != 0)
        die("cannot enter %s", directory);
    setenv("PWD", directory, 1);
    /* TileLang's headers draw pages of warnings, so messages are shown only after a failure. */
    int own_errors = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    int messages = memfd_create("messages", MFD_CLOEXEC);
    if (own_errors < 0 || messages < 0 || dup2(messages, STDERR_FILENO) < 0)
        die("cannot collect the messages of %s", command[0]);
    int64_t time = try_running((const char *const *)command, NULL, NULL);
    dup2(own_errors, STDERR_FILENO);
    if (time < 0) {
        struct buffer said = {0};
        lseek(messages, 0, SEEK_SET);
        file_read_fd(messages, &said);
        die("%s failed:\n%.*s", command[0], SPAN_ARG(buffer_span(&said)));
    }
    printf("%lld\n", (long long)time);
    return EXIT_SUCCESS;
}

static const char *create_directory(enum placement placement)
{
    const char *place = getenv("PWD");
    char *path = NULL;
    switch (placement) {
    case IN_TEMPORARY_DIRECTORY:
        path = mkdtemp(text("%s/tmpXXXXXX", place));
        break;
    case IN_TIMED_DIRECTORY:
        path = text("%s/tmp/gemm_%u_7168_Normal_%lld000_%d", place, 1024 * next_serial(),
                    (long long)time(NULL), (int)(clock_now() % 1000000));
        break;
    case IN_BUILD_DIRECTORY:
        path = text("%s/extensions/scale", place);
        break;
    }
    if (!path || !directory_create(path))
        die("cannot create a directory in %s", place);
    return path;
}

static struct job write_job(const struct workload *workload, int number)
{
    const char *directory = create_directory(workload->placement);
    struct job job = {compiler_of(workload), directory,
                      text("%s/%s", directory, workload->source_name),
                      text("%s/%s", directory, workload->output_name), workload->options};
    if (workload->is_first_compile)
        job.options = text("-D_ROUND=%u\n%s", next_serial(), job.options);
    harness_write(job.source, workload->source(workload, number));
    return job;
}

/* Compiles `job`, moves the output from its file into `output`, and returns the time. A framework
 * starts once and compiles many kernels, so the start of `warmjit run` itself is not timed. */
static int64_t time_job(const struct job *job, bool is_served, struct buffer *output)
{
    struct buffer words = {0};
    if (is_served) {
        strings_push(&words, harness_built("bin/warmjit"));
        strings_push(&words, "run");
    }
    strings_push(&words, harness_built("bench/bench"));
    strings_push(&words, "--time-in");
    strings_push(&words, job->directory);
    strings_push(&words, job->compiler);
    for (struct span rest = span_of(job->options); rest.size;) {
        struct span option = span_cut(&rest, '\n');
        strings_push(&words, text("%.*s", SPAN_ARG(option)));
    }
    strings_push(&words, job->source);
    strings_push(&words, "-o");
    strings_push(&words, job->output);
    strings_push(&words, NULL);
    int64_t time = time_reported((const char *const *)strings_in(&words, &(size_t){0}), NULL);
    output->size = 0;
    if (!file_read(job->output, output) || unlink(job->output) != 0)
        die("%s has not written %s", job->compiler, job->output);
    buffer_free(&words);
    return time;
}

/* Returns the time of `job` through the current cache. Also waits, untimed, for any self-test or
 * spot check, which would take a core from the next compile. */
static int64_t time_served_job(const struct job *job, struct buffer *output)
{
    uint64_t misses = harness_number(WORDS("stats"), "misses");
    int64_t time = time_job(job, true, output);
    while (harness_number(WORDS("status"), "testing") ||
           harness_number(WORDS("status"), "compiling"))
        usleep(POLL_MICROSECONDS);
    if (harness_number(WORDS("stats"), "misses") == misses)
        die("%s was not a miss", job->source);
    return time;
}

/* Starts the server's daemon, and has the daemon pass the self-test and see the headers. */
static void prepare_server(struct server *server, const struct workload *workload)
{
    struct buffer output = {0};
    const char *setting = NULL;
    if (server->budget)
        setting = text("WARMJIT_SNAPSHOT_SIZE=%s", server->budget);
    harness_use_cache(server->cache);
    time_running(WORDS(harness_built("bin/warmjit"), "start"), setting, NULL);
    struct job job = write_job(workload, 0);
    struct job trivial = {job.compiler, job.directory, text("%s/../trivial.cu", job.directory),
                          job.output, "-cubin"};
    const char *source = make_saxpy().source;
    if (workload->is_hip) {
        trivial.options = job.options;
        source = text("#include <hip/hip_runtime.h>\n%s", source);
    }
    harness_write(trivial.source, source);
    time_served_job(&trivial, &output);
    time_served_job(&job, &output);
    server->earlier_uses = harness_number(WORDS("stats"), "snapshot_uses");
    server->worst = LIKENESS_BYTES;
    buffer_free(&output);
}

/* A daemon stops leaving snapshots that are never used. So each first compile is followed by
 * another kernel, untimed, which also shows that the first compile has left a snapshot. */
static void use_new_snapshot(const struct workload *workload, const struct job *first)
{
    struct buffer output = {0};
    struct job job = write_job(workload, 0);
    job.options = first->options;
    uint64_t uses = harness_number(WORDS("stats"), "snapshot_uses");
    time_served_job(&job, &output);
    if (harness_number(WORDS("stats"), "snapshot_uses") == uses)
        die("%s: the first compile has left no snapshot", workload->work);
    buffer_free(&output);
}

static void serve_and_compare(struct server *server, const struct workload *workload,
                              const struct job *job, struct buffer *expected)
{
    struct buffer output = {0};
    harness_use_cache(server->cache);
    sample_add(&server->times, time_served_job(job, &output));
    enum likeness likeness = nvcc_outputs_compare(expected, &output);
    if (likeness == LIKENESS_NONE ||
        (likeness == LIKENESS_CODE && workload->placement == IN_BUILD_DIRECTORY))
        die("%s: warmjit's output differs from the compiler's", workload->work);
    if (likeness < server->worst)
        server->worst = likeness;
    if (workload->is_first_compile) {
        use_new_snapshot(workload, job);
        server->earlier_uses++;
    }
    buffer_free(&output);
}

static void report_and_stop(struct server *server, const struct workload *workload,
                            int64_t baseline)
{
    harness_use_cache(server->cache);
    uint64_t uses = harness_number(WORDS("stats"), "snapshot_uses") - server->earlier_uses;
    const char *likeness = "same bytes";
    if (server->worst == LIKENESS_CODE)
        likeness = "same code sections";
    const char *work = workload->work;
    double goal = workload->goal;
    if (server->budget)
        work = text("%s, with %s for snapshots", work, server->budget);
    else if (workload->larger_budget)
        goal = 0;
    row_faster(work, sample_median(&server->times),
               text("%.*s (%s; %llu snapshot uses in %d compiles)",
                    SPAN_ARG(path_base(span_of(compiler_of(workload)))), likeness,
                    (unsigned long long)uses, workload->rounds),
               baseline, goal);
    WARMJIT("stop");
}

void workload_measure(const struct workload *workload)
{
    if (!workload_is_selected(workload->name))
        return;
    struct server servers[] = {
        {.cache = text("workload-%u", next_serial())},
        {.cache = text("workload-%u", next_serial()), .budget = workload->larger_budget},
    };
    size_t server_count = 1;
    if (workload->larger_budget)
        server_count = COUNT_OF(servers);
    for (size_t i = 0; i < server_count; i++)
        prepare_server(&servers[i], workload);
    struct samples direct = {0};
    struct buffer expected = {0};
    for (int round = 1; round <= workload->rounds; round++) {
        struct job job = write_job(workload, round);
        sample_add(&direct, time_job(&job, false, &expected));
        for (size_t i = 0; i < server_count; i++)
            serve_and_compare(&servers[i], workload, &job, &expected);
    }
    int64_t baseline = sample_median(&direct);
    for (size_t i = 0; i < server_count; i++)
        report_and_stop(&servers[i], workload, baseline);
    buffer_free(&expected);
}
