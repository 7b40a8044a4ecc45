/* Tests that a populator faults pages in, and leaves no other trace in the compiler's process. */
#include <errno.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/syscalls.h"
#include "server/worker/memory/populator.h"
#include "tests/testing.h"

enum { SIZE = 1 << 20, SMALLEST_PAGE = 4096 };

static char *map(int protection)
{
    char *start = mmap(NULL, SIZE, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(start, MAP_FAILED);
    return start;
}

/* Waits for the populator's end, and leaves the process to be collected. An emulator refuses to
 * start a populator, and a kernel before 5.14 cannot populate. */
static void populate_or_skip(const char *start)
{
    if (madvise(map(PROT_WRITE), SIZE, POPULATE_WRITE) != 0)
        skip();
    errno = EDOM;
    if (!populator_start((struct span){start, SIZE}))
        skip();
    assert_int_equal(waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOWAIT | __WALL), 0);
    assert_int_equal(errno, EDOM);
}

static void every_page_comes_and_no_byte_changes(void **state)
{
    (void)state;
    char *start = map(PROT_READ | PROT_WRITE);
    start[0] = 'x';
    populate_or_skip(start);
    unsigned char is_resident[SIZE / SMALLEST_PAGE];
    assert_int_equal(mincore(start, SIZE, is_resident), 0);
    for (int page = 0; page < SIZE / getpagesize(); page++)
        assert_true(is_resident[page] & 1);
    assert_int_equal(start[0], 'x');
    populator_stop();
}

/* The range may hold the page that guards a snapshot's cut. */
static void a_protected_range_harms_nothing_and_no_process_is_left(void **state)
{
    (void)state;
    populate_or_skip(map(PROT_NONE));
    populate_or_skip(map(PROT_NONE));
    populator_stop();
    assert_int_equal(waitpid(-1, NULL, WNOHANG | __WALL), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_page_comes_and_no_byte_changes),
        cmocka_unit_test(a_protected_range_harms_nothing_and_no_process_is_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
