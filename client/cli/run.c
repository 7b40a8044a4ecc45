/* warmjit run and env: putting the shim under a program. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/cli/arguments.h"
#include "client/cli/preload.h"
#include "client/cli/print.h"
#include "client/cli/summary.h"
#include "common/files.h"
#include "common/places.h"
#include "common/settings.h"

/* Passes on what other processes send. What the terminal sends has reached the child already. */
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

static int exit_like_child(int status)
{
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, WTERMSIG(status));
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* the child's is the one worth having */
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

/* Now, so that a job does not run for hours only to leave no recording or report. */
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
        keep_caches |= option == 'k';
        summary |= option == 's';
        recording = option == 'r' ? optarg : recording;
        report = option == 'p' ? optarg : report;
    }
    char **command = arguments->items + optind - (option == ARGUMENT_OPERAND);
    if (!command[0])
        return complain(EXIT_USAGE, "run needs a command; see 'warmjit run --help'");
    struct error error;
    bool ready = settings_check(&error) && begin_directory(SETTING_RECORD, recording, &error) &&
                 begin_directory(SETTING_REPORT, report, &error) &&
                 preload_apply(keep_caches, &error);
    if (!ready)
        return complain_of(&error);
    return summary ? run_with_summary(command) : exec_command(command);
}

#define KEEP_CACHES_ROW                                                                            \
    FLAG_ROW("--keep-caches", 'k',                                                                 \
             "leave the own caches of CuPy, PyTorch and Triton as they are; the first two can go " \
             "stale")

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

/* The instance is the name of the socket, which differs for each cache directory. */
static int print_unit(void)
{
    struct places places;
    struct error error;
    if (!places_find(&places, &error))
        return complain_of(&error);
    struct span name = path_base(span_of(places.host_stem));
    printf("warmjit@%.*s.socket\n", SPAN_ARG(name));
    return EXIT_DONE;
}

static void print_as_json(const struct variables *variables)
{
    json_t *object = json_object();
    for (size_t i = 0; i < variables->count; i++)
        json_object_set_new(object, variables->items[i].name,
                            json_of_text(span_of(variables->items[i].value)));
    print_json(object);
}

static void print_as_exports(const struct variables *variables)
{
    for (size_t i = 0; i < variables->count; i++) {
        struct buffer quoted = {0};
        buffer_append_replacing(&quoted, span_of(variables->items[i].value), "'", span_of("'\\''"));
        printf("export %s='%s'\n", variables->items[i].name, buffer_span(&quoted).data);
        buffer_free(&quoted);
    }
}

static int run_env(struct arguments *arguments)
{
    bool json = false;
    bool keep_caches = false;
    for (int option; (option = arguments_next_option(arguments)) != ARGUMENT_END;) {
        if (option == 'u')
            return print_unit();
        json |= option == 'j';
        keep_caches |= option == 'k';
    }
    struct variables variables = {0};
    struct error error;
    bool found = preload_choose(&variables, keep_caches, &error);
    if (found && json)
        print_as_json(&variables);
    else if (found)
        print_as_exports(&variables);
    preload_free(&variables);
    return found ? EXIT_DONE : complain_of(&error);
}

static const struct command_option env_options[] = {
    KEEP_CACHES_ROW,
    FLAG_ROW("--json", 'j', "print them as an object, for the \"env\" of a Jupyter kernel.json"),
    FLAG_ROW("--unit", 'u', "print instead the name of the systemd unit that serves this cache"),
    {0},
};

const struct command command_env = {
    .name = "env",
    .summary = "Print the variables that do what 'run' does",
    .synopsis = "[--keep-caches] [--json | --unit]",
    .description =
        "Prints the variables that put the shim under every program, for a job script:\n\n"
        "    eval \"$(warmjit env)\"\n",
    .options = env_options,
    .run = run_env,
};
