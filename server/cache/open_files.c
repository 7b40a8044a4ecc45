#include "server/cache/open_files.h"

#include <stdatomic.h>

#include "server/base/alloc.h"

enum { CHECK_PLACES = 256 };

/* One for each open() that has had no close(). Most are closed at once, so the list is short. */
static struct buffer opens;
/* The slot of a file that is being checked, plus 1, at the place that the slot hashes to; or 0. */
static _Atomic uint32_t checks[CHECK_PLACES];

static uint32_t *open_slots(size_t *count)
{
    *count = xspan(&opens).size / sizeof(uint32_t);
    return (uint32_t *)(void *)opens.data;
}

void open_files_note_open(uint32_t slot)
{
    buffer_append(&opens, &slot, sizeof slot);
}

void open_files_note_close(uint32_t slot)
{
    size_t count;
    uint32_t *slots = open_slots(&count);
    for (size_t i = count; i > 0; i--) {
        if (slots[i - 1] == slot) {
            slots[i - 1] = slots[count - 1];
            opens.size -= sizeof slot;
            return;
        }
    }
}

void open_files_flush(void (*touch)(uint32_t slot))
{
    size_t count;
    size_t kept = 0;
    uint32_t *slots = open_slots(&count);
    for (size_t i = 0; i < count; i++) {
        if (checks[slots[i] % CHECK_PLACES] == slots[i] + 1)
            slots[kept++] = slots[i];
        else
            touch(slots[i]);
    }
    opens.size = kept * sizeof *slots;
}

void open_files_free(void)
{
    buffer_free(&opens);
}

void open_files_begin_check(uint32_t slot)
{
    checks[slot % CHECK_PLACES] = slot + 1;
}

void open_files_end_check(uint32_t slot)
{
    checks[slot % CHECK_PLACES] = 0;
}
