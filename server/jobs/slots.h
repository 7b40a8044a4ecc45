/* Slots. A slot is one of the WARMJIT_JOBS compiles that may run at a time.
 *
 * A request takes no notice of the slots that are held at lower priorities. So `warmjit warm` never
 * delays a program, though for a while more compiles may run than there are slots. The scheduler
 * stops predictions before they would add to such an excess. */
#ifndef SERVER_JOBS_SLOTS_H
#define SERVER_JOBS_SLOTS_H

#include <stdbool.h>

enum priority {
    PRIORITY_LIVE,       /* a program waits for the result */
    PRIORITY_BACKGROUND, /* `warmjit warm` waits */
    PRIORITY_AHEAD,      /* a prediction, which nobody has asked for yet */
    PRIORITY_COUNT
};

struct slots {
    unsigned count;
    unsigned taken[PRIORITY_COUNT];
};

/* How many more compiles of this priority may start. */
unsigned slots_free(const struct slots *slots, enum priority priority);
/* How many slots are held, at any priority. */
unsigned slots_taken(const struct slots *slots);

void slots_take(struct slots *slots, enum priority priority);
void slots_give_back(struct slots *slots, enum priority priority);
/* Raises the priority of a slot that is held, even if the new priority has no slot free. */
void slots_promote(struct slots *slots, enum priority from, enum priority to);

#endif
