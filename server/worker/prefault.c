#include "server/worker/prefault.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/worker/hooks/huge_pages.h"

enum { RUN_LIMIT = 512 }; /* pages, so that a job never waits long for the child to notice it */

/* Bits of /proc/self/pagemap. */
#define PAGE_PRESENT (UINT64_C(1) << 63)
#define PAGE_OF_FILE (UINT64_C(1) << 61)
/* Larger mappings are reservations, such as a sanitizer's. */
#define MAPPING_LIMIT (UINT64_C(1) << 30)

struct run {
    uintptr_t start;
    size_t size;
    int advice;
};

static struct buffer runs;

static int advice_for(uint64_t page, bool writable)
{
    if (!(page & PAGE_PRESENT))
        return 0;
    return writable && !(page & PAGE_OF_FILE) ? POPULATE_WRITE : POPULATE_READ;
}

static void survey_mapping(int pagemap, uintptr_t start, uintptr_t end, bool writable)
{
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    uint64_t pages[RUN_LIMIT];
    for (size_t count; start < end; start += count * page_size) {
        count = (end - start) / page_size < RUN_LIMIT ? (end - start) / page_size : RUN_LIMIT;
        ssize_t size = (ssize_t)(count * sizeof *pages);
        if (pread(pagemap, pages, (size_t)size, (off_t)(start / page_size * sizeof *pages)) != size)
            return;
        for (size_t first = 0, next = 1; first < count; first = next++) {
            int advice = advice_for(pages[first], writable);
            while (next < count && advice_for(pages[next], writable) == advice)
                next++;
            struct run run = {start + first * page_size, (next - first) * page_size, advice};
            if (advice)
                buffer_append(&runs, &run, sizeof run);
        }
    }
}

void prefault_survey(void)
{
    struct buffer maps = {0};
    int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    if (pagemap < 0)
        return;
    file_read("/proc/self/maps", &maps);
    for (struct span rest = xspan(&maps); rest.size;) {
        char *at; /* start-end rwxp ... */
        uintptr_t start = strtoul(span_cut(&rest, '\n').data, &at, 16);
        uintptr_t end = strtoul(at + 1, &at, 16);
        if (at[1] == 'r' && at[4] == 'p' && end - start < MAPPING_LIMIT)
            survey_mapping(pagemap, start, end, at[2] == 'w');
    }
    buffer_free(&maps);
    close(pagemap);
}

static bool is_idle(int fd)
{
    return !poll(&(struct pollfd){fd, POLLIN, 0}, 1, 0);
}

void prefault_until(int fd)
{
    const struct run *run = (const void *)runs.data;
    for (size_t left = runs.size / sizeof *run; left && is_idle(fd); left--, run++)
        madvise((void *)run->start, run->size, run->advice); /* NOLINT(performance-no-int-to-ptr) */
    while (is_idle(fd) && huge_prefault_next())
        continue;
}
