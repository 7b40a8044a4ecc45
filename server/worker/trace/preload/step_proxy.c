#include "server/worker/trace/preload/step_proxy.h"

#include <stdlib.h>
#include <sys/syscall.h>

#include "common/descriptor.h"
#include "common/files.h"
#include "server/worker/trace/hooks/hook.h"
#include "server/worker/trace/hooks/random.h"
#include "server/worker/trace/preload/report.h"
#include "server/worker/trace/preload/step_child.h"
#include "server/worker/trace/program/step_link.h"

static bool is_step(void)
{
    char name[PATH_MAX];
    for (struct span rest = span_of(variable_in(environ, TRACED_STEPS_VARIABLE)); rest.size;)
        if (path_copy(name, span_cut(&rest, ' ')) && program_is(name))
            return true;
    return false;
}

/* Returns a link on which the job has been told of this process, or -1. */
static int call_job(const char *executable)
{
    int pair[2];
    if (!step_link_open(pair))
        return -1;
    struct step_message started = {STEP_STARTED, .pid = (pid_t)real_syscall(SYS_getpid)};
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

static _Noreturn void exit_for_step(const struct step_message *order)
{
    report_mute(true);
    if (*order->path) {
        pass_on(order->path, STEP_OUTPUT_ENDING, STDOUT_FILENO);
        pass_on(order->path, STEP_ERRORS_ENDING, STDERR_FILENO);
    }
    _exit(order->status);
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
    int link = call_job(executable);
    if (link < 0)
        return;
    for (struct step_message order;;) {
        if (!step_link_receive(link, &order))
            report_abandon();
        if (order.kind == ORDER_EXIT)
            exit_for_step(&order);
        if (order.kind == ORDER_RUN && order.fixes_names)
            random_fix(span_of(""));
        if (order.kind == ORDER_RUN)
            break;
        if (fork_child(link, last_argument))
            return;
    }
    close(link);
}
