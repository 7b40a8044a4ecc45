#include "server/worker/trace/preload/step_child.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include "common/clock.h"
#include "common/descriptor.h"
#include "common/files.h"
#include "common/process.h"
#include "protocol/request.h"
#include "server/worker/memory/heap.h"
#include "server/worker/memory/pages.h"
#include "server/worker/memory/prefault.h"
#include "server/worker/trace/hooks/hook.h"
#include "server/worker/trace/preload/file_locks.h"
#include "server/worker/trace/preload/pause_in_clang.h"
#include "server/worker/trace/preload/pause_in_gcc.h"
#include "server/worker/trace/preload/pause_in_stream.h"
#include "server/worker/trace/preload/report.h"
#include "server/worker/trace/program/step_link.h"

/* The child's link, and a paused step's control socket, take the place of the socket on which
 * proxies call the job. So the step's own files get the descriptors that they always get. */
enum { LINK_FD = STEPS_FD };

static struct step_message go; /* the latest ORDER_GO */
static pid_t own_pid;
static bool has_paused_at_start;
static int64_t cpu_at_go;
static bool has_left_copy;
static uint64_t unshared_bytes;

static void require(bool has_worked)
{
    if (!has_worked)
        report_abandon();
}

static void move_descriptor(int from, int to, int flags)
{
    if (from != to)
        require(dup3(from, to, flags & O_CLOEXEC) == to && close(from) == 0);
}

/* prefault.c serves the worker's private heap too. A step has no such heap. */
struct span heap_own_extent(void)
{
    return (struct span){"", 0};
}

size_t heap_prefault(size_t offset)
{
    (void)offset;
    return 0;
}

/* ---- Following orders. ---- */

/* Unlike setenv(), this allocates nothing from the step's heap. */
static void replace_variable(char entry[PATH_MAX], const char *name, const char *directory,
                             const char *ending)
{
    if (variable_in(environ, name))
        require(path_format(entry, "%s=%s%s", name, directory, ending) && putenv(entry) == 0);
}

static void enter_job(const struct step_message *order)
{
    static char directory[PATH_MAX];
    static char scratch[PATH_MAX];
    require(real_syscall(SYS_setpgid, 0, order->group) == 0);
    replace_variable(directory, TRACED_DIRECTORY_VARIABLE, order->path, "");
    replace_variable(scratch, TRACED_SCRATCH_VARIABLE, order->path, SCRATCH_ROOT);
}

static void open_file(const struct step_message *order)
{
    if (order->open.fd == AT_FDCWD) {
        require(real_syscall(SYS_chdir, order->path) == 0);
        return;
    }
    int fd = (int)real_syscall(SYS_openat, AT_FDCWD, order->path, order->open.flags, 0600);
    require(fd >= 0);
    if (order->open.offset)
        require(lseek(fd, order->open.offset, SEEK_SET) == order->open.offset);
    move_descriptor(fd, order->open.fd, order->open.flags);
}

static void follow_orders_until_go(void)
{
    for (;;) {
        require(step_link_receive(LINK_FD, &go));
        if (go.kind == ORDER_GO)
            break;
        if (go.kind == ORDER_ENTER)
            enter_job(&go);
        else
            open_file(&go);
    }
    cpu_at_go = clock_cpu();
    file_locks_set_manner(go.go.locks);
    own_pid = (pid_t)real_syscall(SYS_getpid);
    struct step_message started = {STEP_STARTED, .pid = own_pid};
    require(step_link_send(LINK_FD, &started));
}

/* ---- Pausing. ---- */

/* The loop of a paused step. Returns in each child, with the child's link in LINK_FD. */
static void serve_links(int control)
{
    move_descriptor(control, LINK_FD, O_CLOEXEC);
    for (int fd = 0; fd < LINK_FD; fd++)
        close(fd);
    process_close_from(LINK_FD + 1);
    real_syscall(SYS_chdir, "/");
    struct sigaction earlier;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_IGN}, &earlier); /* leave no zombies */
    for (int link; (link = descriptor_receive(LINK_FD)) >= 0; close(link))
        if (fork() == 0) {
            sigaction(SIGCHLD, &earlier, NULL);
            move_descriptor(link, LINK_FD, O_CLOEXEC);
            return;
        }
    _exit(EXIT_SUCCESS);
}

