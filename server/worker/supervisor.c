#include "server/worker/supervisor.h"

#include <assert.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "protocol/channel.h"
#include "protocol/spare.h"
#include "protocol/worker.h"
#include "server/worker/job_process.h"
#include "server/worker/job_watch.h"
#include "server/worker/memory/heap.h"
#include "server/worker/memory/prefault.h"

enum {
    CHILD_LIMIT = 8192, /* more than the highest WARMJIT_JOBS */
    /* Indices in `watched`. The socket of children[i] is at FIRST_CHILD + i. */
    CONTROL = 0,
    SIGNALS = 1,
    FIRST_CHILD = 2,
};

static struct job_watch children[CHILD_LIMIT];
static struct pollfd watched[FIRST_CHILD + CHILD_LIMIT];
static size_t child_count;

static struct {
    pid_t pid;
    int fd; /* the socket over which the spare will get its job's socket; -1 if there is no spare */
} spare;
/* Set by each new job, and not by a spare's death. So a spare that is killed for its memory is
 * not replaced at once. */
static bool wants_spare;

/* Sends `error` on a job's socket, without waiting. */
static void send_error(int fd, struct error *error)
{
    struct writer writer = {0};
    frame_error(&writer, 0, error);
    channel_send(&(struct channel){.fd = fd}, &writer, clock_now(), error);
}

/* ---- Starting children. ---- */

/* In a new child: closes the supervisor's descriptors, and sets the process up for a job. */
static void become_child(struct worker *worker, int fd, pid_t parent, bool is_spare)
{
    for (size_t i = 0; i < child_count; i++)
        close(children[i].fd);
    close(watched[CONTROL].fd);
    close(watched[SIGNALS].fd);
    job_process_begin(worker, fd, parent, is_spare);
}

/* A spare takes the next job's page faults in advance. It must not slow a running job or delay a
 * job that has arrived, so it is forked only when a core is free and the control socket is
 * quiet. */
static bool is_time_for_spare(void)
{
    cpu_set_t allowed;
    if (!wants_spare || !prefault_size() || watched[CONTROL].fd < 0 ||
        poll(&watched[CONTROL], 1, 0) != 0)
        return false;
    return !child_count || sched_getaffinity(0, sizeof allowed, &allowed) != 0 ||
           (size_t)CPU_COUNT(&allowed) > child_count;
}

static void announce_spare(void)
{
    struct writer writer = {0};
    frame_begin(&writer, "spare", 0);
    put_uint(put_key(&writer, "size"), prefault_size());
    channel_send(&(struct channel){.fd = WORKER_CONTROL_FD}, &writer, NEVER, &(struct error){0});
}

/* Forks a spare. Returns true in the spare, and false in the supervisor. */
static bool fork_spare(struct worker *worker)
{
    assert(spare.fd < 0);
    int pair[2];
    pid_t parent = getpid();
    wants_spare = false;
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) != 0)
        return false;
    spare.pid = fork();
    if (spare.pid == 0) {
        close(pair[0]);
        become_child(worker, pair[1], parent, true);
        return true;
    }
    close(pair[1]);
    spare.fd = pair[0];
    if (spare.pid > 0)
        announce_spare();
    return false;
}

/* Passes the job's socket `fd` to the spare. Returns the spare's pid, or -1 if there is no spare
 * or the spare has died. */
static pid_t hand_to_spare(int fd)
{
    if (spare.fd < 0)
        return -1;
    bool taken = descriptor_send(spare.fd, fd);
    close(spare.fd);
    spare.fd = -1;
    if (!taken)
        return -1;
    return spare.pid;
}

/* Reads the next byte of the control socket if that is DISMISS_SPARE, and then ends the spare.
 * Returns whether the byte was there. */
static bool take_dismissal(void)
{
    char byte;
    if (recv(WORKER_CONTROL_FD, &byte, 1, MSG_PEEK) != 1 || byte != DISMISS_SPARE)
        return false;
    recv(WORKER_CONTROL_FD, &byte, 1, 0);
    wants_spare = false;
    if (spare.fd >= 0)
        close(spare.fd); /* the spare exits at the end of its socket */
    spare.fd = -1;
    return true;
}

/* Gives the job whose socket is `fd` to the spare, or else to a new child. Returns true in the
 * new child, and false in the supervisor. */
