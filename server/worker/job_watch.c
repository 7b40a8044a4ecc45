#include "server/worker/job_watch.h"

#include <sys/wait.h>

#include "common/process.h"
#include "common/units.h"
#include "protocol/worker.h"
#include "server/worker/compilers/printed.h"

/* A job that is found stopped this many times in a row is killed. A batch system that suspends a
 * batch job does not trigger this, because it stops the supervisor too, well before then. */
enum { STOPPED_CHECK_LIMIT = 10 };

void job_watch_check(struct job_watch *watch, const struct worker *worker)
{
    watch->is_over_memory = worker->memory && process_memory(watch->pid) > worker->memory;
    if (process_is_stopped(watch->pid))
        watch->stopped_checks++;
    else
        watch->stopped_checks = 0;
}

bool job_watch_must_kill(const struct job_watch *watch)
{
    return watch->is_over_memory || watch->stopped_checks >= STOPPED_CHECK_LIMIT;
}

void job_watch_explain_end(const struct job_watch *watch, const struct worker *worker,
                           const char *temporary, int status, struct error *error)
{
    const char *title = worker->info.title;
    if (watch->is_over_memory)
        error_set(error, ERROR_LIMIT, JOB_MEMORY_EXCEEDED, units_size(worker->memory).text);
    else if (watch->stopped_checks >= STOPPED_CHECK_LIMIT)
        error_set(error, ERROR_WORKER_LOST, "%s was stopped by a signal", title);
    else if (WIFSIGNALED(status))
        error_set(error, ERROR_WORKER_LOST, "%s died: %s", title, strsignal(WTERMSIG(status)));
    else
        error_set(error, ERROR_WORKER_LOST, "%s exited with status %d", title, WEXITSTATUS(status));
    if (!status)
        return;
    struct buffer text = {0};
    struct span printed = printed_read(temporary, &text);
    struct span first_line = span_cut(&printed, '\n');
    if (first_line.size)
        error_set(error, error->kind, "%s (%.*s)", error->text, SPAN_ARG(first_line));
    buffer_free(&text);
}
