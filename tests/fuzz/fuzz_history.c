/* Fuzzes histories. The input is tried as a file, and then as the frames of two requests: a past
 * request, and a request of today from which a change is learnt and applied. */
#include "server/history/change.h"
#include "tests/fuzz/round_trip.h"

static void predict(const struct past_request *past, const struct past_request *live)
{
    struct change change = {0};
    msgpack_zone *arena = xarena_new();
    struct request guess;
    for (size_t i = 0; i <= EXAMPLE_LIMIT; i++)
        change_learn(&change, past, &live->request, live->packet);
    change_apply(&change, past, arena, &guess);
    change_free(&change);
    msgpack_zone_free(arena);
}

/* What has been read from a history must survive being saved again. */
static void save_and_load(const struct past_request requests[2])
{
    struct history_head head = {0};
    struct buffer file = {0};
    for (size_t i = 0; i < 2; i++) {
        fingerprint *makers = xcalloc(requests[i].request.inputs.count, sizeof *makers);
        XARRAY_PUSH(&head.fingerprints, fingerprint_of(&requests[i].request, makers));
        free(makers);
    }
    history_encode(&head, requests, &file);
    struct history *history = history_decode(xspan(&file));
    struct past_request again;
    if (!history || !history_read(history, 1, &again))
        abort();
    past_request_free(&again);
    release(history);
    buffer_free(&file);
    ARRAY_FREE(&head.fingerprints);
}

static void fuzz(struct span input)
{
    release(history_decode(input));
    size_t size;
    if (!frame_measure(input, &size, &(struct error){0}) || !size)
        return;
    struct span frames[] = {{input.data, size}, span_from(input, size)};
    if (!frame_measure(frames[1], &frames[1].size, &(struct error){0}) || !frames[1].size)
        frames[1] = frames[0];
    const struct history history = {.frames = frames};
    struct past_request requests[2];
    if (!history_read(&history, 0, &requests[0]))
        return;
    if (history_read(&history, 1, &requests[1])) {
        predict(&requests[0], &requests[1]);
        save_and_load(requests);
        past_request_free(&requests[1]);
    }
    past_request_free(&requests[0]);
}
