/* The supervisor's watch over a running job: whether the job has broken a limit, and what to
 * tell the job's owner when the job's process ends. */
#ifndef SERVER_WORKER_JOB_WATCH_H
#define SERVER_WORKER_JOB_WATCH_H

#include "server/worker/worker.h"

struct job_watch {
    pid_t pid;
    int fd;                  /* the supervisor's copy of the job's socket */
    bool is_over_memory;     /* at the latest check */
    unsigned stopped_checks; /* how many checks in a row have found the process stopped */
};

/* The supervisor checks each job at least this often. */
enum { JOB_CHECK_MILLISECONDS = 200 };

/* Looks at the memory and the state of the job's process, and updates `watch`. */
void job_watch_check(struct job_watch *watch, const struct worker *worker);
/* Returns whether the checks so far call for killing the job. */
bool job_watch_must_kill(const struct job_watch *watch);
/* Words the end of the job's process as an `error`. `status` is from waitpid(). `temporary` is
 * the job's directory, which holds whatever the compiler has printed. */
void job_watch_explain_end(const struct job_watch *watch, const struct worker *worker,
                           const char *temporary, int status, struct error *error);

#endif
