#include "server/snapshot/self_test.h"

#include <stdlib.h>

#include "common/clock.h"
#include "server/base/log.h"
#include "server/cache/cached_result.h"
#include "server/snapshot/attempt.h"
#include "server/snapshot/trust.h"

/* This header draws a warning from NVRTC, names a macro in a way that no search of the text would
 * find, and has a symbol whose name is derived from the program's name. */
static const char header[] = "#define JOIN(a, b) a##b\n"
                             "#define WHERE __FILE__\n"
                             "template <class T> __device__ T twice(T x) { return x + x; }\n"
                             "template <class T> __device__ T own(T x) { return x; }\n"
                             "__device__ int first(int x) { int unused; return x; }\n"
                             "namespace { __device__ int hidden = 3; }\n"
                             "struct JOIN(PAS, TED);\n"
                             "#ifdef TESTED\n"
                             "#endif\n";
static const char last_header[] = "#define BASE(kind) __BASE_##kind##__\n"
                                  "__device__ const char *where = BASE(FILE);\n";

/* Each source begins with this line, unless the name must come before all code. */
#define FIRST_LINE "static __device__ int own(int x) { return x + 1; }\n"
#define START "#include \"test.h\"\n"
#define KERNELS                                                                       \
    "template <int n> __global__ void k(const char **s, int *x) {\n"                  \
    "    int idle; *x == 2; *s = WHERE; if (*x);\n"                                   \
    "    *x = [&] { return own(twice(n * LATE)) + first(__LINE__) + hidden++; }();\n" \
    "}\n"                                                                             \
    "__global__ void plain(const char **s, int *x) { *s = WHERE; *x = LATE + hidden++; }"

#define STEP_TIME_LIMIT (120 * SECOND)

enum step {
    STEP_BUILD,
    STEP_PASTED, /* the worker must decline this step and the next two */
    STEP_TESTED,
    STEP_FILE,
    STEP_EXPRESSIONS, /* this step must compile */
    STEP_RESUME,      /* this step and the next must give equal results */
    STEP_PLAIN,
    STEP_STAGED_IR, /* the same for LTO IR, which holds the program's name in other places */
    STEP_PLAIN_IR,
    STEP_COUNT,
};

/* A step uses its own name and value of LATE only if late names or late macros are on trial.
 * Otherwise the step uses those of STEP_BUILD. */
static const struct {
    const char *source;
    const char *name;
    const char *value;
    const char *other_macro;
    unsigned feature; /* the step is skipped unless this feature is on trial */
} steps[STEP_COUNT] = {
    [STEP_BUILD] = {START "__global__ void k() {}\n", "a.cu", "-DLATE=1", NULL, 0},
    [STEP_PASTED] = {START KERNELS, "a.cu", "-DLATE=1", "-DPASTED=int", TRUST_LATE_MACROS},
    [STEP_TESTED] = {START KERNELS, "a.cu", "-DLATE=1", "-DTESTED", TRUST_LATE_MACROS},
    [STEP_FILE] = {START "#include \"last.h\"\n" KERNELS, "a.cu", "-DLATE=1", NULL,
                   TRUST_LATE_NAME},
    [STEP_EXPRESSIONS] = {START KERNELS, "a.cu", "-DLATE=1", NULL, TRUST_LATE_EXPRESSIONS},
    [STEP_RESUME] = {START KERNELS, "an-other.name.cu", "-DLATE=(40 + 2)", NULL, 0},
    [STEP_PLAIN] = {START KERNELS, "an-other.name.cu", "-DLATE=(40 + 2)", NULL, 0},
    [STEP_STAGED_IR] = {START KERNELS, "b.cu", "-DLATE=1", NULL, TRUST_LATE_NAME},
    [STEP_PLAIN_IR] = {START KERNELS, "b.cu", "-DLATE=1", NULL, TRUST_LATE_NAME},
};

/* The sets of features to try. All features come first, since that nearly always passes. */
static const unsigned trials[] = {TRUST_ALL, TRUST_CUTS, TRUST_CUTS | TRUST_LATE_NAME,
                                  TRUST_CUTS | TRUST_LATE_MACROS,
                                  TRUST_CUTS | TRUST_LATE_EXPRESSIONS};

