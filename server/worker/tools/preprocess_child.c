#include "server/worker/tools/preprocess_child.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/files.h"
#include "common/process.h"
#include "common/syscalls.h"
#include "server/base/alloc.h"
#include "server/base/table.h"
#include "server/worker/trace/hooks/hook.h"
#include "server/worker/trace/trace.h"

enum { EXIT_UNTRACEABLE = 125, EXIT_UNSTARTED = 126, SYSCALL_STOP = SIGTRAP | 0x80 };

/* Linux 5.3's PTRACE_GET_SYSCALL_INFO, which older C libraries do not declare. */
enum { GET_SYSCALL_INFO = 0x420e, SYSCALL_ENTRY = 1 };
struct syscall_info {
    uint8_t op;
    uint32_t architecture;
    uint64_t instruction, stack, number, arguments[6];
};

/* The calls that take a path: which argument it is, and whether the file is read. */
static const struct {
    uint64_t number;
    int path;
    bool reads;
} calls[] = {
    {SYS_execve, 0, true},
    {SYS_openat, 1, true},
    {SYS_newfstatat, 1, false},
    {SYS_statx, 1, false},
    {SYS_faccessat, 1, false},
    {SYS_readlinkat, 1, false},
    {SYSCALL_FACCESSAT2, 1, false},
#ifdef SYS_open
    {SYS_open, 0, true},
    {SYS_stat, 0, false},
    {SYS_lstat, 0, false},
    {SYS_access, 0, false},
    {SYS_readlink, 0, false},
#endif
};

static const char *search_path(void)
{
    const char *path = getenv("PATH");
    return path ? path : "/usr/local/bin:/usr/bin:/bin";
}

const char *child_find(const char *name)
{
    for (struct span rest = span_of(search_path()); rest.size;) {
        struct span directory = span_cut(&rest, ':');
        char *path = xformat("%.*s/%s", SPAN_ARG(directory), name);
        if (span_starts(directory, span_of("/")) && access(path, X_OK) == 0)
            return path;
    }
    return NULL;
}

static long control(long request, pid_t pid, uint64_t address, uint64_t data)
{
    return syscall(SYS_ptrace, request, pid, address, data);
}

/* ---- Recording. ---- */

struct program {
    struct table_entry entry;
    struct dependency dependency;
};

/* A program or library goes past the hooks, which would find "__DATE__" in a preprocessor and so
 * store nothing. It is hashed once in a job, however often it runs. */
static bool record_program(const char *path)
{
    static struct table programs;
    char magic[4];
    struct stat status;
    int fd = (int)real_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_NONBLOCK);
    bool is_program = fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
                      pread(fd, magic, sizeof magic, 0) == sizeof magic &&
                      memcmp(magic, "\177ELF", sizeof magic) == 0;
    if (is_program) {
        struct program *program = table_find(&programs, span_of(path));
        if (!program) {
            program = NEW(struct program);
            bool was_paused = trace_pause(true); /* this looks at the mounts */
            program->dependency =
                (struct dependency){.path = xstring(span_of(path)), path_state_of_fd(fd, NULL)};
            trace_pause(was_paused);
            table_add(&programs, program, span_of(program->dependency.path));
        }
        trace_inherit(&(struct manifest){.dependencies = &program->dependency, .count = 1});
    }
    if (fd >= 0)
        close(fd);
    return is_program;
}

static void record(const struct child *child, const char *path, bool reads)
{
    if (span_starts(span_of(path), child->alias))
        path = xformat("%.*s%s", SPAN_ARG(child->aliased), path + child->alias.size);
    if (!reads) {
        trace_touched(path);
    } else if (!record_program(path)) {
        int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
        if (fd >= 0)
            close(fd);
    }
}

/* Reads whole words at aligned addresses, so as never to cross into a page that is not there. */
static bool fetch_path(pid_t pid, uint64_t address, char path[PATH_MAX])
{
    char word[sizeof(long)];
    for (size_t i = 0; i < PATH_MAX; i++, address++) {
        size_t offset = address % sizeof word;
        if ((!i || !offset) && control(PTRACE_PEEKDATA, pid, address - offset, (uintptr_t)word))
            return false;
        if (!(path[i] = word[offset]))
            return true;
    }
    return false;
}

