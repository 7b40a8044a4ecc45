/* Slots. A slot is one of the WARMJIT_JOBS compiles that may run at a time.
 *
 * A live request, which a program waits for, takes no notice of the slots that background requests
 * hold. So `warmjit warm` never delays a program, though for a while more compiles may run than
 * there are slots. */
#ifndef SERVER_JOBS_SLOTS_H
#define SERVER_JOBS_SLOTS_H

#include <stdbool.h>

enum priority { PRIORITY_LIVE, PRIORITY_BACKGROUND, PRIORITY_COUNT };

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

#endif
