/* Finds and mends damage to the store. A damaged entry is removed. A damaged database file is
 * replaced by a new file, into which the entries that pass their checksums are copied. These calls
 * block, and belong in database tasks. */
#ifndef SERVER_CACHE_REPAIR_H
#define SERVER_CACHE_REPAIR_H

#include "server/cache/entry.h"

struct repairs {
    uint64_t damaged; /* entries that were removed */
    bool rebuilt;     /* the database file was damaged */
};

/* If the database file is known to be damaged, moves the sound entries into a new file. */
void repair_database(void);
/* Reads the whole entry, and removes the entry if any part is damaged. */
void repair_entry(const struct entry_id *id);
/* Recomputes the stored totals of entries and bytes. */
void repair_totals(void);
/* Returns what has been repaired since the last call, including repairs that nobody asked for. */
struct repairs repair_report(void);

#endif
