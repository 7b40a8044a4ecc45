#include "server/worker/memory/pages.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/files.h"
#include "server/base/alloc.h"

#define HUGE_PAGE_SETTINGS "/sys/kernel/mm/transparent_hugepage/"

/* Bits of /proc/self/pagemap. */
#define PAGE_PRESENT (UINT64_C(1) << 63)
#define PAGE_OF_FILE (UINT64_C(1) << 61)
#define PAGE_EXCLUSIVE (UINT64_C(1) << 56)
/* A mapping this large is a reservation, such as a sanitizer's, and takes too long to walk. */
#define MAPPING_LIMIT (UINT64_C(8) << 30)

enum { RUN_LIMIT = 512 }; /* pages */
enum page_kind { PAGE_OTHER, PAGE_READ, PAGE_WRITTEN };

size_t pages_use_huge(void *start, size_t size)
{
    /* On Arm with 64 KiB pages, a huge page is 512 MiB. Clearing that much takes longer than a
     * small compile. */
    enum { LARGEST_USEFUL = 32 << 20 };
    struct buffer modes = {0};
    struct buffer text = {0};
    size_t huge = 0;
    if (file_read(HUGE_PAGE_SETTINGS "enabled", &modes) &&
        !span_contains(buffer_span(&modes), "[never]") &&
        file_read(HUGE_PAGE_SETTINGS "hpage_pmd_size", &text))
        huge = strtoul(buffer_span(&text).data, NULL, 10);
    buffer_free(&modes);
    buffer_free(&text);
    if (huge && huge <= LARGEST_USEFUL && madvise(start, size, MADV_HUGEPAGE) == 0)
        return huge;
    return (size_t)getpagesize();
}

/* Classifies `page`, an entry of the pagemap, in a mapping that may be `writable`. */
static enum page_kind kind_of(uint64_t page, bool writable)
{
    if (!(page & PAGE_PRESENT))
        return PAGE_OTHER;
    if (page & PAGE_OF_FILE)
        return PAGE_READ;
    if (writable && page & PAGE_EXCLUSIVE)
        return PAGE_WRITTEN;
    return PAGE_OTHER;
}

struct walk {
    int pagemap;
    void (*visit)(const struct page_run *run, void *context);
    void *context;
};

static void walk_mapping(const struct walk *walk, uintptr_t start, uintptr_t end, bool writable)
{
    size_t page_size = (size_t)getpagesize();
    uint64_t pages[RUN_LIMIT];
    for (size_t count; start < end; start += count * page_size) {
        count = (end - start) / page_size;
        if (count > RUN_LIMIT)
            count = RUN_LIMIT;
        ssize_t size = (ssize_t)(count * sizeof *pages);
        off_t place = (off_t)(start / page_size * sizeof *pages);
        if (pread(walk->pagemap, pages, (size_t)size, place) != size)
            return;
        for (size_t first = 0, next = 1; first < count; first = next++) {
            enum page_kind kind = kind_of(pages[first], writable);
            while (next < count && kind_of(pages[next], writable) == kind)
                next++;
            /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
            struct page_run run = {(char *)(start + first * page_size), (next - first) * page_size,
                                   kind == PAGE_WRITTEN};
            if (kind != PAGE_OTHER)
                walk->visit(&run, walk->context);
        }
    }
}

void pages_visit(void (*visit)(const struct page_run *run, void *context), void *context)
{
    struct buffer maps = {0};
    struct walk walk = {open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC), visit, context};
    if (walk.pagemap < 0)
        return;
    file_read("/proc/self/maps", &maps);
    for (struct span rest = xspan(&maps); rest.size;) {
        char *at; /* a line is "start-end rwxp ..." */
        uintptr_t start = strtoul(span_cut(&rest, '\n').data, &at, 16);
        uintptr_t end = strtoul(at + 1, &at, 16);
        if (at[1] == 'r' && at[4] == 'p' && end - start < MAPPING_LIMIT)
            walk_mapping(&walk, start, end, at[2] == 'w');
    }
    buffer_free(&maps);
    close(walk.pagemap);
}

static void add_written(const struct page_run *run, void *total)
{
    if (run->written)
        *(uint64_t *)total += run->size;
}

uint64_t pages_own_size(void)
{
    uint64_t total = 0;
    pages_visit(add_written, &total);
    return total;
}
