/* Fuzzes the frame parser, as the daemon reads a request and as a client reads an answer or a
 * rehearsal. */
#include "protocol/program_rehearsal.h"
#include "tests/fuzz/round_trip.h"

static void read_request(struct frame *frame, struct span input)
{
    struct request request;
    struct error error = {0};
    if (!request_get(&request, frame, &error)) {
        REQUIRE(error.text[0]);
        return;
    }
    REQUIRE(lies_within(request.source, input));
    REQUIRE(request.header_names.count == request.header_texts.count);
    for (size_t i = 0; request_next_option(&request, &i); i++)
        REQUIRE(!memchr(request.options.items[i].data, '\0', request.options.items[i].size));
    require_round_trip(&request);
}

static void read_result(struct frame *frame, struct span input)
{
    struct result result;
    struct error error;
    if (frame_is_error(frame, &error) ||
        !result_get(&result, &frame->document, frame->body, &error))
        return;
    REQUIRE(lies_within(result.log, input));
    for (size_t i = 0; i < result.lowered.count; i++)
        REQUIRE(lies_within(result.lowered.items[i], input));
    result_narrow(&result, OUTPUTS_FIRST);
    unsigned kept = 0;
    for (unsigned kind = 0; kind < OUTPUT_COUNT; kind++) {
        REQUIRE(lies_within(result.outputs[kind], input));
        kept += result.outputs[kind].size > 0;
    }
    REQUIRE(kept <= 1);
}

/* rehearsal_holds() reads a mark for each path, so the frame must have all of those. */
static void read_rehearsal(struct frame *frame, struct span input)
{
    struct rehearsal rehearsal;
    if (!rehearsal_get(&rehearsal, frame))
        return;
    REQUIRE(lies_within(rehearsal.executable, input) && lies_within(rehearsal.log, input));
    REQUIRE(lies_within(rehearsal.marks, input));
    REQUIRE(rehearsal.marks.size / sizeof(struct path_mark) == rehearsal.paths.count);
    for (size_t i = 0; i < rehearsal.driver.count; i++)
        REQUIRE(lies_within(rehearsal.driver.items[i], input));
    /* A rehearsal holds only if this process has each of its variables. */
    rehearsal.paths.count = 0;
    if (rehearsal_holds(&rehearsal))
        for (size_t i = 0; i < rehearsal.variables.count; i++)
            REQUIRE(rehearsal_depends_on(&rehearsal, rehearsal.variables.items[i]));
}

/* The body is read whatever length the header claims, so that a mutation may change its size. */
static void fuzz(struct span input)
{
    struct frame frame;
    struct error error;
    size_t size;
    if (frame_measure(input, &size, &error))
        REQUIRE(size <= input.size);
    if (input.size < FRAME_HEADER)
        return;
    if (!frame_parse(&frame, input, &error)) {
        /* msgpack-c must accept every document that passes warmjit's own checks. */
        REQUIRE(error.kind == ERROR_INVALID);
        return;
    }
    read_request(&frame, input);
    read_result(&frame, input);
    read_rehearsal(&frame, input);
    document_free(&frame.document);
}
