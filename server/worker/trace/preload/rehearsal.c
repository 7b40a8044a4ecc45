#include "server/worker/trace/preload/rehearsal.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/files.h"
#include "common/program_names.h"
#include "protocol/program_rehearsal.h"
#include "server/worker/trace/hooks/hook.h"
#include "server/worker/trace/preload/report.h"

bool rehearsal_is_on(void)
{
    return variable_in(environ, TRACED_REHEARSAL_VARIABLE);
}

static void report_strings(enum event_kind kind, const char *text, char *const *strings)
{
    struct buffer joined = {0};
    for (; *strings; strings++)
        buffer_append(&joined, *strings, strlen(*strings) + 1);
    if (joined.failed)
        report((struct event){.kind = EVENT_UNTRACEABLE}, "out of memory");
    else
        report_with_contents((struct event){.kind = kind, .contents_size = joined.size}, text,
                             joined.data);
    buffer_free(&joined);
}

/* A wrapper that read the driver's messages could change them in any way. */
static bool has_wrappers_standard_error(void)
{
    return file_is_at(STDERR_FILENO, TRACED_ERRORS);
}

static bool is_compile(const char *executable, char **argv)
{
    static const char *const modes[] = {"-c", "-E", "--cuda-device-only"};
    struct span driver = span_of(program_name_of_file(path_base(span_of(executable))));
    if (!span_is(driver, "gcc") && !span_is(driver, "clang"))
        return false;
    for (; *argv; argv++)
        if (span_index(span_of(*argv), modes, COUNT_OF(modes)) < COUNT_OF(modes))
            return true;
    return false;
}

void rehearsal_report_command(char **argv)
{
    if (!rehearsal_is_on())
        return;
    char path[PATH_MAX] = "";
    real_syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path, sizeof path - 1);
    report_strings(EVENT_COMMAND, path, argv);
    if (!is_compile(path, argv))
        return;
    if (has_wrappers_standard_error())
        file_write_fd(STDERR_FILENO, span_of(DRIVER_MESSAGES));
    report_strings(EVENT_REHEARSED, process_setting().text, environ);
    _exit((int)strtol(variable_in(environ, TRACED_REHEARSAL_VARIABLE), NULL, 10));
}
