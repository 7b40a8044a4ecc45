#include "server/worker/trace/preload/step_proxy.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "common/descriptor.h"
#include "common/files.h"
#include "server/worker/trace/hooks/hook.h"
#include "server/worker/trace/hooks/random.h"
#include "server/worker/trace/preload/report.h"
#include "server/worker/trace/preload/step_child.h"
#include "server/worker/trace/program/step_link.h"

static bool is_driver;

static bool is_step(void)
{
    char name[PATH_MAX];
    for (struct span rest = span_of(variable_in(environ, TRACED_STEPS_VARIABLE)); rest.size;)
        if (path_copy(name, span_cut(&rest, ' ')) && program_is(name))
            return true;
    return false;
}

/* Returns a link on which the job has been told of this process, or -1. */
static int call_job(enum step_message_kind kind, const char *executable)
{
    int pair[2];
    if (!step_link_open(pair))
        return -1;
    struct step_message started = {kind, .pid = (pid_t)real_syscall(SYS_getpid)};
    bool is_sent = path_copy(started.path, span_of(executable)) &&
                   step_link_send(pair[0], &started) && descriptor_send(STEPS_FD, pair[1]);
    close(pair[1]);
    if (is_sent)
        return pair[0];
    close(pair[0]);
    return -1;
}

static void pass_on(const char *start, const char *ending, int fd)
{
    char path[PATH_MAX];
    struct buffer text = {0};
    if (!path_format(path, "%s%s", start, ending) || !file_read(path, &text) ||
        !file_write_fd(fd, buffer_span(&text)))
        report_abandon();
    buffer_free(&text);
}

static void pass_on_streams(const struct step_message *order)
{
    report_mute(true);
    if (*order->path) {
        pass_on(order->path, STEP_OUTPUT_ENDING, STDOUT_FILENO);
        pass_on(order->path, STEP_ERRORS_ENDING, STDERR_FILENO);
    }
    report_mute(false);
}

static struct step_message receive_order(int link)
{
    struct step_message order;
    if (!step_link_receive(link, &order))
        report_abandon();
    return order;
}

/* Returns true in the child, which has then had its orders. */
static bool fork_child(int link, const char *last_argument)
{
    int childs_link = descriptor_receive(link);
    if (childs_link < 0)
        report_abandon();
    if (fork() != 0) {
        close(childs_link); /* if the fork has failed, the job sees the link end */
        return false;
    }
    close(link);
    step_child_begin(childs_link, last_argument);
    return true;
}

void step_begin(const char *executable, const char *last_argument)
{
    if (!is_step())
        return;
    int link = call_job(STEP_STARTED, executable);
    if (link < 0)
        return;
    struct step_message order;
    while ((order = receive_order(link)).kind == ORDER_FORK)
        if (fork_child(link, last_argument))
            return;
    if (order.kind == ORDER_EXIT) {
        pass_on_streams(&order);
        _exit(order.status);
    }
    close(link);
    is_driver = order.is_driver;
    if (is_driver)
        random_fix(span_of(""));
}

/* ---- A driver as the proxy. ---- */

static void send_strings(int link, char *const *strings)
{
    struct buffer text = {0};
    for (; *strings; strings++)
        buffer_append(&text, *strings, strlen(*strings) + 1);
    int file = (int)real_syscall(SYS_memfd_create, "strings", (long)MFD_CLOEXEC);
    if (file < 0 || text.failed || !file_write_fd(file, buffer_span(&text)) ||
        lseek(file, 0, SEEK_SET) != 0 || !descriptor_send(link, file))
        report_abandon();
    close(file);
    buffer_free(&text);
}

/* A fork() would take milliseconds, since a driver has much memory. */
static pid_t start_ended_process(int status)
{
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (child == 0)
        _exit(status);
    if (child < 0)
        report_abandon();
    return child;
}

bool step_resume_instead(const char *executable, char *const *arguments, char *const *environment,
                         pid_t *pid)
{
    if (!is_driver)
        return false;
    int link = call_job(STEP_PLANNED, executable);
    if (link < 0)
        return false;
    send_strings(link, arguments);
    send_strings(link, environment);
    struct step_message order = receive_order(link);
    close(link);
    if (order.kind != ORDER_EXIT)
        return false;
    pass_on_streams(&order);
    *pid = start_ended_process(order.status);
    return true;
}
