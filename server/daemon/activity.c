#include "server/daemon/activity.h"

static bool noted;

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
