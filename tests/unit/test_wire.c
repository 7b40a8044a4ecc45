/* Tests the wire format (msgpack documents and frames), and the classification of compiler
 * options. */
#include "protocol/request.h"
#include "tests/testing.h"

static void assert_malformed(struct span bytes, const char *fault)
{
    struct document document;
    struct error error;
    assert_false(document_parse(&document, bytes, &error));
    assert_int_equal(error.kind, ERROR_INVALID);
    assert_contains(error.text, fault);
}

static void claimed_lengths_must_be_there(void **state)
{
    (void)state;
    assert_malformed(BYTES("\xdd\xff\xff\xff\xff"), "ends in the middle");
    assert_malformed(BYTES("\xdf\xff\xff\xff\xff\x01"), "ends in the middle");
    assert_malformed(BYTES("\xc6\xff\xff\xff\xffxy"), "ends in the middle");
    assert_malformed(BYTES("\xcf\x01"), "ends in the middle");
    assert_malformed(BYTES(""), "ends in the middle");
}

static void other_faults_are_named(void **state)
{
    (void)state;
    char deep[WIRE_DEPTH_LIMIT + 2] = {0};
    memset(deep, 0x91, sizeof deep - 1);
    assert_malformed((struct span){deep, sizeof deep}, "nested deeper");
    assert_malformed(BYTES("\x01\x01"), "bytes follow");
    assert_malformed(BYTES("\xc1"), "does not use");
    assert_malformed(BYTES("\xd4\x01\x01"), "does not use");
}

static void every_width_of_value_is_read_and_no_part_of_one(void **state)
{
    (void)state;
    static const int64_t numbers[] = {0,      -1,      200,       -100,     60000,
                                      -30000, 1 << 30, INT32_MIN, INT64_MIN};
    static const size_t sizes[] = {0, 31, 255, 300, 70000};
    static char text[70000];
    struct writer writer = {0};
    put_array(&writer, COUNT_OF(numbers) + COUNT_OF(sizes) + 2);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        put_int(&writer, numbers[i]);
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        put_bytes(&writer, (struct span){text, sizes[i]});
    map_begin(&writer);
    put_bool(&writer, true);

    struct document document;
    struct error error;
    assert_true(document_parse(&document, buffer_span(&writer.bytes), &error));
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        assert_true(get_int(get_item(&document.root, i)) == numbers[i]);
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        assert_int_equal(get_bytes(get_item(&document.root, COUNT_OF(numbers) + i)).size, sizes[i]);
    document_free(&document);
    for (size_t size = 0; size < writer.bytes.size; size++)
        assert_false(document_parse(&document, (struct span){writer.bytes.data, size}, &error));
    writer_free(&writer);
}

static void a_frame_is_measured_before_it_is_whole(void **state)
{
    (void)state;
    size_t size = 1;
    struct error error;
    assert_true(frame_measure(BYTES("\0\0\0\3ab"), &size, &error));
    assert_int_equal(size, 0);
    assert_true(frame_measure(BYTES("\0\0\0\3abcd"), &size, &error));
    assert_int_equal(size, 7);
    assert_false(frame_measure(BYTES("\x40\0\0\1"), &size, &error));
    assert_contains(error.text, "limit of 1 GiB");
}

static void lent_bytes_are_not_copied_and_land_in_place(void **state)
{
    (void)state;
    static char code[10000] = "cubin";
    struct result result = {.log = span_of("log"), .outputs = {{code, sizeof code}, {"ptx", 3}}};
    struct writer writer = {0};
    struct error error;
    frame_begin(&writer, "result", 7);
    result_put(&writer, &result, OUTPUTS_ALL);
    assert_true(frame_end(&writer, &error));
    assert_true(writer.bytes.size < 200);

    struct iovec pieces[WRITER_PIECES];
    struct buffer joined = {0};
    for (size_t i = 0, count = writer_pieces(&writer, pieces); i < count; i++)
        buffer_append(&joined, pieces[i].iov_base, pieces[i].iov_len);
    struct frame frame;
    struct result read;
    size_t size;
    assert_true(frame_measure(buffer_span(&joined), &size, &error));
    assert_int_equal(size, joined.size);
    assert_true(frame_parse(&frame, buffer_span(&joined), &error));
    assert_true(result_get(&read, &frame.document, frame.body, &error));
    assert_true(span_equal(read.outputs[OUTPUT_CUBIN], result.outputs[OUTPUT_CUBIN]));
    assert_true(span_is(read.outputs[OUTPUT_PTX], "ptx"));
    document_free(&frame.document);
    buffer_free(&joined);
    writer_free(&writer);
}

static unsigned traits(const char *option, const char *variable)
{
    struct span options[] = {span_of("-DX"), span_of(option)};
    struct span environment = span_of(variable);
    return compiler_traits(&nvrtc_compiler, (struct spans){options, 2},
                           (struct spans){&environment, variable != NULL});
}

static void options_are_classified_however_they_are_spelled(void **state)
{
    (void)state;
    assert_int_equal(traits("-G", NULL),
                     TRAIT_DIRECTORY | TRAIT_TIMES | TRAIT_LINES | TRAIT_COUNTS_LINES);
    assert_int_equal(traits(" --generate-line-info ", NULL),
                     TRAIT_DIRECTORY | TRAIT_TIMES | TRAIT_LINES);
    assert_int_equal(traits("-DG", NULL), 0);
    assert_int_equal(traits("--optix-ir", NULL), TRAIT_DIRECTORY | TRAIT_COUNTS_LINES);
    assert_true(traits("--time=t.csv", NULL) & TRAIT_BYPASS);
    assert_int_equal(traits("-w", "NVRTC_APPEND_FLAGS=-DA  -dlto"),
                     TRAIT_DIRECTORY | TRAIT_COUNTS_LINES);
    assert_true(traits("-w", "NVRTC_APPEND_FLAGS=-pch") & TRAIT_BYPASS);
}

static void a_result_over_the_limit_is_refused_by_name(void **state)
{
    (void)state;
    struct writer writer = {0};
    struct error error;
    frame_begin(&writer, "result", 1);
    put_loan(put_key(&writer, "cubin"), (struct span){"never read", FRAME_LIMIT});
    assert_false(frame_end(&writer, &error));
    assert_non_null(strstr(error.text, "over the limit of 1 GiB"));
    writer_free(&writer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(claimed_lengths_must_be_there),
        cmocka_unit_test(other_faults_are_named),
        cmocka_unit_test(every_width_of_value_is_read_and_no_part_of_one),
        cmocka_unit_test(a_frame_is_measured_before_it_is_whole),
        cmocka_unit_test(lent_bytes_are_not_copied_and_land_in_place),
        cmocka_unit_test(a_result_over_the_limit_is_refused_by_name),
        cmocka_unit_test(options_are_classified_however_they_are_spelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
