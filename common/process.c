#include "common/process.h"

#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/files.h"
#include "common/syscalls.h"

void process_close_from(int first)
{
    if (syscall(SYSCALL_CLOSE_RANGE, first, ~0U, 0) == 0)
        return;
    DIR *listing = opendir("/proc/self/fd");
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd >= first && fd != dirfd(listing))
            close(fd);
    }
    closedir(listing);
}

void process_reset_signals(void)
{
    for (int number = 1; number < SIGRTMIN; number++)
        signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

bool process_is_stopped(pid_t child)
{
    siginfo_t stop = {0};
    return waitid(P_PID, (id_t)child, &stop, WSTOPPED | WNOHANG | WNOWAIT) == 0 && stop.si_pid;
}

/* The directory has two links of its own, and another for each thread. */
bool process_has_single_thread(const char *entry)
{
    char path[PATH_MAX];
    struct stat threads;
    return path_format(path, "/proc/%s/task", entry) && stat(path, &threads) == 0 &&
           threads.st_nlink == 3;
}

bool process_is_named(pid_t pid, const char *name)
{
    char path[PATH_MAX];
    struct buffer text = {0};
    if (path_format(path, "/proc/%d/comm", pid))
        file_read(path, &text);
    struct span lines = buffer_span(&text);
    bool matches = lines.size && span_is(span_cut(&lines, '\n'), name);
    buffer_free(&text);
    return matches;
}

uint64_t process_memory(pid_t pid)
{
    char path[PATH_MAX];
    struct buffer text = {0};
    uint64_t pages = 0;
    if (path_format(path, "/proc/%d/statm", pid) && file_read(path, &text))
        pages = strtoull(text.data + strcspn(text.data, " "), NULL, 10);
    buffer_free(&text);
    return pages * (uint64_t)sysconf(_SC_PAGESIZE);
}
