/* Finds the entries that an earlier release may have got wrong. Only admission.c uses this folder.
 *
 * The revision in an entry's manifest tells which release compiled the entry. Each known fault of
 * that release has conditions under which the fault could strike. An entry that meets the
 * conditions is compiled again, and all other entries still hit. CHANGELOG.md lists the conditions
 * for users.
 *
 *     second_release.h  the faults of 0.2, most of which 0.1 had too
 *     first_release.h   the faults of 0.1 alone */
#ifndef SERVER_CACHE_OLD_RELEASES_KNOWN_FAULTS_H
#define SERVER_CACHE_OLD_RELEASES_KNOWN_FAULTS_H

#include "server/cache/checked_manifest.h"

/* Both strings are static. */
struct known_fault {
    const char *release;     /* such as "0.1" */
    const char *description; /* in words that follow "which"; NULL if the entry is sound */
};

/* Judges the entry whose manifest is `checked`, which must hold for `requester`, and sets `*fault`.
 * Returns false if files must be read first. `waiter`, unless NULL, has then been parked until they
 * have been. */
bool known_fault_find(struct checked_manifest *checked, const struct requester *requester,
                      struct waiter *waiter, struct known_fault *fault);

#endif
