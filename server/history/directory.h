/* A directory of histories, which is HISTORY_DIRECTORY in the cache directory or in a private
 * shared directory. A history holds source code, so no other user may read or write there.
 *
 *     FIRST.ALL        a run that has ended
 *     FIRST.ALL.part   a run that was still going on when its daemon wrote the file
 *
 * FIRST is the fingerprint of the first request, and ALL the sum of all the fingerprints, in hex.
 * So each run of a program replaces the same file, whatever the run's surroundings. A file's mtime
 * says when the program last ran. No locks are needed, since losing a race loses only a history.
 * Every call blocks. A failure is silent, because nothing depends on a history. */
#ifndef SERVER_HISTORY_DIRECTORY_H
#define SERVER_HISTORY_DIRECTORY_H

#include "server/history/history.h"

/* What each directory is trimmed to. */
enum { HISTORY_FILE_LIMIT = 64, HISTORY_BYTE_LIMIT = 16 << 20 };

struct history_file {
    char name[48];
    bool is_partial;
    int64_t last_run; /* by clock_wall() */
    uint64_t size;
    struct history_head head;
};

struct history_files ARRAY_OF(struct history_file);

/* Both return a descriptor of the directory of histories, which the caller closes; or -1 if there
 * is no such directory that is this user's alone. */
int history_directory_open(const char *parent, bool create);
/* Uses the remote cache of `sharing` if that is a private directory, and else the home store. */
int history_directory_open_shared(const struct sharing *sharing, bool create);

/* Lists the histories, the most recent first. Free the list with history_files_free(). */
struct history_files history_directory_list(int directory);
void history_files_free(struct history_files *files);
/* Returns the history in the file `name`, for the caller to release(); or NULL. */
struct history *history_directory_load(int directory, const char *name);

/* Stores the history of `head` and `requests`, unless the directory has it already. */
void history_directory_store(int directory, const struct history_head *head,
                             const struct past_request *requests, bool is_partial);
/* Copies to the directory `to` the most recent histories that begin with a twin of `first`. */
void history_directory_copy(int from, int to, fingerprint first);

#endif
