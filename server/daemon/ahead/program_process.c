#include "server/daemon/ahead/program_process.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/files.h"

enum { ANCESTOR_LIMIT = 16 };

struct process_status {
    char name[16];
    char state;
    pid_t parent;
};

static bool read_process_file(pid_t pid, const char *file, struct buffer *text)
{
    char path[PATH_MAX];
    return path_format(path, "/proc/%d/%s", pid, file) && file_read(path, text);
}

static bool read_status(pid_t pid, struct process_status *status)
{
    struct buffer text = {0};
    *status = (struct process_status){0};
    if (read_process_file(pid, "stat", &text) && text.size) {
        const char *open = strchr(text.data, '(');
        const char *close = strrchr(text.data, ')');
        if (open && close > open && strlen(close) > 3) {
            snprintf(status->name, sizeof status->name, "%.*s", (int)(close - open - 1), open + 1);
            status->state = close[2];
            status->parent = (pid_t)strtol(close + 3, NULL, 10);
        }
    }
    buffer_free(&text);
    return status->state != 0;
}

static bool is_one_of(const char *name, const char *const *names, unsigned count)
{
    return span_index(span_of(name), names, count) < count;
}

static bool is_shell(const char *name)
{
    static const char *const shells[] = {"sh", "dash", "bash", "zsh", "ksh", "csh", "tcsh", "fish"};
    return is_one_of(name, shells, COUNT_OF(shells));
}

/* Whether the process's first argument, without any directory, is one of `names`. */
static bool first_argument_is(pid_t pid, const char *const *names, unsigned count)
{
    struct buffer text = {0};
    read_process_file(pid, "cmdline", &text);
    struct span words = buffer_span(&text);
    span_cut(&words, '\0');
    bool is_listed = span_index(path_base(span_cut(&words, '\0')), names, count) < count;
    buffer_free(&text);
    return is_listed;
}

/* Whether the process lives for a single compile. A script that starts with `#!/usr/bin/env` has
 * the name of its interpreter. */
static bool is_compiler_front(pid_t pid, const char *name)
{
    static const char *const fronts[] = {"warmjit",   "ccache",   "sccache", "nvcc",   "hipcc",
                                         "hipcc.bin", "hipcc.pl", "mpicc",   "mpicxx", "mpic++",
                                         "mpiCC",     "cc",       "CC"};
    if (is_shell(name) || strcmp(name, "perl") == 0)
        return first_argument_is(pid, fronts, COUNT_OF(fronts));
    return is_one_of(name, fronts, COUNT_OF(fronts));
}

/* Whether the process is a build tool, or is `sh -c COMMAND` as from system() or popen(). */
static bool is_launcher(pid_t pid, const char *name)
{
    static const char *const builders[] = {"ninja", "make", "gmake"};
    return is_one_of(name, builders, COUNT_OF(builders)) ||
           (is_shell(name) && first_argument_is(pid, (const char *[]){"-c"}, 1));
}

pid_t program_process_of(pid_t client)
{
    pid_t pid = client;
    pid_t launcher = 0;
    struct process_status status;
    for (unsigned depth = 0; depth < ANCESTOR_LIMIT && read_status(pid, &status); depth++) {
        bool is_front = is_compiler_front(pid, status.name);
        bool launches = is_launcher(pid, status.name);
        /* A JIT runs ninja many times, but `make` that was typed at a prompt is the program. */
        if (!is_front && !launches && launcher && is_shell(status.name))
            return launcher;
        if ((!launches && !is_front) || !status.parent)
            break;
        /* A launcher that a front has started lives for a single compile too, except that
         * `warmjit run --summary` waits for a whole job. */
        if (launches)
            launcher = pid;
        else if (strcmp(status.name, "warmjit") != 0)
            launcher = 0;
        pid = status.parent;
    }
    return pid;
}

bool program_process_has_ended(pid_t pid, bool is_thorough)
{
    struct process_status status;
    if (pid <= 0) /* the client is in a PID namespace that the daemon cannot see into */
        return false;
    if (kill(pid, 0) != 0 && errno == ESRCH)
        return true;
    return is_thorough && read_status(pid, &status) && status.state == 'Z';
}
