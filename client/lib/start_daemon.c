#include "client/lib/start_daemon.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "client/lib/spawn.h"
#include "common/clock.h"
#include "common/programs.h"
#include "common/units.h"

enum { DAEMON_USAGE_STATUS = 2 };

/* Waits for warmjitd to close standard error, which `messages` reads. warmjitd does so when
 * listening, or after printing the reason for a failure. Then reaps `pid`, which has left the real
 * daemon behind as a child. */
static bool await_daemon(pid_t pid, struct channel *messages, int64_t patience, struct error *error)
{
    int64_t deadline = clock_now() + patience;
    while (channel_wait(messages, POLLIN, deadline, error) && channel_pull(messages, error))
        continue;
    bool hung = error->kind != ERROR_DISCONNECTED;
    if (hung)
        kill(pid, SIGKILL);
    int status = spawn_reap(pid);
    if (hung)
        return error_set(error, ERROR_SERVICE, "warmjitd did not start within %s",
                         units_duration(patience).text);
    struct span text = buffer_span(&messages->in);
    struct span line = span_cut(&text, '\n');
    if (status == 0 || (status < 0 && !line.size))
        return true;
    if (span_starts(line, span_of("warmjitd: ")))
        line = span_from(line, strlen("warmjitd: "));
    if (!line.size)
        line = span_of("warmjitd failed and did not say why");
    enum error_kind kind = status == DAEMON_USAGE_STATUS ? ERROR_INVALID : ERROR_SERVICE;
    return error_set(error, kind, "cannot start the daemon: %.*s", SPAN_ARG(line));
}

static struct spawn describe_daemon(const char *argument, int child_fd)
{
    return (struct spawn){
        .name = "warmjitd", .argument = argument, .child_fd = child_fd, .title = "the daemon"};
}

bool start_daemon(int64_t patience, struct error *error)
{
    struct channel messages;
    bool started = false;
    struct spawn daemon = describe_daemon(DAEMON_SPAWNED, STDERR_FILENO);
    pid_t pid = spawn_program(&daemon, &messages, error);
    if (pid >= 0)
        started = await_daemon(pid, &messages, patience, error);
    channel_close(&messages);
    return started;
}

bool start_daemon_early(int lock, struct channel *channel, struct error *error)
{
    struct spawn daemon = describe_daemon(DAEMON_EARLY, STDERR_FILENO + 1);
    daemon.input = lock;
    return spawn_orphan(&daemon, channel, error);
}

bool start_bundles_daemon(struct channel *channel, struct error *error)
{
    struct spawn daemon = describe_daemon(DAEMON_BUNDLES_ONLY, STDERR_FILENO + 1);
    pid_t pid = spawn_program(&daemon, channel, error);
    if (pid < 0)
        return false;
    spawn_reap(pid); /* this process exits at once, and leaves the daemon behind as a child */
    return true;
}