struct self_test {
    LIST_ENTRY(self_test) link;
    struct toolchain *toolchain;
    struct attempt attempt;
    size_t trial;
    enum step step;
    unsigned passed; /* the features of the trials that have passed */
    struct digest family;
    struct outline *outline; /* of the attempt */
    struct packet *resumed;  /* the last staged answer */

    /* The latest request that was compiled without snapshots for want of this test. */
    struct keyed_request keyed;
    struct outline *missed;
};

static LIST_HEAD(, self_test) tests;

static void forget_step(struct self_test *test)
{
    release(test->attempt.packet);
    release(test->outline);
    test->attempt.packet = NULL;
    test->outline = NULL;
}

static void end(struct self_test *test)
{
    LIST_REMOVE(test, link);
    forget_step(test);
    release(test->resumed);
    release(test->keyed.packet);
    release(test->missed);
    release(test->toolchain);
    free(test);
}

static struct parent *parent_of(const struct self_test *test)
{
    return toolchain_parent(test->toolchain, &test->keyed.toolchain);
}

/* ---- After the last trial. ---- */

/* A test that has come to no lasting conclusion leaves no snapshots. */
static void note_inconclusive(const struct self_test *test, unsigned count)
{
    const struct parent *parent = parent_of(test);
    if (!parent)
        return;
    toolchain_note_inconclusive_tests(test->toolchain, count);
    snapshots_forget(parent_serial(parent));
}

static void on_caught_up(struct attempt *attempt, struct packet *last, const struct error *error)
{
    (void)last, (void)error;
    end(CONTAINER_OF(attempt, struct self_test, attempt));
}

/* Records the verdict, and builds the snapshots that the latest request would have left. */
static void conclude(struct self_test *test)
{
    struct parent *parent = parent_of(test);
    struct attempt *attempt = &test->attempt;
    struct stages stages;
    const struct digest *compiler = &test->keyed.toolchain;
    /* A variable of the caller's, such as one that silences warnings, may be at fault. */
    if (test->passed != TRUST_ALL && test->keyed.request.toolchain.environment.count)
        note_inconclusive(test, INCONCLUSIVE_TEST_LIMIT);
    else
        trust_set(compiler, test->keyed.compiler_title, TRUST_TESTED | test->passed);
    if (parent && test->passed != TRUST_ALL)
        snapshots_forget(parent_serial(parent)); /* untested compiles may have left them */
    if (!parent || !stages_plan(&stages, test->missed, parent_serial(parent), trust_of(compiler)) ||
        stages.first_cut >= stages.end_cut ||
        attempts_are_worth_waiting_for(&stages, &(struct attempt_wait){0})) {
        end(test);
        return;
    }
    test->outline = retain(test->missed);
    *attempt = (struct attempt){retain(test->keyed.packet), test->outline, test->toolchain,
                                .builds_only = true, .ended = on_caught_up};
    attempt_start(attempt, parent);
}

/* ---- The steps. ---- */

static bool is_plain(enum step step)
{
    return step == STEP_PLAIN || step == STEP_PLAIN_IR;
}

/* What the step adds to the options, or NULL. */
static const char *option_of(const struct self_test *test, enum step step)
{
    const char *const *for_ir =
        test->keyed.request.toolchain.compiler->output_options[OUTPUT_LTOIR];
    if (step < STEP_STAGED_IR)
        return steps[step].other_macro;
    if (!for_ir)
        return NULL;
    return for_ir[0];
}

/* Returns the next step that applies to this trial and this compiler, or STEP_COUNT. */
static enum step next_step(const struct self_test *test)
{
    enum step step = test->step + 1;
    while (step < STEP_COUNT && (steps[step].feature & ~trials[test->trial] ||
                                 (step >= STEP_STAGED_IR && !option_of(test, step))))
        step++;
    return step;
}

