#include "server/cache/saved_digests.h"

#include <stdlib.h>

#include "common/hash.h"
#include "server/base/alloc.h"
#include "server/base/task.h"
#include "server/cache/database.h"

enum { ROW_LIMIT = 100000 };

/* The last column of a row. A wrong digest would be believed for good, so there is a checksum. A
 * column of any other size, such as release 0.1 wrote, is ignored. */
struct digest_column {
    struct digest digest;
    uint64_t mount;
    uint64_t checksum;
};

struct file_digest {
    char *path;
    struct path_state state;
};

struct file_digests ARRAY_OF(struct file_digest);

struct flush {
    struct task task;
    struct file_digests files;
};

static struct file_digests unsaved;

static struct digest_column column_for(struct span path, const struct path_state *state)
{
    uint64_t sum = hash_bytes(hash_bytes(HASH_SEED, path), digest_span(&state->digest));
    sum = hash_bytes(sum, (struct span){(const char *)&state->stamp, sizeof state->stamp});
    sum = hash_bytes(sum, (struct span){(const char *)&state->mount, sizeof state->mount});
    return (struct digest_column){state->digest, state->mount, sum};
}

void saved_digests_read(const char *path, struct path_state *state)
{
    sqlite3_stmt *rows =
        DB_QUERY("SELECT device, inode, size, mtime, ctime, digest FROM lookups WHERE path = ?",
                 db_bytes(span_of(path)));
    while (db_next(rows)) {
        state->kind = PATH_FILE;
        state->stamp =
            (struct stamp){db_get_uint(rows, 0), db_get_uint(rows, 1), db_get_uint(rows, 2),
                           db_get_int(rows, 3), db_get_int(rows, 4)};
        struct span bytes = db_get_bytes(rows, 5);
        struct digest_column stored;
        if (bytes.size != sizeof stored)
            continue;
        memcpy(&stored, bytes.data, sizeof stored);
        state->digest = stored.digest;
        state->mount = stored.mount;
        state->hashed = column_for(span_of(path), state).checksum == stored.checksum;
        state->settled = state->hashed;
    }
}

void saved_digests_add(const char *path, const struct path_state *state)
{
    XARRAY_PUSH(&unsaved, (struct file_digest){xstring(span_of(path)), *state});
}

static void free_files(struct file_digests *files)
{
    ARRAY_FOREACH (struct file_digest, file, files)
        free(file->path);
    ARRAY_FREE(files);
}

static void write_files(struct task *task)
{
    struct flush *flush = (struct flush *)task;
    db_begin();
    ARRAY_FOREACH (const struct file_digest, file, &flush->files) {
        const struct stamp *stamp = &file->state.stamp;
        struct digest_column column = column_for(span_of(file->path), &file->state);
        DB_RUN("REPLACE INTO lookups VALUES (?, ?, ?, ?, ?, ?, ?)", db_bytes(span_of(file->path)),
               db_uint(stamp->device), db_uint(stamp->inode), db_uint(stamp->size),
               db_int(stamp->mtime), db_int(stamp->ctime),
               db_bytes((struct span){(const char *)&column, sizeof column}));
    }
    DB_RUN("DELETE FROM lookups WHERE rowid <= (SELECT max(rowid) FROM lookups) - ?",
           db_int(db_row_limit(ROW_LIMIT)));
    db_commit();
    free_files(&flush->files);
}

void saved_digests_flush(void)
{
    if (!unsaved.count)
        return;
    struct flush *flush = NEW(struct flush);
    flush->files = unsaved;
    unsaved = (struct file_digests){0};
    task_on_database(&flush->task, write_files, task_free);
}

void saved_digests_close(void)
{
    free_files(&unsaved);
}
