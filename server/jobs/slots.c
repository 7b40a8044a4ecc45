#include "server/jobs/slots.h"

#include <assert.h>

unsigned slots_taken(const struct slots *slots)
{
    unsigned taken = 0;
    for (enum priority priority = PRIORITY_LIVE; priority < PRIORITY_COUNT; priority++)
        taken += slots->taken[priority];
    return taken;
}

unsigned slots_free(const struct slots *slots, enum priority priority)
{
    unsigned taken = 0;
    for (enum priority other = PRIORITY_LIVE; other <= priority; other++)
        taken += slots->taken[other];
    if (taken >= slots->count)
        return 0;
    return slots->count - taken;
}

void slots_take(struct slots *slots, enum priority priority)
{
    assert(slots_free(slots, priority) > 0);
    slots->taken[priority]++;
}

void slots_give_back(struct slots *slots, enum priority priority)
{
    assert(slots->taken[priority] > 0);
    slots->taken[priority]--;
}

void slots_promote(struct slots *slots, enum priority from, enum priority to)
{
    assert(to < from);
    slots_give_back(slots, from);
    slots->taken[to]++;
}
