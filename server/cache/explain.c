#include "server/cache/explain.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/files.h"
#include "server/base/alloc.h"
#include "server/base/task.h"
#include "server/cache/database.h"
#include "server/cache/entry_summary.h"

enum { MISSES_KEPT = 1000, CANDIDATES = 32 };

/* In the table `misses`, a hindrance follows the reason and a NUL. */
struct hindrance {
    struct digest key;
    char text[512];
};

static struct hindrance next_hindrance; /* for the database's thread */
static int64_t last_row;                /* likewise */

/* Sets `nearest` to the ways in which `entry` differs from the most similar stored entry. The
 * candidates are the newest entries with the same source or the same name. */
static void describe_nearest(const struct entry *entry, struct buffer *nearest)
{
    struct span name = entry->name;
    if (span_is(name, UNNAMED))
        name = span_of("");
    size_t least = SIZE_MAX;
    /* A shared entry has the source's digest only in this hashed form. The column `recipe` holds
     * the entry's summary. */
    struct digest blinded = entry_summary_blind(&entry->source);
    sqlite3_stmt *rows = DB_QUERY(
        "SELECT recipe FROM entries WHERE id IN ("
        " SELECT * FROM (SELECT id FROM entries WHERE source = ?1 ORDER BY id DESC LIMIT ?3) UNION"
        " SELECT * FROM (SELECT id FROM entries WHERE source = ?4 ORDER BY id DESC LIMIT ?3) UNION"
        " SELECT * FROM (SELECT id FROM entries WHERE name = ?2 ORDER BY id DESC LIMIT ?3))"
        " ORDER BY used DESC",
        db_bytes(digest_span(&entry->source)), db_bytes(name), db_int(CANDIDATES),
        db_bytes(digest_span(&blinded)));
    while (db_next(rows)) {
        struct buffer words = {0};
        size_t distance = entry_summary_compare(entry->summary, db_get_bytes(rows, 0), &words);
        if (distance && distance < least) {
            least = distance;
            buffer_free(nearest);
            *nearest = words;
        } else {
            buffer_free(&words);
        }
    }
    if (!nearest->size)
        buffer_printf(nearest, "new: nothing with this source or name is cached");
}

char *explain_record(const struct entry *entry, struct span reason, struct span unstored)
{
    struct buffer text = {0};
    if (reason.size)
        buffer_append(&text, reason.data, reason.size);
    else
        describe_nearest(entry, &text);
    if (unstored.size)
        buffer_printf(&text, " (not stored: %.*s)", SPAN_ARG(unstored));
    if (*next_hindrance.text && digest_equal(&next_hindrance.key, &entry->id.key)) {
        buffer_append(&text, "", 1);
        buffer_printf(&text, "%s", next_hindrance.text);
    }
    next_hindrance.text[0] = '\0';
    db_begin();
    DB_RUN("INSERT INTO misses VALUES (NULL, ?, ?, ?)", db_int(clock_wall()), db_bytes(entry->name),
           db_bytes(xspan(&text)));
    last_row = DB_NUMBER("SELECT last_insert_rowid()", db_none);
    DB_RUN("DELETE FROM misses WHERE id <= last_insert_rowid() - ?",
           db_int(db_row_limit(MISSES_KEPT)));
    if (!db_commit())
        last_row = 0;
    return text.data;
}

int64_t explain_last_row(void)
{
    return last_row;
}

void explain_amend(int64_t row, const char *old_ending, const char *new_ending)
{
    struct buffer text = {0};
    sqlite3_stmt *rows = DB_QUERY("SELECT reason FROM misses WHERE id = ?", db_int(row));
    while (db_next(rows)) {
        struct span stored = db_get_bytes(rows, 0);
        size_t end = strnlen(stored.data, stored.size);
        if (end < strlen(old_ending))
            continue;
        buffer_append(&text, stored.data, end - strlen(old_ending));
        buffer_printf(&text, "%s", new_ending);
        buffer_append(&text, stored.data + end, stored.size - end);
    }
    if (text.size)
        DB_RUN("UPDATE misses SET reason = ? WHERE id = ?", db_bytes(xspan(&text)), db_int(row));
    buffer_free(&text);
}

void explain_list(struct writer *writer, uint64_t limit)
{
    struct writer items = {0};
    size_t count = 0;
    sqlite3_stmt *rows =
        DB_QUERY("SELECT time, name, reason FROM misses ORDER BY id DESC LIMIT ?", db_uint(limit));
    for (; db_next(rows); count++) {
        map_begin(&items);
        put_int(put_key(&items, "time"), db_get_int(rows, 0) / SECOND);
        put_bytes(put_key(&items, "name"), db_get_bytes(rows, 1));
        struct span rest = db_get_bytes(rows, 2);
        put_bytes(put_key(&items, "reason"), span_cut(&rest, '\0'));
        if (rest.size)
            put_bytes(put_key(&items, "snapshot"), rest);
    }
    put_items(writer, count, &items);
}

void explain_clear(void)
{
    DB_RUN("DELETE FROM misses", db_none);
}

struct uncached_note {
    struct task task;
    char *name;
    char *reason;
};

static void write_note(struct task *task)
{
    struct uncached_note *note = (struct uncached_note *)task;
    free(explain_record(&(struct entry){.name = span_of(note->name)}, span_of(note->reason),
                        (struct span){0}));
    free(note->name);
    free(note->reason);
}

void explain_note_uncached(struct span name, const char *what, struct span reason)
{
    struct uncached_note *note = NEW(struct uncached_note);
    if (span_starts(name, span_of(SCRATCH_DIRECTORY)))
        name = path_base(name);
    note->name = xstring(name);
    note->reason = xformat("%s: %.*s", what, SPAN_ARG(reason));
    task_on_database(&note->task, write_note, task_free);
}

struct hindrance_note {
    struct task task;
    struct hindrance hindrance;
};

static void keep_hindrance(struct task *task)
{
    next_hindrance = ((struct hindrance_note *)task)->hindrance;
}

void explain_note_hindrance(const struct digest *key, const char *hindrance)
{
    struct hindrance_note *note = NEW(struct hindrance_note);
    note->hindrance.key = *key;
    snprintf(note->hindrance.text, sizeof note->hindrance.text, "%s", hindrance);
    task_on_database(&note->task, keep_hindrance, task_free);
}