static bool start_job(struct worker *worker, int fd)
{
    pid_t parent = getpid();
    pid_t pid = hand_to_spare(fd);
    errno = EAGAIN; /* the reason to report if there are too many children */
    if (pid < 0 && child_count < CHILD_LIMIT)
        pid = fork();
    if (pid == 0) {
        become_child(worker, fd, parent, false);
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
    assert(child_count < CHILD_LIMIT);
    children[child_count] = (struct job_watch){.pid = pid, .fd = fd};
    watched[FIRST_CHILD + child_count++] = (struct pollfd){fd, POLLRDHUP, 0};
    return false;
}

/* ---- Ending children. ---- */

/* Removes a child that has ended from the tables, and sends an error on its job's socket. The
 * error is sent even after a normal exit. If the job has answered, the error goes unread; if
 * not, the compiler has called exit(). */
static void forget_child(const struct worker *worker, size_t index, const char *temporary,
                         int status)
{
    assert(index < child_count);
    struct error error;
    job_watch_explain_end(&children[index], worker, temporary, status, &error);
    send_error(children[index].fd, &error);
    close(children[index].fd);
    children[index] = children[--child_count];
    watched[FIRST_CHILD + index] = watched[FIRST_CHILD + child_count];
}

/* Returns a child that has ended, and sets `status` as waitpid() would; or returns 0. The child is
 * left to be collected. */
static pid_t find_ended_child(int *status)
{
    siginfo_t ended = {0};
    if (waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) != 0)
        return 0;
    *status = W_EXITCODE(0, ended.si_status);
    if (ended.si_code == CLD_EXITED)
        *status = W_EXITCODE(ended.si_status, 0);
    return ended.si_pid;
}

/* Collects every child that has ended, and removes its directory. Not every child is a job: a
 * warm parent also inherits each snapshot whose job has ended, and later that snapshot's spare. */
static void reap(struct worker *worker)
{
    struct signalfd_siginfo ignored;
    while (read(watched[SIGNALS].fd, &ignored, sizeof ignored) > 0)
        continue;
    int status;
    for (pid_t pid; (pid = find_ended_child(&status)) > 0;) {
        char *temporary = job_process_directory(worker, pid);
        char *spare_directory = job_process_spare_directory(worker, pid);
        for (size_t i = child_count; i-- > 0;)
            if (children[i].pid == pid)
                forget_child(worker, i, temporary, status);
        directory_remove(temporary);
        directory_remove(spare_directory);
        /* Last, so that the warm parent inherits the child if this snapshot is killed meanwhile. */
        waitpid(pid, NULL, 0);
        free(temporary);
        free(spare_directory);
    }
}

/* Kills each job whose socket the other end has closed, or that has broken a limit. The limits
 * are measured again only if `is_check_due`. */
static void enforce_limits(const struct worker *worker, bool is_check_due)
{
    for (size_t i = 0; i < child_count; i++) {
        struct pollfd *socket = &watched[FIRST_CHILD + i];
        if (is_check_due && socket->fd >= 0)
            job_watch_check(&children[i], worker);
        if (socket->revents || job_watch_must_kill(&children[i])) {
            kill(children[i].pid, SIGKILL);
            *socket = (struct pollfd){.fd = -1};
        }
    }
}

/* ---- The loop. ---- */

/* Resets every variable, because a snapshot inherits the values of the supervisor that forked
 * the snapshot's job. */
static void reset(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    watched[CONTROL] = (struct pollfd){WORKER_CONTROL_FD, POLLIN, 0};
    watched[SIGNALS] = (struct pollfd){signalfd(-1, &signals, SFD_NONBLOCK), POLLIN, 0};
    child_count = 0;
    spare.fd = -1;
    wants_spare = true;
}

bool supervise(struct worker *worker)
{
    reset();
    heap_prepare_fork();
    reap(worker);
    int64_t next_check = 0;
    while (watched[SIGNALS].fd >= 0 && (watched[CONTROL].fd >= 0 || child_count)) {
        if (is_time_for_spare() && fork_spare(worker))
            return true;
        if (poll(watched, FIRST_CHILD + child_count, child_count ? JOB_CHECK_MILLISECONDS : -1) < 0)
            continue;
        bool is_check_due = clock_now() >= next_check;
        if (is_check_due)
            next_check = clock_now() + JOB_CHECK_MILLISECONDS * MILLISECOND / 2;
        enforce_limits(worker, is_check_due);
        if (watched[SIGNALS].revents)
            reap(worker);
        if (!watched[CONTROL].revents || take_dismissal())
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
