/* Fingerprints, by which a request finds its twins in a history.
 *
 * Two requests are twins if they are equal but for their surroundings: the toolchain, the target,
 * the directories in their paths, and the contents of their headers. Twins have equal fingerprints.
 * A fingerprint only guides guesses, so a collision can waste a compile but never change an answer.
 */
#ifndef SERVER_HISTORY_FINGERPRINT_H
#define SERVER_HISTORY_FINGERPRINT_H

#include "protocol/request.h"

typedef uint64_t fingerprint;

struct fingerprints {
    const fingerprint *items;
    size_t count;
};

/* Returns the fingerprint of `request`. For a link, `makers` has an item for each input: the
 * fingerprint of the compile that produced the input, or 0 if the input counts by its bytes. */
fingerprint fingerprint_of(const struct request *request, const fingerprint *makers);

/* Returns whether the option at `index` belongs to the surroundings, as part of a target or a path.
 */
bool option_is_surroundings(struct spans options, size_t index);

bool fingerprints_include(struct fingerprints list, fingerprint wanted);

#endif
