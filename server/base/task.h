/* Work that would block the loop.
 *
 * A work queue is one thread, which runs its tasks in the order given. The database has one, so a
 * read always sees the writes asked for before it; and so does whatever else may stall, so that it
 * stalls alone. All other tasks run on libuv's pool. */
#ifndef SERVER_BASE_TASK_H
#define SERVER_BASE_TASK_H

#include <stdbool.h>
#include <sys/queue.h>
#include <uv.h>

/* Long work on the database is cut into tasks of about this length, so that other requests can get
 * in between. */
enum { SLICE_NANOSECONDS = 200 * 1000 };

/* A member of a struct that holds the task's arguments and results. */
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

struct work_queue *work_queue_open(void);
/* Likewise only after the loop has ended. Accepts NULL. */
void work_queue_close(struct work_queue *queue);
/* Lets the loop end though this queue's task has not. It may then not be closed. */
void work_queue_abandon(struct work_queue *queue);

void task_on_queue(struct work_queue *queue, struct task *task, task_step *work, task_step *done);
void task_on_database(struct task *task, task_step *work, task_step *done);
/* Calls `done` once the database tasks that have been asked for so far are done. */
void task_after_database(struct task *task, task_step *done);
bool database_is_busy(void);
void task_on_pool(struct task *task, task_step *work, task_step *done);
/* The `done` of a task that is the first member of one allocation, and leaves nothing else to do.
 */
void task_free(struct task *task);

/* For uv_close(), where the handle is the first member of one allocation. */
void handle_free(uv_handle_t *handle);

/* Removes a tree on the pool, and frees `path`. */
void task_remove_directory(char *path);

#endif
