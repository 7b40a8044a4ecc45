#include "server/worker/snapshot/program/steps.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>

#include "common/clock.h"
#include "common/descriptor.h"
#include "common/files.h"
#include "server/base/alloc.h"
#include "server/worker/snapshot/inherited_trace.h"
#include "server/worker/snapshot/program/side_by_side.h"
#include "server/worker/snapshot/program/step_snapshot.h"
#include "server/worker/snapshot/report.h"
#include "server/worker/trace/program/known_code.h"
#include "server/worker/trace/trace.h"

enum { STEP_LIMIT = 128 }; /* later steps run in the ordinary way */

/* A child starts within milliseconds, unless the process that was to fork it has been stopped. */
#define START_TIME_LIMIT (10 * SECOND)

/* A step, and what has been done about it. */
struct driven_step {
    struct step step;
    struct paused_step *resumed; /* whose child does the work, or NULL */
    struct paused_step *left;    /* the paused copy that the child has left, or NULL */
    int64_t start_deadline;
    bool has_paused;
    bool is_undecided; /* the child has ended, after using a guess that cannot be judged yet */
    int status;        /* the child's, once it has ended */
};

static struct compile {
    const struct step_ops *ops;
    const struct request *request;
    const struct stage_orders *orders;
    bool leaves_snapshot;
    bool must_check_files; /* the snapshot's files have yet to be compared with the disk */
    struct driven_program program;
    struct stat source;
    struct driven_step steps[STEP_LIMIT];
    unsigned step_count;
    int64_t cpu_time;
    int64_t spared_time;
    const char *hindrance;
} compile;

#define FOREACH_STEP(driven)                         \
    for (struct driven_step *driven = compile.steps; \
         (driven) < compile.steps + compile.step_count; (driven)++)

static _Noreturn void decline(const struct step *step, enum obstacle obstacle, const char *why)
{
    report_obstacle(obstacle, 0, NULL, xformat("%.*s %s", SPAN_ARG(step->command.program), why));
}

/* ---- What the steps do. ---- */

static bool concerns_source(const struct event *event)
{
    return (event->kind == EVENT_READ || event->kind == EVENT_EXAMINED) && !event->cause &&
           event->status.st_dev == compile.source.st_dev &&
           event->status.st_ino == compile.source.st_ino;
}

static bool observe_step(const struct event *event, const char *text)
{
    if (event->step > compile.step_count)
        return false;
    struct step *step = &compile.steps[event->step - 1].step;
    struct span path = span_of(text);
    if (path_is_under(path, span_of(TEMPORARY_ALIAS))) {
        step_note_file(step, event, text);
        return false;
    }
    if (concerns_source(event)) {
        step->source_uses++;
        return false;
    }
    const char *scratch = compile.program.reader->scratch;
    if (path_is_under(path, span_of(compile.program.directory)) &&
        !(scratch && path_is_under(path, span_of(scratch))))
        step->knows_job = true;
    if (event->kind == EVENT_VARIABLE && event->is_before_cut)
        XARRAY_PUSH(&step->unset_variables, xstring(path));
    return event->is_before_cut;
}

/* A step writes its events before its next message, so this reads all that came before a message.
 */
static void read_events(void)
{
    trace_pause(false);
    event_reader_catch_up(compile.program.reader, false);
    trace_pause(true);
}

/* ---- A step starts. ---- */

/* The check takes tens of milliseconds, so the job puts it off until a long step is at work. */
static void check_files_once(void)
{
    if (compile.must_check_files)
        trace_require_same_files(CHECK_DETAILS, compile.orders->rehashes);
    compile.must_check_files = false;
}