/* A step that reads a stream is a compiler's front end, which goes through all its memory at the
 * end of the input. A preprocessor touches little. */
static void unshare_memory(void)
{
    if (go.go.method == PAUSE_IN_STREAM)
        unshared_bytes = pages_copy_to_huge();
}

/* Forks a paused copy of this process. Returns here, and again in each child of the copy. */
static void leave_copy(void)
{
    int control = descriptor_receive(LINK_FD);
    require(control >= 0);
    prefault_begin();
    pid_t copy = fork();
    if (copy != 0) {
        /* The job kills its own process group at the end. */
        has_left_copy = copy > 0 && real_syscall(SYS_setpgid, copy, copy) == 0;
        close(control);
        unshare_memory();
        return;
    }
    serve_links(control);
    unshare_memory();
    if (prefault_size())
        prefault_until(LINK_FD);
    follow_orders_until_go();
}

/* Runs when the step first needs the input past the cut. Returns the path of the input to go on
 * with, and may do so in another process, for a later job. */
static const char *pause_at_cut(void)
{
    int cause = errno;
    report_mute(true);
    struct step_message message = {
        STEP_PAUSED, .usage = {.cpu = clock_cpu() - cpu_at_go, .bytes = pages_own_size()}};
    require(step_link_send(LINK_FD, &message) && step_link_receive(LINK_FD, &message));
    if (message.kind == ORDER_KEEP)
        leave_copy();
    report_as_step(go.go.number, false);
    report_mute(false);
    errno = cause;
    return go.path;
}

/* ---- Beginning and ending. ---- */

void step_child_note_loaded(void)
{
    has_paused_at_start = go.go.method == PAUSE_AT_START;
    if (has_paused_at_start)
        pause_at_cut();
}

/* The job need not wait for the kernel to free the step's memory. */
static void report_end(int status)
{
    report_mute(true);
    struct step_message ended = {
        STEP_ENDED, .usage = {.status = status & 0xff, .cpu = clock_cpu() - cpu_at_go}};
    if (has_left_copy && prefault_record())
        ended.usage.bytes = MAX(prefault_size(), unshared_bytes);
    step_link_send(LINK_FD, &ended);
}

static _Noreturn void exit_at_once(int status)
{
    for (;;)
        real_syscall(SYS_exit_group, (long)status);
}

/* lld ends in this way, once its files are complete. In a step that has paused at a cut, this may
 * be a crash handler's call, which must not pass for the compiler's answer. */
HOOK(_Noreturn void, _exit, (int status))
{
    if (has_paused_at_start && own_pid == real_syscall(SYS_getpid))
        report_end(status);
    exit_at_once(status);
}

HOOK(_Noreturn void, _Exit, (int status))
{
    hook__exit(status);
}

/* This is the last handler that exit() runs, so the step's files are complete once the streams are
 * flushed. */
static void report_exit(int status, void *unused)
{
    (void)unused;
    fflush(NULL);
    report_end(status);
    exit_at_once(status);
}

void step_child_begin(int link, const char *last_argument)
{
    move_descriptor(link, LINK_FD, O_CLOEXEC);
    follow_orders_until_go();
    require(on_exit(report_exit, NULL) == 0);
    if (go.go.method == PAUSE_IN_STREAM)
        pause_in_stream(go.path, go.go.cut, pause_at_cut);
    else if (go.go.method == PAUSE_IN_GCC_BUFFER)
        require(pause_in_gcc(go.path, go.go.cut, pause_at_cut));
    else if (go.go.method == PAUSE_IN_CLANG_BUFFER)
        require(pause_in_clang(last_argument, go.path, go.go.cut, pause_at_cut));
    report_as_step(go.go.number, go.go.method != PAUSE_NEVER);
}
