/* Work that would block the loop.
 *
 * Tasks for the database run on one thread, in the order given, so a read always sees the writes
 * asked for before it. All others run on libuv's pool. */
#ifndef SERVER_BASE_TASK_H
#define SERVER_BASE_TASK_H

#include <sys/queue.h>
#include <uv.h>

/* The first member of a struct that holds the task's arguments and results. */
struct task {
    void (*work)(struct task *task); /* off the loop */
    void (*done)(struct task *task); /* back on it, never before the submitting call returns */
    uv_work_t request;
    STAILQ_ENTRY(task) link;
};

typedef void task_step(struct task *task);

void tasks_open(void);
/* The loop stays alive until every task is done. Call this after it has ended. */
void tasks_close(void);

void task_on_database(struct task *task, task_step *work, task_step *done);
void task_on_pool(struct task *task, task_step *work, task_step *done);
/* The `done` of a task that leaves nothing else to do. */
void task_free(struct task *task);

/* Removes a tree on the pool, and frees `path`. */
void task_remove_directory(char *path);

#endif
