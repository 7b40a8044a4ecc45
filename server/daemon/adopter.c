#include "server/daemon/adopter.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "common/process.h"
#include "server/daemon/connection.h"

/* A parent that waits by polling, or for SIGCHLD, looks like a parent that is between two commands.
 * Such a parent has this long to start another child. */
#define NEXT_COMMAND_GRACE (3 * SECOND)

/* What the threads of the parent show. */
struct parent_state {
    bool has_this_daemon; /* false if /proc hides the parent, or is of another pid namespace */
    bool has_other_child; /* other than a warmjit daemon */
    bool is_in_wait;      /* a thread is blocked in wait() or the like */
};

static void read_thread_file(pid_t parent, const char *thread, const char *name,
                             struct buffer *text)
{
    char path[PATH_MAX];
    if (path_format(path, "/proc/%d/task/%s/%s", parent, thread, name))
        file_read(path, text);
}

static void inspect_thread(pid_t parent, const char *thread, struct parent_state *state)
{
    struct buffer children = {0};
    read_thread_file(parent, thread, "children", &children);
    for (struct span rest = buffer_span(&children); rest.size && !state->has_other_child;) {
        pid_t child = (pid_t)strtol(span_cut(&rest, ' ').data, NULL, 10);
        if (child == getpid())
            state->has_this_daemon = true;
        else if (!process_is_named(child, "warmjitd"))
            state->has_other_child = true;
    }
    buffer_free(&children);

    struct buffer blocked_in = {0};
    read_thread_file(parent, thread, "wchan", &blocked_in);
    if (span_is(buffer_span(&blocked_in), "do_wait"))
        state->is_in_wait = true;
    buffer_free(&blocked_in);
}

static struct parent_state inspect_parent(pid_t parent)
{
    struct parent_state state = {0};
    char path[PATH_MAX];
    path_format(path, "/proc/%d/task", parent);
    DIR *threads = opendir(path);
    if (!threads)
        return state;
    for (const struct dirent *entry; !state.has_other_child && (entry = readdir(threads));)
        if (entry->d_name[0] != '.')
            inspect_thread(parent, entry->d_name, &state);
    closedir(threads);
    return state;
}

/* Returns whether `parent` has a reason to live on with no child of its own: `parent` is a
 * container's `sleep infinity`, a user's service manager, or a client that is still at work. */
static bool lives_without_children(pid_t parent)
{
    return parent == 1 || process_is_named(parent, "systemd") || connections_include(parent);
}

bool adopter_is_waiting(int64_t now)
{
    static int64_t alone_since = NEVER;
    pid_t parent = getppid();
    struct parent_state state = inspect_parent(parent);
    bool alone = state.has_this_daemon && !state.has_other_child;
    if (alone && state.is_in_wait) /* unless the wait is for a child that has only just started */
        return !inspect_parent(parent).has_other_child;
    if (!alone || lives_without_children(parent)) {
        alone_since = NEVER;
        return false;
    }
    alone_since = deadline_earlier(alone_since, now);
    return now - alone_since >= NEXT_COMMAND_GRACE;
}
