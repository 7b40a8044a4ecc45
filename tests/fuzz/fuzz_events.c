/* Fuzzes event_take(), with which a job parses the events file of a traced program. Each event
 * must lie within the input, and every byte must be either taken or left. */
#include "server/worker/trace/program/event.h"
#include "tests/fuzz/fuzz.h"

static void fuzz(struct span input)
{
    struct span rest = input;
    struct event_body body;
    size_t taken = 0;
    for (struct event event; event_take(&rest, &event, &body);) {
        REQUIRE(strlen(body.text) < event.text_size && lies_within(body.contents, input));
        taken += sizeof event + event.text_size + body.contents.size;
    }
    REQUIRE(taken + rest.size == input.size);
}
