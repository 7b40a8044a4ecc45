#include <stdlib.h>

#include "client/lib/result.h"
#include "tests/testing.h"

enum { GAP = 5 };

/* Returns a result whose log and outputs lie in `frame`, after `start` other bytes. Each output has
 * `size` bytes, all equal to 1 plus the output's kind. */
static struct result result_in(struct buffer *frame, size_t start, size_t size)
{
    size_t total = start + OUTPUT_COUNT * (size + GAP);
    char *bytes = buffer_reserve(frame, total);
    memset(bytes, 'x', total);
    buffer_commit(frame, total);
    struct result result = {.log = {bytes, start}};
    for (size_t kind = 0; kind < OUTPUT_COUNT; kind++) {
        char *output = bytes + start + kind * (size + GAP);
        memset(output, (int)kind + 1, size);
        result.outputs[kind] = (struct span){output, size};
    }
    return result;
}

static void check_contents(const wj_result *result, size_t start, size_t size)
{
    assert_int_equal(strspn(wj_result_log(result), "x"), start);
    assert_int_equal(strlen(wj_result_log(result)), start);
    for (unsigned kind = 0; kind < OUTPUT_COUNT; kind++) {
        size_t found;
        const char *output = wj_result_output(result, (wj_output)kind, &found);
        assert_int_equal(found, size);
        assert_int_equal((uintptr_t)output % _Alignof(max_align_t), 0);
        assert_int_equal(strspn(output, (char[]){(char)(kind + 1), '\0'}), size);
        assert_int_equal(output[size], '\0');
    }
}

static void outputs_are_whole_aligned_and_terminated_wherever_they_lay(void **state)
{
    (void)state;
    size_t taken = 0;
    size_t copied = 0;
    for (size_t start = 0; start < 100; start++) {
        for (size_t size = 1; size < 50; size++) {
            struct buffer frame = {0};
            struct result answer = result_in(&frame, start, size);
            wj_result *result = result_taking_frame(&answer, OUTCOME_HIT, 0, NULL, &frame);
            if (frame.data)
                copied++;
            else
                taken++;
            buffer_free(&frame);
            check_contents(result, start, size);
            wj_result_free(result);
        }
    }
    assert_true(taken && copied);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outputs_are_whole_aligned_and_terminated_wherever_they_lay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
