#include "server/cache/database_reader.h"

#include <pthread.h>
#include <stdlib.h>

#include "server/base/alloc.h"
#include "server/base/urgency.h"
#include "server/cache/statements.h"

/* Wraps the caller's task, to hold the connection while that task runs. */
struct reading {
    struct task task;
    struct task *asked;
};

static struct work_queue *queue;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* held to use the connection */
static _Atomic(const char *) file;
static sqlite3 *handle;

/* The writer is asked next, and meets the same failure. */
static void ignore_failure(int code)
{
    (void)code;
}

static void close_handle(void)
{
    statements_close();
    sqlite3_close(handle);
    handle = NULL;
}

static bool open_handle(void)
{
    urgency_claim(); /* a hit waits for each of this thread's tasks */
    if (sqlite3_open_v2(file, &handle, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL) ==
        SQLITE_OK)
        statements_open(handle, ignore_failure);
    else
        close_handle();
    return handle;
}

void db_reader_reset(const char *path)
{
    pthread_mutex_lock(&lock);
    statements_choose(DB_READER);
    close_handle();
    statements_choose(DB_WRITER);
    file = path;
    pthread_mutex_unlock(&lock);
}

bool db_reader_is_possible(void)
{
    return file;
}

static void run_on_connection(struct task *task)
{
    struct task *asked = ((struct reading *)task)->asked;
    pthread_mutex_lock(&lock);
    statements_choose(DB_READER);
    if (handle || (file && open_handle()))
        asked->work(asked);
    pthread_mutex_unlock(&lock);
}

static void finish(struct task *task)
{
    struct task *asked = ((struct reading *)task)->asked;
    free(task);
    asked->done(asked);
}

void task_on_reader(struct task *task, task_step *work, task_step *done)
{
    struct reading *reading = NEW(struct reading);
    reading->asked = task;
    task->work = work;
    task->done = done;
    if (!queue)
        queue = work_queue_open();
    task_on_queue(queue, &reading->task, run_on_connection, finish);
}

void db_reader_close(void)
{
    work_queue_close(queue);
}
