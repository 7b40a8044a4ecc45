/* Tasks: work that would block the event loop, and so runs on another thread.
 *
 * A work queue is a single thread, which runs its tasks in the order given. The database has a work
 * queue, so a read always sees the writes that were submitted earlier. Anything that may hang, such
 * as a remote cache, also gets its own queue, so that nothing else hangs too. All other tasks run
 * on libuv's thread pool. */
#ifndef SERVER_BASE_TASK_H
#define SERVER_BASE_TASK_H

#include <stdbool.h>
#include <sys/queue.h>
#include <uv.h>

/* A burst of finished tasks, or of frames from one stream, gets about this long in each turn of the
 * loop. The rest waits for the next turn, so that a hit can get in between. */
enum { TURN_NANOSECONDS = 50 * 1000 };

/* Embed this in a struct that holds the task's arguments and results. */
struct task {
    void (*work)(struct task *task); /* runs on the other thread */
    /* Runs on the loop, never before the submitting call returns. */
    void (*done)(struct task *task);
    uv_work_t request;
    STAILQ_ENTRY(task) link;
};

typedef void task_step(struct task *task);

/* Starts the database's work queue, and lets the calling thread, the loop's, run ahead of the
 * threads that do tasks (urgency.h). */
void tasks_open(void);
/* Stops the database's work queue. Call this only after the loop has ended; the loop stays alive
 * until every task is done. */
void tasks_close(void);

struct work_queue *work_queue_open(void);
/* Stops the thread of `queue`, and frees the queue. Call this only after the loop has ended.
 * Accepts NULL. */
void work_queue_close(struct work_queue *queue);
/* Lets the loop end although a task on `queue` is still running. The queue must not be closed while
 * that task runs. */
void work_queue_abandon(struct work_queue *queue);

void task_on_queue(struct work_queue *queue, struct task *task, task_step *work, task_step *done);
void task_on_database(struct task *task, task_step *work, task_step *done);
/* Calls `done` once all the database tasks that have been submitted so far are done. */
void task_after_database(struct task *task, task_step *done);
bool database_is_busy(void);
/* Long work on the database is cut into slices, each of which is a task. Returns whether the slice
 * that began at the clock_now() of `began` should end: soon if another task is waiting, and later
 * otherwise. */
bool database_slice_is_over(int64_t began);
void task_on_pool(struct task *task, task_step *work, task_step *done);
/* A `done` step that only frees `task`, which must be the first member of its allocation. */
void task_free(struct task *task);

/* A callback for uv_close() that frees `handle`, which must be the first member of its
 * allocation. */
void handle_free(uv_handle_t *handle);

/* Removes the directory `path` and its contents on the thread pool, and then frees `path`. */
void task_remove_directory(char *path);

#endif
