/* Fuzzes a recorded request: parses the file, and adapts the request to this node and to other
 * targets. */
#include <endian.h>

#include "client/cli/warm/replay.h"
#include "client/lib/record.h"
#include "common/hash.h"
#include "tests/fuzz/round_trip.h"

enum { SUM_START = sizeof "warmjit request 1\n" - 1, FRAME_START = SUM_START + sizeof(uint64_t) };

static void replay(struct span file, const char *arch)
{
    struct frame frame;
    struct request request;
    struct error error;
    if (!record_parse(file, "seeds/recording/", &frame, &request, &error))
        return;
    replay_relocate(&request, frame.document.zone);
    if (!replay_retarget(&request, arch, frame.document.zone))
        require_round_trip(&request);
    document_free(&frame.document);
}

/* Tries `input` unchanged, and then with a correct checksum, to reach the code behind the check. */
static void fuzz(struct span input)
{
    replay(input, "sm_80");
    if (input.size < FRAME_START)
        return;
    char *file = join_exactly(input, span_of(""));
    uint64_t sum = htobe64(hash_bytes(HASH_SEED, span_from(input, FRAME_START)));
    memcpy(file + SUM_START, &sum, sizeof sum);
    replay((struct span){file, input.size}, "sm_100a");
    replay((struct span){file, input.size}, "gfx90a:xnack-");
    free(file);
}