static bool find_input(struct step *step)
{
    if (step->description.method == PAUSE_AT_START) {
        step->input = span_of("");
        return true;
    }
    step->input = compile.request->source;
    if (step_reads_source(step))
        return true;
    struct stat status;
    int fd = open(step->description.input, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    void *text = MAP_FAILED;
    if (fstat(fd, &status) == 0) {
        step->input.size = (size_t)status.st_size;
        text = mmap(NULL, step->input.size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);
    }
    close(fd);
    step->input.data = text;
    return text != MAP_FAILED;
}

/* A proxy passes on the child's two streams in turn, which would change their order in one file. */
static bool has_separate_streams(const struct step *step)
{
    struct stat output;
    struct stat errors;
    return step_process_stat(step->proxy_pid, STDOUT_FILENO, &output) &&
           step_process_stat(step->proxy_pid, STDERR_FILENO, &errors) &&
           (output.st_dev != errors.st_dev || output.st_ino != errors.st_ino);
}

static bool find_command(struct step *step, const char *executable)
{
    const char *directory = compile.program.directory;
    if (step->is_planned)
        return step_process_planned_command(step->proxy_pid, step->proxy, executable, directory,
                                            &step->command);
    return step_process_command(step->proxy_pid, directory, &step->command);
}

/* A distribution's Clang is a small executable, whose work is done by libraries. */
static bool add_libraries_to_code(struct step *step)
{
    struct string_list paths = {0};
    if (!step_process_libraries(step->proxy_pid, compile.ops->libraries, &paths))
        return false;
    if (!paths.count)
        return true;
    /* The order of the mappings is the loader's, and so is the same in every process. */
    struct hasher hasher;
    hasher_begin(&hasher);
    hasher_add(&hasher, digest_span(&step->code));
    ARRAY_FOREACH (const char *, path, &paths) {
        struct digest library = known_code_digest(*path);
        hasher_add(&hasher, digest_span(&library));
    }
    step->code = hasher_end(&hasher);
    return true;
}

/* Fills in what the proxy's process shows. Returns false for a step that gets no orders. */
static bool recognise(struct step *step, const char *executable)
{
    if (!find_command(step, executable) ||
        !compile.ops->describe(&step->command, compile.request, &step->description) ||
        !has_separate_streams(step) || !find_input(step))
        return false;
    step->code = known_code_digest(executable);
    struct hasher hasher;
    hasher_begin(&hasher);
    hasher_add(&hasher, digest_span(&step->code));
    hasher_add(&hasher, digest_span(&step->command.digest));
    step->key = hasher_end(&hasher);
    step->own_files = xformat(TEMPORARY_ALIAS "/step-%s", digest_hex(&step->key).text);
    if (!step->is_planned)
        return add_libraries_to_code(step);
    /* Unless a paused step can do the work, the program is started, and then calls the job itself.
     */
    if (compile.leaves_snapshot)
        return false;
    const struct paused_step *paused = step_snapshot_find(step, compile.request);
    if (paused)
        step->code = paused->code;
    return paused;
}

static void resume(struct driven_step *driven, bool may_guess)
{
    driven->step.may_guess = may_guess;
    driven->start_deadline = clock_now() + START_TIME_LIMIT;
    if (!paused_step_resume(driven->resumed, &driven->step))
        decline(&driven->step, OBSTACLE_STALE, "cannot be resumed");
}

static void give_orders(struct driven_step *driven)
{
    struct step *step = &driven->step;
    if (compile.leaves_snapshot)
        step_snapshot_plan_pause(step);
    else
        driven->resumed = step_snapshot_find(step, compile.request);
    if (compile.orders->may_run_beside)
        side_by_side_begin(step);
    if (step->runs_beside)
        side_by_side_offer_guess(step_snapshot_guess());
    driven->start_deadline = clock_now() + START_TIME_LIMIT;

    if (driven->resumed)
        resume(driven, side_by_side_is_running());
    else if (!step->will_pause && !step->runs_beside)
        step_run_plainly(step);
    else if (!step_fork(step))
        decline(step, OBSTACLE_OTHER, "cannot be started");
    if (step->runs_beside)
        step_end_proxy(step, 0, false);
    if (step->description.method != PAUSE_IN_GCC_BUFFER)
        check_files_once();
}

static void take_call(int proxy)
{
    struct step_message started;
    struct step step = {&compile.program, compile.step_count + 1, .proxy = proxy, .child = -1};
    bool is_known = step_link_receive(proxy, &started);
    if (is_known) {
        step.proxy_pid = started.pid;
        step.is_planned = started.kind == STEP_PLANNED;
        is_known = recognise(&step, started.path) && compile.step_count < STEP_LIMIT;
    }
    if (step.description.hindrance)
        compile.hindrance = step.description.hindrance;
    bool is_trusted = is_known && orders_trust(compile.orders, &step.code);
    if (is_known)
        report_step(step.command.program, &step.code,
                    is_trusted ? STEP_NEWS_STARTED : STEP_NEWS_UNTRUSTED);
    if (!is_trusted) {
        step_run_plainly(&step);
        return;
    }
    compile.steps[compile.step_count].step = step;
    give_orders(&compile.steps[compile.step_count++]);
}

/* ---- A step pauses. ---- */

/* A step that runs beside the others takes longest, so its paused copy is worth most. Both front
 * ends read much the same text, and so come to a similar size. */
static uint64_t room_to_leave(uint64_t own_bytes)
{
    FOREACH_STEP(driven)
    if (driven->step.runs_beside && driven->step.will_pause && !driven->has_paused)
        return own_bytes + own_bytes / 4;
    return 0;
}

static void pause_step(struct driven_step *driven, const struct step_message *paused)
{
    driven->has_paused = true;
    /* A paused copy also keeps in use what the proxy has written while it loaded the program. */
    uint64_t bytes = paused->usage.bytes + step_process_written_size(driven->step.proxy_pid);
    driven->left = step_snapshot_add(&driven->step, bytes, room_to_leave(bytes));
    if (driven->left)
        driven->left->cpu = paused->usage.cpu;
}

/* ---- A step ends. ---- */

/* A resumed GCC has the size and the mtime of an earlier source. GCC uses those for __TIMESTAMP__,
 * and under #pragma once if the source, or a copy of it, is included. */
static bool may_have_used_old_status(const struct step *step)
{
    if (step->description.method != PAUSE_IN_GCC_BUFFER)
        return false;
    if (step->source_uses || trace_so_far()->mentions & MENTIONS_TIME)
        return true;
    struct digest source = digest_of(compile.request->source);
    ARRAY_FOREACH (const struct dependency, file, &trace_so_far()->dependencies)
        if (file->state.hashed && digest_equal(&file->state.digest, &source) &&
            !span_is(compile.request->name, file->path))
            return true;
    return false;
}

/* Clang has been told another size and another inode for the source, even if Clang has only paused.
 * A resumed Clang also has the mtime of an earlier source. */
static void check_clang(const struct driven_step *driven)
{
    const struct step *step = &driven->step;
    unsigned expected_uses = 1;
    if (driven->resumed)
        expected_uses = 0;
    if (step->source_uses > expected_uses)
        decline(step, OBSTACLE_OTHER, "has opened the source again");
    if (driven->resumed && trace_so_far()->mentions & MENTIONS_TIME)
        decline(step, OBSTACLE_OTHER, "may have used the date or time");
}

static void check_messages(const struct step *step)
{
    struct buffer messages = {0};
    if (!file_read(step_own_file(step, STEP_ERRORS_ENDING), &messages))
        decline(step, OBSTACLE_OTHER, "has lost its messages");
    for (const char *const *text = compile.ops->doubtful_in_log; *text; text++)
        if (span_contains(xspan(&messages), *text))
            decline(step, OBSTACLE_OTHER, xformat("has said \"%s\"", *text));
}

/* Lets the driver go on past a step whose child has ended, unless the child has relied on a guess
 * that is wrong or may yet prove so. */
static void settle(struct driven_step *driven)
{
    enum guess_state guess = side_by_side_judge_guess(&driven->step);
    driven->is_undecided = guess == GUESS_UNDECIDED;
    if (guess == GUESS_HARMLESS) {
        step_end_proxy(&driven->step, driven->status, true);
    } else if (guess == GUESS_WRONG) {
        step_undo(&driven->step);
        paused_step_remove_files(driven->resumed);
        compile.spared_time -= driven->resumed->cpu;
        resume(driven, false);
    }
}

/* A resumed step may have read a file of the step that has just ended, before the cut and so in an
 * earlier compile. */
static void end_step_beside(const struct step *step, int status)
{
    const char *doubt = side_by_side_end(status);
    if (doubt)
        decline(step, OBSTACLE_BESIDE, doubt);
    FOREACH_STEP(driven)
    if (driven->resumed && &driven->step != step &&
        !paused_step_has_same_files(driven->resumed, side_by_side_is_unfinished))
        decline(&driven->step, OBSTACLE_BESIDE, "has read another file than it would have");
    FOREACH_STEP(driven)
    if (driven->is_undecided)
        settle(driven);
}

static void end_step(struct driven_step *driven, const struct step_message *ended)
{
    struct step *step = &driven->step;
    close(step->child);
    step->child = -1;
    compile.cpu_time += ended->usage.cpu;
    if (driven->left)
        driven->left->spare_bytes = ended->usage.bytes;
    check_messages(step);
    if (step->description.method == PAUSE_IN_CLANG_BUFFER)
        check_clang(driven);
    if (driven->resumed && may_have_used_old_status(step)) {
        driven->resumed = NULL;
        step_run_plainly(step);
        return;
    }
    if (driven->resumed) {
        compile.spared_time += driven->resumed->cpu;
        report_step(step->command.program, &step->code, STEP_NEWS_RESUMED);
    }
    driven->status = ended->usage.status;
    if (step->runs_beside)
        end_step_beside(step, driven->status);
    else
        settle(driven);
}

/* ---- The driver. ---- */

static _Noreturn void lose_child(const struct driven_step *driven)
{
    if (driven->resumed && !driven->step.child_pid)
        decline(&driven->step, OBSTACLE_STALE, "is no longer paused");
    decline(&driven->step, OBSTACLE_OTHER, "has died");
}

static void take_message(struct driven_step *driven)
{
    struct step *step = &driven->step;
    struct step_message message;
    if (!step_link_receive(step->child, &message))
        lose_child(driven);
    if (message.kind == STEP_STARTED) {
        step->child_pid = message.pid;
        event_reader_adopt(compile.program.reader, message.pid);
        return;
    }
    read_events();
    if (message.kind == STEP_PAUSED)
        pause_step(driven, &message);
    else
        end_step(driven, &message);
}

/* Waits for a single round of messages. Returns false if `fd` is readable, or nothing has come. */
static bool serve_once(int fd, int64_t deadline)
{
    enum { WAKE, CALLS, FIRST_CHILD };
    struct pollfd watched[FIRST_CHILD + STEP_LIMIT] = {{fd, POLLIN, 0},
                                                       {compile.program.socket, POLLIN, 0}};
    unsigned count = compile.step_count;
    for (unsigned i = 0; i < count; i++)
        watched[FIRST_CHILD + i] = (struct pollfd){compile.steps[i].step.child, POLLIN, 0};
    int64_t polled = clock_now();
    bool has_news = poll(watched, FIRST_CHILD + count, deadline_timeout(deadline)) > 0;
    for (unsigned i = 0; i < count; i++) {
        struct driven_step *driven = &compile.steps[i];
        if (watched[FIRST_CHILD + i].revents)
            take_message(driven);
        else if (driven->step.child >= 0 && !driven->step.child_pid &&
                 polled > driven->start_deadline)
            lose_child(driven);
    }
    if (watched[CALLS].revents) {
        int proxy = descriptor_receive(compile.program.socket);
        if (proxy >= 0)
            take_call(proxy);
        else
            compile.program.socket = -1; /* every process that could call has ended */
    }
    return has_news && !watched[WAKE].revents;
}

static void serve(int fd, int64_t deadline)
{
    trace_pause(true);
    while (serve_once(fd, deadline))
        continue;
    trace_pause(false);
}

static void begin(const struct driven_program *program)
{
    compile.program = *program;
    program->reader->observe_step = observe_step;
    const char *source = xstring(compile.request->name);
    if (request_is_in_scratch(compile.request))
        source = xformat("%s/%.*s", program->reader->scratch,
                         SPAN_ARG(path_base(compile.request->real_name)));
    if (stat(source, &compile.source) != 0)
        report_unfit("the source has gone");
}

static bool is_busy(void)
{
    FOREACH_STEP(driven)
    if (driven->step.child >= 0)
        return true;
    return false;
}

static void end(void)
{
    if (!side_by_side_merge_messages())
        report_obstacle(OBSTACLE_BESIDE, 0, NULL, "the messages cannot be put in order");
    FOREACH_STEP(driven)
    if (compile.leaves_snapshot && driven->step.description.guessable_output)
        step_snapshot_keep_guess(driven->step.description.guessable_output);
}

bool steps_compile(const struct backend *backend, const struct compile_plan *plan,
                   const struct stage_orders *orders, int *control, struct result *result,
                   struct error *error)
{
    const struct request *request = plan->request;
    *control = -1;
    compile =
        (struct compile){step_ops_for(request->toolchain.compiler), request, .orders = orders};
    compile.must_check_files = step_snapshot_is_inherited();
    if (!request_can_resume(request) || request_mentions(request) & MENTIONS_TIME) {
        if (compile.must_check_files)
            report_unfit("it does not fit the snapshot");
        return backend->compile(plan, result, error);
    }
    compile.leaves_snapshot = step_snapshot_begin(request, orders);
    side_by_side_reset();

    const struct step_driver driver = {compile.ops->programs, begin, serve, is_busy, end};
    struct compile_plan driven_plan = *plan;
    driven_plan.driver = &driver;
    if (!backend->compile(&driven_plan, result, error)) {
        /* Two steps together may need more memory than either does. */
        if (error->kind == ERROR_LIMIT && side_by_side_was_used())
            report_obstacle(OBSTACLE_BESIDE, 0, NULL, error->text);
        return false;
    }
    /* After a failure, the later steps have not run. */
    bool is_whole = !result->status && !result->withheld && trace_is_stable();
    trace_pause(true);
    check_files_once();
    if (compile.leaves_snapshot && is_whole)
        *control = step_snapshot_offer();
    trace_pause(false);
    return true;
}

int64_t steps_cpu_time(void)
{
    return compile.cpu_time;
}

const char *steps_hindrance(void)
{
    return compile.hindrance;
}

int64_t steps_spared_time(void)
{
    return compile.spared_time;
}
