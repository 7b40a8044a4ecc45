#include "server/base/task.h"

#include <stdlib.h>

#include "common/clock.h"
#include "common/files.h"
#include "server/base/alloc.h"
#include "server/base/urgency.h"

#define SHORTEST_SLICE (MILLISECOND / 5)
/* A slice may hold the database's lock, for which other daemons wait unseen. */
#define LONGEST_SLICE (50 * MILLISECOND)

STAILQ_HEAD(task_list, task);

struct work_queue {
    uv_async_t finished_signal;
    uv_thread_t thread;
    size_t outstanding; /* tasks submitted and not yet done; only the loop uses this */

    uv_mutex_t lock; /* guards the fields below */
    uv_cond_t queued_signal;
    struct task_list queued;
    struct task_list finished;
    bool closing;
};

static struct work_queue *database;

static void run_queue(void *argument)
{
    struct work_queue *queue = argument;
    uv_mutex_lock(&queue->lock);
    while (!queue->closing) {
        struct task *task = STAILQ_FIRST(&queue->queued);
        if (!task) {
            uv_cond_wait(&queue->queued_signal, &queue->lock);
            continue;
        }
        STAILQ_REMOVE_HEAD(&queue->queued, link);
        uv_mutex_unlock(&queue->lock);
        task->work(task);
        uv_mutex_lock(&queue->lock);
        STAILQ_INSERT_TAIL(&queue->finished, task, link);
        uv_async_send(&queue->finished_signal);
    }
    uv_mutex_unlock(&queue->lock);
}

static struct task *take_finished(struct work_queue *queue)
{
    uv_mutex_lock(&queue->lock);
    struct task *task = STAILQ_FIRST(&queue->finished);
    if (task)
        STAILQ_REMOVE_HEAD(&queue->finished, link);
    uv_mutex_unlock(&queue->lock);
    return task;
}

static void on_finished(uv_async_t *signal)
{
    struct work_queue *queue = (struct work_queue *)signal;
    int64_t turn_end = clock_now() + TURN_NANOSECONDS;
    for (struct task *task; (task = take_finished(queue));) {
        task->done(task);
        if (--queue->outstanding == 0) {
            uv_unref((uv_handle_t *)signal);
        } else if (clock_now() > turn_end) {
            uv_async_send(signal);
            return;
        }
    }
}

struct work_queue *work_queue_open(void)
{
    struct work_queue *queue = NEW(struct work_queue);
    STAILQ_INIT(&queue->queued);
    STAILQ_INIT(&queue->finished);
    if (uv_mutex_init(&queue->lock) || uv_cond_init(&queue->queued_signal) ||
        uv_async_init(uv_default_loop(), &queue->finished_signal, on_finished) ||
        uv_thread_create(&queue->thread, run_queue, queue))
        abort();
    uv_unref((uv_handle_t *)&queue->finished_signal);
    return queue;
}

void handle_free(uv_handle_t *handle)
{
    free(handle);
}

void work_queue_close(struct work_queue *queue)
{
    if (!queue)
        return;
    uv_mutex_lock(&queue->lock);
    queue->closing = true;
    uv_cond_signal(&queue->queued_signal);
    uv_mutex_unlock(&queue->lock);
    uv_thread_join(&queue->thread);
    uv_close((uv_handle_t *)&queue->finished_signal, handle_free);
}

void work_queue_abandon(struct work_queue *queue)
{
    uv_unref((uv_handle_t *)&queue->finished_signal);
}

void task_on_queue(struct work_queue *queue, struct task *task, task_step *work, task_step *done)
{
    task->work = work;
    task->done = done;
    queue->outstanding++;
    uv_ref((uv_handle_t *)&queue->finished_signal);
    uv_mutex_lock(&queue->lock);
    STAILQ_INSERT_TAIL(&queue->queued, task, link);
    uv_cond_signal(&queue->queued_signal);
    uv_mutex_unlock(&queue->lock);
}

void tasks_open(void)
{
    database = work_queue_open();
    urgency_claim();
}

void tasks_close(void)
{
    work_queue_close(database);
}

void task_on_database(struct task *task, task_step *work, task_step *done)
{
    task_on_queue(database, task, work, done);
}

static void do_nothing(struct task *task)
{
    (void)task;
}

void task_after_database(struct task *task, task_step *done)
{
    task_on_database(task, do_nothing, done);
}

bool database_is_busy(void)
{
    return database->outstanding > 0;
}

bool database_slice_is_over(int64_t began)
{
    int64_t age = clock_now() - began;
    if (age < SHORTEST_SLICE)
        return false;
    uv_mutex_lock(&database->lock);
    bool task_is_waiting = !STAILQ_EMPTY(&database->queued);
    uv_mutex_unlock(&database->lock);
    return task_is_waiting || age > LONGEST_SLICE;
}

static void pool_work(uv_work_t *request)
{
    struct task *task = CONTAINER_OF(request, struct task, request);
    task->work(task);
}

static void pool_done(uv_work_t *request, int status)
{
    (void)status;
    struct task *task = CONTAINER_OF(request, struct task, request);
    task->done(task);
}

void task_on_pool(struct task *task, task_step *work, task_step *done)
{
    task->work = work;
    task->done = done;
    uv_queue_work(uv_default_loop(), &task->request, pool_work, pool_done);
}

void task_free(struct task *task)
{
    free(task);
}

struct removal {
    struct task task;
    char *path;
};

static void remove_directory(struct task *task)
{
    char *path = ((struct removal *)task)->path;
    directory_remove(path);
    free(path);
}

void task_remove_directory(char *path)
{
    struct removal *removal = NEW(struct removal);
    removal->path = path;
    task_on_pool(&removal->task, remove_directory, task_free);
}
