/* The reader: a second, read-only connection to the database, with a thread of its own, so that a
 * hit from disk need not wait for the writer. The reader may lag behind the writes that have been
 * asked for, and repairs nothing. So an entry that the reader finds exists, but only the writer can
 * say that an entry does not. */
#ifndef SERVER_CACHE_DATABASE_READER_H
#define SERVER_CACHE_DATABASE_READER_H

#include "server/base/task.h"

/* For database.c. Closes the reader's connection. The next read opens `path`, or is skipped if
 * `path` is NULL. The string must last until the next call. */
void db_reader_reset(const char *path);

/* Whether there is a file to read. For any thread. */
bool db_reader_is_possible(void);
/* Like task_on_database(), but on the reader's connection. `work` is skipped if the file cannot be
 * opened. */
void task_on_reader(struct task *task, task_step *work, task_step *done);

/* Call after the loop has ended. */
void db_reader_close(void);

#endif
