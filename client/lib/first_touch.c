#include "client/lib/first_touch.h"

#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/syscalls.h"

static atomic_bool has_ended;

void first_touch(void *room, size_t size)
{
    if (!room || size < FIRST_TOUCH_SIZE || has_ended)
        return;
    size_t into_page = (uintptr_t)room % (size_t)getpagesize();
    madvise((char *)room - into_page, size + into_page, POPULATE_WRITE);
}

void first_touch_end(void)
{
    has_ended = true;
}

bool first_touch_has_ended(void)
{
    return has_ended;
}
