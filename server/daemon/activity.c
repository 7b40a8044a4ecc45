#include "server/daemon/activity.h"

#include <assert.h>

static bool noted;
static unsigned under_way;

void activity_note(void)
{
    noted = true;
}

bool activity_take(void)
{
    bool was_noted = noted;
    noted = false;
    return was_noted;
}

void activity_begin(void)
{
    under_way++;
}

void activity_end(void)
{
    assert(under_way > 0);
    under_way--;
}

bool activity_is_under_way(void)
{
    return under_way;
}