static struct packet *make_packet(const struct self_test *test, unsigned features)
{
    enum step named = STEP_BUILD;
    if (features & TRUST_LATE_NAME)
        named = test->step;
    enum step valued = STEP_BUILD;
    if (features & TRUST_LATE_MACROS)
        valued = test->step;
    struct span options[] = {toolchain_test_option(test->toolchain), span_of("-std=c++17"),
                             span_of(steps[valued].value), span_of(option_of(test, test->step))};
    size_t option_count = COUNT_OF(options);
    if (!option_of(test, test->step))
        option_count--;
    struct span expressions[] = {span_of("k< 2 >"), span_of("k<1>"), span_of("plain")};
    size_t expression_count = COUNT_OF(expressions);
    if (!(features & TRUST_LATE_EXPRESSIONS) || test->step == STEP_BUILD)
        expression_count = 0;
    else if (test->keyed.request.toolchain.compiler->shuffles_expressions &&
             test->step != STEP_EXPRESSIONS)
        expression_count = 1;
    const char *first_line = FIRST_LINE;
    if (test->keyed.request.toolchain.compiler->declarations_keep_name)
        first_line = "";
    char *source = xformat("%s%s", first_line, steps[test->step].source);
    struct request request = {
        .toolchain = test->keyed.request.toolchain,
        .header_names = {(struct span[]){span_of("test.h"), span_of("last.h")}, 2},
        .header_texts = {(struct span[]){span_of(header), span_of(last_header)}, 2},
        .options = {options, option_count},
        .cwd = span_of("/"),
        .name = span_of(steps[named].name),
        .source = span_of(source),
        .name_expressions = {expressions, expression_count},
    };
    struct writer writer = {0};
    struct error error;
    request_put(&writer, 1, &request);
    struct buffer bytes = {0};
    frame_end(&writer, &error);
    writer_flatten(&writer, &bytes);
    writer_free(&writer);
    free(source);
    return packet_parse(bytes, &error);
}

static void drop_snapshots(const struct self_test *test)
{
    for (struct snapshot *snapshot = snapshots_next(NULL), *next; snapshot; snapshot = next) {
        next = snapshots_next(snapshot);
        if (digest_equal(&snapshot->point.family, &test->family))
            snapshot_drop(snapshot);
    }
}

static void on_step_ended(struct attempt *attempt, struct packet *last, const struct error *error);

static void start_step(struct self_test *test)
{
    unsigned features = trials[test->trial];
    struct parent *parent = parent_of(test);
    struct packet *packet = NULL;
    if (parent)
        packet = make_packet(test, features);
    test->attempt.packet = packet;
    struct request request;
    struct error error;
    if (!packet || !request_get(&request, &packet->frame, &error)) {
        end(test);
        return;
    }
    if (test->step == STEP_BUILD || test->step == STEP_STAGED_IR) {
        drop_snapshots(test);
        moment unique = moment_next();
        test->family = digest_of((struct span){(char *)&unique, sizeof unique});
    }
    if (!is_plain(test->step))
        test->outline = outline_for_test(&request, &test->family);
    test->attempt = (struct attempt){packet,
                                     test->outline,
                                     test->toolchain,
                                     .builds_only = test->step == STEP_BUILD,
                                     .test_trust = features,
                                     .time_limit = STEP_TIME_LIMIT,
                                     .ended = on_step_ended};
    attempt_start(&test->attempt, parent);
}

/* The test's kernels must compile, with a warning. */
static bool is_sound(struct span bytes)
{
    struct cached_result *cached = cached_result_copy(bytes, 0);
    bool sound = cached && cached->result.verdict == VERDICT_OK && cached->result.log.size;
    release(cached);
    return sound;
}

