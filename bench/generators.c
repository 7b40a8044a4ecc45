/* The group `generators`: first runs of programs that generate their kernels, with sources as those
 * programs write them. Each round runs a program with the compiler called directly, and then under
 * `warmjit run` with an empty cache. Nothing is compiled ahead, so the gains are the snapshots'. */
#include <stdlib.h>
#include <unistd.h>

#include "bench/groups.h"
#include "bench/kernels.h"

enum { ROW_LIMIT = 3 };

/* Compares the mean time of the compiles that generators.py gives one of `labels`. */
struct timed_part {
    const char *work;
    const char *labels; /* separated by spaces */
    double goal;
};

struct generator {
    const char *name; /* the argument of generators.py */
    const char *versus;
    int rounds;
    struct timed_part parts[ROW_LIMIT];
};

static const struct generator sweep = {
    "sweep",
    "Direct",
    .rounds = 3,
    {{"Kernel Tuner's sweep on CUB, from the third configuration", "later", 4},
     {"Its second configuration", "second", 0},
     {"All six configurations, daemon start included", "first second later", 0}},
};

static const struct generator deepgemm = {
    "deepgemm",
    "Direct, with NVRTC's own `--pch`",
    .rounds = 3,
    {{"DeepGEMM's NVRTC mode, from the second shape", "second later", 1.1},
     {"All seven shapes, daemon start included", "first second later", 0}},
};

static const struct generator types = {
    "types",
    "CuPy alone",
    .rounds = 3,
    {{"CuPy's float16 kernels", "float16", 1},
     {"CuPy's special functions", "special heavy", 1},
     {"Of those, `digamma`, whose header follows the kernel's types", "heavy", 1}},
};

/* Runs `script` with `argument`, which may be NULL, and replaces `output` with what the script has
 * printed. Returns the time. */
static int64_t run_script(const char *interpreter, const char *script, const char *argument,
                          bool is_served, struct buffer *output)
{
    output->size = 0;
    script = harness_source(script);
    if (is_served)
        harness_use_new_cache();
    claim_idle_memory();
    /* `warmjit run` turns CuPy's disk cache off too, which changes the names of the programs. */
    if (!is_served)
        return time_running(WORDS(interpreter, "-B", script, argument), "CUPY_CACHE_IN_MEMORY=1",
                            output);
    int64_t time = time_running(
        WORDS(harness_built("bin/warmjit"), "run", interpreter, "-B", script, argument),
        "WARMJIT_AHEAD=0", output);
    WARMJIT("stop");
    return time;
}

/* Returns the mean time of the lines of `output` that belong to `part`, and appends their digests
 * to `digests`. */
static int64_t mean_time(struct span output, const struct timed_part *part, struct buffer *digests)
{
    int64_t total = 0;
    int64_t count = 0;
    while (output.size) {
        struct span line = span_cut(&output, '\n');
        struct span label = span_cut(&line, ' ');
        if (!strstr(part->labels, text("%.*s", SPAN_ARG(label))))
            continue;
        total += strtoll(span_cut(&line, ' ').data, NULL, 10);
        count++;
        buffer_append(digests, line.data, line.size);
    }
    if (!count)
        die("nothing was compiled for: %s", part->work);
    return total / count;
}

/* What the runs with warmjit, or those without, have measured. */
struct side {
    struct samples times[ROW_LIMIT];
    struct buffer digests;
};

static void run_round(const struct generator *generator, const char *interpreter, bool is_served,
                      struct side *side)
{
    struct buffer output = {0};
    run_script(interpreter, "bench/generators.py", generator->name, is_served, &output);
    for (size_t i = 0; i < ROW_LIMIT && generator->parts[i].work; i++)
        sample_add(&side->times[i],
                   mean_time(buffer_span(&output), &generator->parts[i], &side->digests));
    buffer_free(&output);
}

static void measure(const struct generator *generator, const char *interpreter)
{
    struct side direct = {0}, served = {0};
    for (int round = 0; round < generator->rounds; round++) {
        run_round(generator, interpreter, false, &direct);
        run_round(generator, interpreter, true, &served);
    }
    require_same_code(&direct.digests, &served.digests);
    for (size_t i = 0; i < ROW_LIMIT && generator->parts[i].work; i++)
        row_faster(generator->parts[i].work, sample_median(&served.times[i]), generator->versus,
                   sample_median(&direct.times[i]), generator->parts[i].goal);
    buffer_free(&direct.digests);
    buffer_free(&served.digests);
}

/* The job is long enough for one round to even out the noise. */
static void whole_cupy_job(void)
{
    struct buffer expected = {0}, cubins = {0};
    int64_t direct = run_script(python(), "bench/cupy_analysis.py", NULL, false, &expected);
    int64_t served = run_script(python(), "bench/cupy_analysis.py", NULL, true, &cubins);
    require_same_code(&expected, &cubins);
    row_faster("A CuPy analysis of over 100 kernels, from start to exit", served, "CuPy alone",
               direct, 2.2);
    buffer_free(&expected);
    buffer_free(&cubins);
}

void bench_generators(void)
{
    measure(&sweep, python());
    if (access(harness_source(".deps/frameworks-torch.installed"), F_OK) == 0)
        measure(&deepgemm, harness_source(".deps/frameworks/bin/python"));
    else
        row_skipped(deepgemm.parts[0].work, "run `deploy/bootstrap.sh frameworks` first");
    if (!cupy_runs()) {
        row_skipped("CuPy's generated kernels", "CuPy does not run here");
        return;
    }
    unsetenv("HEAVY_KERNELS");
    measure(&types, python());
    whole_cupy_job();
}
