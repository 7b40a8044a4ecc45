#include "server/cache/open_files.h"

#include <stdatomic.h>

#include "common/span.h"

enum { OPEN_LIMIT = 512, CHECK_PLACES = 256 };

/* An open() that has had no close(). */
struct open_file {
    uint32_t slot;
    bool is_flushed; /* open_files_flush() has reported this open() */
};

/* Most files are closed at once, so the list is short. */
static struct open_file opens[OPEN_LIMIT];
static size_t open_count;
/* The files that the daemon is checking. From the start of a check until the event for the check's
 * close() has been read, the element that the file's slot hashes to holds that slot plus 1. */
static _Atomic uint32_t checks[CHECK_PLACES];

static bool is_being_checked(uint32_t slot)
{
    return checks[slot % CHECK_PLACES] == slot + 1;
}

bool open_files_note_open(uint32_t slot)
{
    bool has_room = open_count < OPEN_LIMIT;
    if (!has_room)
        open_count = 0;
    opens[open_count++] = (struct open_file){slot, false};
    return has_room;
}

static bool remove_open(uint32_t slot, bool is_flushed)
{
    for (size_t i = 0; i < open_count; i++) {
        if (opens[i].slot == slot && opens[i].is_flushed == is_flushed) {
            opens[i] = opens[--open_count];
            return true;
        }
    }
    return false;
}

/* An event does not say which open() has ended. A newer open() may be a writer's, so an open() that
 * has been reported is removed first, unless the close() is that of the daemon's own check. */
void open_files_note_close(uint32_t slot)
{
    bool is_own = is_being_checked(slot);
    if (is_own)
        checks[slot % CHECK_PLACES] = 0;
    if (!remove_open(slot, !is_own))
        remove_open(slot, is_own);
}

void open_files_flush(void (*touch)(uint32_t slot))
{
    for (size_t i = 0; i < open_count; i++) {
        if (!opens[i].is_flushed && !is_being_checked(opens[i].slot)) {
            opens[i].is_flushed = true;
            touch(opens[i].slot);
        }
    }
}

void open_files_begin_check(uint32_t slot)
{
    checks[slot % CHECK_PLACES] = slot + 1;
}