/* Judges the worker's last frame for the present step. Returns what is wrong, or NULL. */
static const char *judge(struct self_test *test, struct packet *last)
{
    wire_value body = last->frame.body;
    bool is_declined = span_is(last->frame.type, "declined");
    bool is_built = is_declined && get_uint(get_field(body, "obstacle")) == OBSTACLE_NONE;
    if (test->step == STEP_BUILD && !is_built)
        return "it makes no snapshot";
    if (test->step < STEP_EXPRESSIONS && !is_declined)
        return "it does not show what it has met";
    if (test->step < STEP_EXPRESSIONS)
        return NULL;
    if (is_declined)
        return "a compile was not resumed";
    struct span result = get_bytes(get_field(body, "result"));
    if (!is_sound(result))
        return "its kernel does not compile as it should";
    if (!is_plain(test->step)) {
        release(test->resumed);
        test->resumed = retain(last);
        return NULL;
    }
    if (!span_equal(result, get_bytes(get_field(test->resumed->frame.body, "result"))))
        return "a resumed compile differs from a plain one";
    return NULL;
}

static void end_trial(struct self_test *test, bool passed)
{
    if (passed)
        test->passed |= trials[test->trial];
    /* There is nothing more to learn once all features have passed, or cuts alone have failed. */
    bool is_last = test->passed == TRUST_ALL || (test->trial > 0 && !test->passed) ||
                   test->trial + 1 == COUNT_OF(trials);
    test->trial++;
    test->step = STEP_BUILD;
    if (is_last)
        conclude(test);
    else
        start_step(test);
}

/* A process may be killed from outside, and a disk may be full. Neither is the compiler's fault. */
static bool has_had_bad_luck(const struct self_test *test, const struct packet *last)
{
    bool needs_snapshot = test->step > STEP_BUILD && test->step < STEP_PLAIN;
    return !last || (needs_snapshot && test->attempt.resumed_at <= 0) ||
           get_uint(get_field(last->frame.body, "obstacle")) == OBSTACLE_STALE;
}

static void log_fault(const struct self_test *test, const char *fault, const struct packet *last)
{
    struct span why = span_of("");
    if (last)
        why = get_bytes(get_field(last->frame.body, "why"));
    const char *separator = why.size ? "; " : "";
    log_line("%s fails step %d of trial %zu of the self-test of snapshots: %s%s%.*s",
             test->keyed.compiler_title, test->step + 1, test->trial + 1, fault, separator,
             SPAN_ARG(why));
}

static void on_step_ended(struct attempt *attempt, struct packet *last, const struct error *error)
{
    struct self_test *test = CONTAINER_OF(attempt, struct self_test, attempt);
    bool is_unlucky = has_had_bad_luck(test, last);
    const char *fault = "it has no snapshot";
    if (!is_unlucky)
        fault = judge(test, last);
    else if (error)
        fault = error->text;
    forget_step(test);
    if (fault && parent_of(test))
        log_fault(test, fault, last);
    if (!fault && next_step(test) < STEP_COUNT) {
        test->step = next_step(test);
        start_step(test);
        return;
    }
    drop_snapshots(test);
    if (!is_unlucky) {
        end_trial(test, !fault);
        return;
    }
    note_inconclusive(test, 1);
    end(test);
}

void self_test_consider(struct toolchain *toolchain, const struct keyed_request *keyed,
                        struct outline *outline, bool may_start)
{
    const struct parent *parent = toolchain_parent(toolchain, &keyed->toolchain);
    if (!outline || !parent || !toolchain_can_snapshot(toolchain) || trust_of(&keyed->toolchain))
        return;
    struct self_test *test = LIST_FIRST(&tests);
    while (test && !digest_equal(&test->keyed.toolchain, &keyed->toolchain))
        test = LIST_NEXT(test, link);
    /* Two toolchains may have one identity, and then the first toolchain's test serves both. */
    if (test && test->toolchain != toolchain)
        return;
    if (!test && !may_start)
        return;
    bool is_new = !test;
    if (is_new) {
        test = NEW(struct self_test);
        test->toolchain = retain(toolchain);
        LIST_INSERT_HEAD(&tests, test, link);
    }
    retain(keyed->packet);
    retain(outline);
    release(test->keyed.packet);
    release(test->missed);
    test->keyed = *keyed;
    test->missed = outline;
    if (is_new)
        start_step(test);
}

size_t self_tests_running(void)
{
    size_t count = 0;
    for (const struct self_test *test = LIST_FIRST(&tests); test; test = LIST_NEXT(test, link))
        count++;
    return count;
}