static bool observe(const struct child *child, pid_t pid)
{
    struct syscall_info call = {0};
    char path[PATH_MAX];
    if (control(GET_SYSCALL_INFO, pid, sizeof call, (uintptr_t)&call) < 0)
        return errno == ESRCH;
    for (size_t i = 0; i < COUNT_OF(calls) && call.op == SYSCALL_ENTRY; i++)
        if (calls[i].number == call.number &&
            fetch_path(pid, call.arguments[calls[i].path], path) && path[0])
            record(child, path, calls[i].reads);
    return true;
}

/* ---- Running. ---- */

static bool redirect(int fd, const char *path, int flags)
{
    int opened = (int)real_syscall(SYS_openat, AT_FDCWD, path, flags, 0600);
    return opened >= 0 && dup2(opened, fd) >= 0;
}

/* It gets no variable that could change its output, such as CPATH. */
static _Noreturn void become(const struct child *child)
{
    char *environment[] = {xformat("PATH=%s", search_path()), "LC_ALL=C", NULL};
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (!redirect(STDIN_FILENO, "/dev/null", O_RDONLY) ||
        !redirect(STDOUT_FILENO, child->out, O_WRONLY | O_CREAT | O_TRUNC) ||
        !redirect(STDERR_FILENO, child->log, O_WRONLY | O_CREAT | O_TRUNC))
        _exit(EXIT_UNSTARTED);
    for (int fd = STDERR_FILENO + 1; fd < TEMPORARY_ALIAS_FD; fd++)
        close(fd);
    process_close_from(TEMPORARY_ALIAS_FD + 1); /* other tools put headers behind that one */
    if (child->traced && (control(PTRACE_TRACEME, 0, 0, 0) != 0 || raise(SIGSTOP) != 0))
        _exit(EXIT_UNTRACEABLE);
    if (child->memory)
        setrlimit(RLIMIT_AS, &(struct rlimit){child->memory, child->memory});
    execve(child->arguments[0], child->arguments, environment);
    _exit(EXIT_UNSTARTED);
}

/* Lets a process that has stopped go on to its next system call. */
static bool resume(const struct child *child, pid_t pid, int signal)
{
    static const unsigned options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK |
                                    PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC |
                                    PTRACE_O_EXITKILL;
    if ((signal == SIGSTOP && control(PTRACE_SETOPTIONS, pid, 0, options) != 0) ||
        (signal == SYSCALL_STOP && !observe(child, pid)))
        return false;
    bool ours = signal == SIGSTOP || signal == SIGTRAP || signal == SYSCALL_STOP;
    return control(PTRACE_SYSCALL, pid, 0, ours ? 0 : (uint64_t)signal) == 0 || errno == ESRCH;
}

bool child_run(const struct child *child, int *status, struct error *error)
{
    pid_t first = fork();
    if (first == 0)
        become(child);
    bool followed = true;
    for (pid_t pid = 0; pid != first || WIFSTOPPED(*status);) {
        if (first < 0 || ((pid = waitpid(-1, status, __WALL)) < 0 && errno != EINTR))
            return error_errno(error, ERROR_HANDBACK, "cannot run %s", child->arguments[0]);
        if (pid > 0 && WIFSTOPPED(*status) && !resume(child, pid, WSTOPSIG(*status))) {
            followed = false;
            kill(pid, SIGKILL);
        }
    }
    int code = WIFEXITED(*status) ? WEXITSTATUS(*status) : 0;
    if (!followed || code == EXIT_UNTRACEABLE)
        return error_set(error, ERROR_HANDBACK,
                         "the daemon cannot see what %s reads: that takes ptrace and Linux 5.3",
                         child->arguments[0]);
    return code != EXIT_UNSTARTED ||
           error_set(error, ERROR_SERVICE, "cannot run %s", child->arguments[0]);
}
