/* `warmjit run`: runs a program with the shim preloaded. Normally this process sets the variables
 * and executes the program. With --summary this process has more to do afterwards, so the program
 * runs as a child, and signals and the exit status are passed through. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/cli/arguments.h"
#include "client/cli/keep_caches.h"
#include "client/cli/preload.h"
#include "client/cli/summary.h"
#include "common/files.h"
#include "common/settings.h"

/* Waits for `child` and returns its wait status. Meanwhile, forwards each of the `signals` that
 * another process sends. A signal from the terminal has reached the child already. */
static int wait_for_child(pid_t child, const sigset_t *signals)
{
    for (int status;;) {
        siginfo_t sent;
        int number = sigwaitinfo(signals, &sent);
        if (number == SIGCHLD && waitpid(child, &status, WNOHANG) == child)
            return status;
        if (number > 0 && number != SIGCHLD && sent.si_code <= 0 && sent.si_pid != child)
            kill(child, number);
    }
}

/* Returns the exit code in the wait `status`, or dies of the signal that killed the child. */
static int exit_like_child(int status)
{
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, WTERMSIG(status));
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* keep the child's core file */
    signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    raise(WTERMSIG(status));
    return EXIT_SIGNAL + WTERMSIG(status);
}

static int run_with_summary(char **command)
{
    struct run_summary summary;
    struct error error;
    if (!summary_begin(&summary, &error))
        return complain_of(&error);

    static const int job_control[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT};
    sigset_t signals;
    sigset_t inherited;
    sigfillset(&signals);
    for (size_t i = 0; i < COUNT_OF(job_control); i++)
        sigdelset(&signals, job_control[i]);
    sigprocmask(SIG_BLOCK, &signals, &inherited);
    void (*on_child)(int) = signal(SIGCHLD, SIG_DFL);
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &inherited, NULL);
        _exit(exec_command(command));
    }
    if (child < 0) {
        int cause = errno;
        summary_remove(&summary);
        return complain(EXIT_SERVICE, "cannot fork: %s", strerror(cause));
    }
    int status = wait_for_child(child, &signals);
    summary_print(&summary);
    summary_remove(&summary);
    return exit_like_child(status);
}

/* Sets the variable `setting` to `directory`, if that is not NULL. Then creates the directory that
 * the variable names, and checks that files can be written there. A job should not run for hours
 * only to leave no recording or report. */
static bool begin_directory(enum setting setting, const char *directory, struct error *error)
{
    struct stat status;
    if (directory)
        setenv(setting_name(setting), directory, 1);
    else
        directory = setting_text(setting);
    if (!directory)
        return true;
    if (directory_create(directory) && stat(directory, &status) == 0) {
        errno = ENOTDIR;
        if (S_ISDIR(status.st_mode) && access(directory, W_OK | X_OK) == 0)
            return true;
    }
    return error_errno(error, ERROR_INVALID, "cannot %s into %s",
                       setting == SETTING_RECORD ? "record" : "report", directory);
}

static int run_run(struct arguments *arguments)
{
    bool summary = false;
    bool keep_caches = false;
    const char *recording = NULL;
    const char *report = NULL;
    int option;
    while ((option = arguments_next(arguments)) != ARGUMENT_OPERAND && option != ARGUMENT_END) {
        if (option == 'k')
            keep_caches = true;
        else if (option == 's')
            summary = true;
        else if (option == 'r')
            recording = optarg;
        else if (option == 'p')
            report = optarg;
    }
    char **command = arguments->items + optind;
    if (option == ARGUMENT_OPERAND)
        command--; /* the parser has consumed the program's name */
    if (!command[0])
        return complain(EXIT_USAGE, "run needs a command; see 'warmjit run --help'");
    struct error error;
    bool ready = settings_check(&error) && begin_directory(SETTING_RECORD, recording, &error) &&
                 begin_directory(SETTING_REPORT, report, &error) &&
                 preload_apply(keep_caches, &error);
    if (!ready)
        return complain_of(&error);
    if (summary)
        return run_with_summary(command);
    return exec_command(command);
}

static const struct command_option run_options[] = {
    {NULL, "--record", "DIR", 'r', COMPLETE_DIRECTORIES,
     "save every request in DIR, for 'warmjit warm'; all ranks may share it"},
    {NULL, "--report", "DIR", 'p', COMPLETE_DIRECTORIES,
     "note every request in DIR, for 'warmjit report'; all ranks and nodes may share it"},
    FLAG_ROW("--summary", 's',
             "at the end, print the hits, compiles and time saved of this command on this node"),
    KEEP_CACHES_ROW,
    {0},
};

const struct command command_run = {
    .name = "run",
    .summary = "Run an unmodified program with its compiles served by the daemon",
    .synopsis = "[--record DIR] [--report DIR] [--summary] [--keep-caches] -- COMMAND...",
    .description =
        "Runs COMMAND with a library preloaded that serves its NVRTC, nvJitLink and hiprtc\n"
        "calls, its nvcc commands and its Triton kernels, and those of its children. The exit\n"
        "status and signals are COMMAND's.\n\n"
        "    mpirun -n 64 warmjit run -- python app.py\n",
    .operands = COMPLETE_PROGRAMS,
    .options = run_options,
    .run = run_run,
};
