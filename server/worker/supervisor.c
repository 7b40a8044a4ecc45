#include "server/worker/supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "common/process.h"
#include "common/units.h"
#include "protocol/channel.h"
#include "protocol/worker.h"
#include "server/base/alloc.h"
#include "server/worker/compilers/printed.h"
#include "server/worker/memory/heap.h"
#include "server/worker/memory/prefault.h"

enum {
    CHILD_LIMIT = 8192, /* WARMJIT_JOBS at its highest, and some to spare */
    CHECK_MILLISECONDS = 200,
    STOPPED_CHECKS = 10, /* a batch system that suspends a job stops this process too, and sooner */
    /* The first entries of `watched`; each child's socket follows. */
    CONTROL = 0,
    SIGNALS = 1,
    FIRST_CHILD = 2,
};

struct child {
    pid_t pid;
    int fd;
    bool over_memory;
    unsigned stopped; /* for how many checks in a row */
};

static struct child children[CHILD_LIMIT];
static struct pollfd watched[FIRST_CHILD + CHILD_LIMIT];
static size_t child_count;
/* Forked ahead of time. Its job's socket reaches it through `fd`. */
static struct child spare;
static bool awaits_job;  /* in a child */
static bool wants_spare; /* one that is killed for its memory is not replaced at once */

/* Of a child. A spare's is renamed when it gets its job. */
static char *directory_of(const struct worker *worker, pid_t pid, bool is_spare)
{
    return xformat("%s/%s-%d", worker->work_directory, is_spare ? "spare" : "job", pid);
}

static void send_error(int fd, struct error *error)
{
    struct writer writer = {0};
    frame_error(&writer, 0, error);
    channel_send(&(struct channel){.fd = fd}, &writer, clock_now(), error);
}

/* If the node runs out of memory, the kernel should take a compile and not one of the
 * user's ranks. */
static void volunteer_for_oom_killer(void)
{
    int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (fd >= 0) {
        file_write_fd(fd, span_of("1000"));
        close(fd);
    }
}

/* Back ends may take any higher descriptor for themselves. */
static void take_as_control(int fd)
{
    if (fd != WORKER_CONTROL_FD && dup2(fd, WORKER_CONTROL_FD) >= 0)
        close(fd);
}

static void become_job(struct worker *worker, int fd, pid_t parent, bool is_spare)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
    volunteer_for_oom_killer();
    for (size_t i = 0; i < child_count; i++)
        close(children[i].fd);
    close(watched[CONTROL].fd);
    close(watched[SIGNALS].fd);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);

    heap_renew();
    worker->temporary = directory_of(worker, getpid(), is_spare);
    awaits_job = is_spare;
    take_as_control(fd);
}

void supervisor_await_job(struct worker *worker)
{
    if (!awaits_job)
        return;
    prefault_until(WORKER_CONTROL_FD);
    int fd = descriptor_receive(WORKER_CONTROL_FD);
    if (fd < 0)
        _exit(EXIT_SUCCESS);
    take_as_control(fd);
    const char *prepared = worker->temporary;
    worker->temporary = directory_of(worker, getpid(), false);
    if (rename(prepared, worker->temporary) != 0 && errno != ENOENT)
        _exit(EXIT_FAILURE);
}

/* Returns true in the child. So does start_job(). */
static bool fork_spare(struct worker *worker)
{
    int pair[2];
    pid_t parent = getpid();
    wants_spare = false;
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) != 0)
        return false;
    spare.pid = fork();
    if (spare.pid == 0) {
        close(pair[0]);
        become_job(worker, pair[1], parent, true);
        return true;
    }
    close(pair[1]);
    spare.fd = pair[0];
    return false;
}

/* Returns the spare's pid, or -1 if there is none or it has died. */
static pid_t hand_to_spare(int fd)
{
    if (spare.fd < 0)
        return -1;
    bool taken = descriptor_send(spare.fd, fd);
    close(spare.fd);
    spare.fd = -1;
    return taken ? spare.pid : -1;
}

static bool start_job(struct worker *worker, int fd)
{
    pid_t parent = getpid();
    pid_t pid = hand_to_spare(fd);
    errno = EAGAIN;
    if (pid < 0 && child_count < CHILD_LIMIT)
        pid = fork();
    if (pid == 0) {
        become_job(worker, fd, parent, false);
        return true;
    }
    wants_spare = true;
    if (pid < 0) {
        struct error error;
        error_errno(&error, ERROR_HANDBACK, "the worker cannot fork");
        send_error(fd, &error);
        close(fd);
        return false;
    }
    children[child_count] = (struct child){.pid = pid, .fd = fd};
    watched[FIRST_CHILD + child_count++] = (struct pollfd){fd, POLLRDHUP, 0};
    return false;
}

