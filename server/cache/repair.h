/* Finding and mending damage to the store. These calls block, and belong in database tasks. */
#ifndef SERVER_CACHE_REPAIR_H
#define SERVER_CACHE_REPAIR_H

#include "server/cache/entry.h"

struct repairs {
    uint64_t damaged; /* entries that were removed */
    bool rebuilt;     /* the file itself was damaged */
};

/* If the file is known to be damaged, moves its sound entries into a new one. */
void repair_database(void);
/* Reads an entry in full, and removes it if it is damaged. */
void repair_entry(const struct entry_id *id);
/* Counts the entries and their bytes afresh. */
void repair_totals(void);
/* What has been repaired since the last call, whether or not anyone asked. */
struct repairs repair_report(void);

#endif
