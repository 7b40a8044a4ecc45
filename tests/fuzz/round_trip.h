/* Checks that a request is unchanged by being written and read again. The daemon writes each
 * request again for a worker, which must read exactly what the daemon put in the key. */
#ifndef TESTS_FUZZ_ROUND_TRIP_H
#define TESTS_FUZZ_ROUND_TRIP_H

#include "protocol/request.h"
#include "tests/fuzz/fuzz.h"

static inline void write_request(struct writer *writer, const struct request *request)
{
    struct error error;
    request_put(writer, 1, request);
    REQUIRE(frame_end(writer, &error));
}

static inline void require_round_trip(const struct request *request)
{
    struct writer first = {0}, second = {0};
    struct frame frame;
    struct request copy;
    struct error error;
    write_request(&first, request);
    REQUIRE(frame_parse(&frame, buffer_span(&first.bytes), &error));
    REQUIRE(request_get(&copy, &frame, &error));
    REQUIRE(copy.traits == request->traits);
    REQUIRE(span_equal(request_title(&copy), request_title(request)));
    write_request(&second, &copy);
    REQUIRE(span_equal(buffer_span(&first.bytes), buffer_span(&second.bytes)));
    document_free(&frame.document);
    writer_free(&first);
    writer_free(&second);
}

#endif