static void report_death(const struct worker *worker, const struct child *child,
                         const char *temporary, int status)
{
    struct error error;
    if (child->over_memory)
        error_set(&error, ERROR_LIMIT, JOB_MEMORY_EXCEEDED, units_size(worker->memory).text);
    else if (child->stopped >= STOPPED_CHECKS)
        error_set(&error, ERROR_WORKER_LOST, "%s was stopped by a signal", worker->info.title);
    else if (WIFSIGNALED(status))
        error_set(&error, ERROR_WORKER_LOST, "%s died: %s", worker->info.title,
                  strsignal(WTERMSIG(status)));
    else /* After an answer no one is listening, and before one the compiler has called exit(). */
        error_set(&error, ERROR_WORKER_LOST, "%s exited with status %d", worker->info.title,
                  WEXITSTATUS(status));
    struct buffer text = {0};
    struct span printed = status ? printed_read(temporary, &text) : span_of("");
    struct span last_words = span_cut(&printed, '\n');
    if (last_words.size)
        error_set(&error, error.kind, "%s (%.*s)", error.text, SPAN_ARG(last_words));
    buffer_free(&text);
    send_error(child->fd, &error);
}

static void forget_child(const struct worker *worker, size_t index, const char *temporary,
                         int status)
{
    report_death(worker, &children[index], temporary, status);
    close(children[index].fd);
    children[index] = children[--child_count];
    watched[FIRST_CHILD + index] = watched[FIRST_CHILD + child_count];
}

/* A warm parent also inherits each snapshot when the job that left it ends, and then its spare. */
static void reap(struct worker *worker)
{
    struct signalfd_siginfo ignored;
    while (read(watched[SIGNALS].fd, &ignored, sizeof ignored) > 0)
        continue;
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        char *temporary = directory_of(worker, pid, false);
        char *prepared = directory_of(worker, pid, true);
        for (size_t i = child_count; i-- > 0;)
            if (children[i].pid == pid)
                forget_child(worker, i, temporary, status);
        directory_remove(temporary);
        directory_remove(prepared);
        free(temporary);
        free(prepared);
    }
}

static void enforce_limits(const struct worker *worker, bool check)
{
    for (size_t i = 0; i < child_count; i++) {
        struct pollfd *socket = &watched[FIRST_CHILD + i];
        if (check && socket->fd >= 0) {
            children[i].over_memory =
                worker->memory && process_memory(children[i].pid) > worker->memory;
            children[i].stopped = process_is_stopped(children[i].pid) ? children[i].stopped + 1 : 0;
        }
        if (socket->revents || children[i].over_memory || children[i].stopped >= STOPPED_CHECKS) {
            kill(children[i].pid, SIGKILL);
            *socket = (struct pollfd){.fd = -1};
        }
    }
}

/* Its page faults are those that the next job would take, but must not slow one that is running. */
static bool is_time_for_spare(void)
{
    cpu_set_t allowed;
    if (!wants_spare || !prefault_size() || watched[CONTROL].fd < 0 ||
        poll(&watched[CONTROL], 1, 0) != 0)
        return false;
    return !child_count || sched_getaffinity(0, sizeof allowed, &allowed) != 0 ||
           (size_t)CPU_COUNT(&allowed) > child_count;
}

static void begin(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    watched[CONTROL] = (struct pollfd){WORKER_CONTROL_FD, POLLIN, 0};
    watched[SIGNALS] = (struct pollfd){signalfd(-1, &signals, SFD_NONBLOCK), POLLIN, 0};
    child_count = 0;
    spare = (struct child){.fd = -1};
    wants_spare = true;
}

bool supervise(struct worker *worker)
{
    begin();
    reap(worker);
    int64_t next_check = 0;
    while (watched[SIGNALS].fd >= 0 && (watched[CONTROL].fd >= 0 || child_count)) {
        if (is_time_for_spare() && fork_spare(worker))
            return true;
        if (poll(watched, FIRST_CHILD + child_count, child_count ? CHECK_MILLISECONDS : -1) < 0)
            continue;
        bool check = clock_now() >= next_check;
        if (check)
            next_check = clock_now() + CHECK_MILLISECONDS * MILLISECOND / 2;
        enforce_limits(worker, check);
        if (watched[SIGNALS].revents)
            reap(worker);
        if (!watched[CONTROL].revents)
            continue;
        int fd = descriptor_receive(WORKER_CONTROL_FD);
        if (fd < 0) {
            close(WORKER_CONTROL_FD);
            watched[CONTROL] = (struct pollfd){.fd = -1};
        } else if (start_job(worker, fd)) {
            return true;
        }
    }
    return false;
}
