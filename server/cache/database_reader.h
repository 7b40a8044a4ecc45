/* A second, read-only connection on a thread of its own, so that a hit from disk need not wait for
 * the writer. It may lag behind the writes that have been asked for, and it mends nothing. So what
 * it finds is there, but only the writer can say that something is not. */
#ifndef SERVER_CACHE_DATABASE_READER_H
#define SERVER_CACHE_DATABASE_READER_H

#include "server/base/task.h"

/* For database.c. Closes the connection, and names the file for the next, or none. `path` must last
 * until the next call. */
void db_reader_reset(const char *path);

/* Whether there is a file to read. For any thread. */
bool db_reader_is_possible(void);
/* Like task_on_database(). `work` is skipped if the file cannot be opened. */
void task_on_reader(struct task *task, task_step *work, task_step *done);

/* Call after the loop has ended. */
void db_reader_close(void);

#endif
