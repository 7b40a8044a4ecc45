#include "server/base/task.h"

#include <stdlib.h>

#include "common/files.h"
#include "server/base/alloc.h"

STAILQ_HEAD(task_list, task);

struct lane {
    uv_async_t finished_signal;
    uv_thread_t thread;
    size_t outstanding; /* the loop's alone */

    uv_mutex_t lock; /* guards the rest */
    uv_cond_t queued_signal;
    struct task_list queued;
    struct task_list finished;
    bool closing;
};

static struct lane *database;

static void run_lane(void *argument)
{
    struct lane *lane = argument;
    uv_mutex_lock(&lane->lock);
    while (!lane->closing) {
        struct task *task = STAILQ_FIRST(&lane->queued);
        if (!task) {
            uv_cond_wait(&lane->queued_signal, &lane->lock);
            continue;
        }
        STAILQ_REMOVE_HEAD(&lane->queued, link);
        uv_mutex_unlock(&lane->lock);
        task->work(task);
        uv_mutex_lock(&lane->lock);
        STAILQ_INSERT_TAIL(&lane->finished, task, link);
        uv_async_send(&lane->finished_signal);
    }
    uv_mutex_unlock(&lane->lock);
}

static void on_finished(uv_async_t *signal)
{
    struct lane *lane = (struct lane *)signal;
    uv_mutex_lock(&lane->lock);
    struct task *task = STAILQ_FIRST(&lane->finished);
    STAILQ_INIT(&lane->finished);
    uv_mutex_unlock(&lane->lock);
    for (struct task *next; task; task = next) {
        next = STAILQ_NEXT(task, link);
        task->done(task);
        if (--lane->outstanding == 0)
            uv_unref((uv_handle_t *)signal);
    }
}

struct lane *lane_open(void)
{
    struct lane *lane = NEW(struct lane);
    STAILQ_INIT(&lane->queued);
    STAILQ_INIT(&lane->finished);
    if (uv_mutex_init(&lane->lock) || uv_cond_init(&lane->queued_signal) ||
        uv_async_init(uv_default_loop(), &lane->finished_signal, on_finished) ||
        uv_thread_create(&lane->thread, run_lane, lane))
        abort();
    uv_unref((uv_handle_t *)&lane->finished_signal);
    return lane;
}

void handle_free(uv_handle_t *handle)
{
    free(handle);
}

void lane_close(struct lane *lane)
{
    if (!lane)
        return;
    uv_mutex_lock(&lane->lock);
    lane->closing = true;
    uv_cond_signal(&lane->queued_signal);
    uv_mutex_unlock(&lane->lock);
    uv_thread_join(&lane->thread);
    uv_close((uv_handle_t *)&lane->finished_signal, handle_free);
}

void task_on_lane(struct lane *lane, struct task *task, task_step *work, task_step *done)
{
    task->work = work;
    task->done = done;
    lane->outstanding++;
    uv_ref((uv_handle_t *)&lane->finished_signal);
    uv_mutex_lock(&lane->lock);
    STAILQ_INSERT_TAIL(&lane->queued, task, link);
    uv_cond_signal(&lane->queued_signal);
    uv_mutex_unlock(&lane->lock);
}

void tasks_open(void)
{
    database = lane_open();
}

void tasks_close(void)
{
    lane_close(database);
}

void task_on_database(struct task *task, task_step *work, task_step *done)
{
    task_on_lane(database, task, work, done);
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
