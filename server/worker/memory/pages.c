#include "server/worker/memory/pages.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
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

/* Returns the size of a huge page, or 0 if the system has none that speed a job up. */
static size_t useful_huge_size(void)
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
    if (huge > LARGEST_USEFUL)
        return 0;
    return huge;
}

size_t pages_use_huge(void *start, size_t size)
{
    size_t huge = useful_huge_size();
    if (huge && madvise(start, size, MADV_HUGEPAGE) == 0)
        return huge;
    return (size_t)getpagesize();
}

/* ---- Walking the mappings. ---- */

/* A private mapping that can be read. */
struct mapping {
    uintptr_t start;
    uintptr_t end;
    bool is_writable;
    int pagemap; /* a descriptor of /proc/self/pagemap */
};

/* Calls `visit` for each mapping, until that returns false. */
static void visit_mappings(bool (*visit)(const struct mapping *mapping, void *context),
                           void *context)
{
    struct buffer maps = {0};
    struct mapping mapping = {.pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC)};
    if (mapping.pagemap < 0)
        return;
    file_read("/proc/self/maps", &maps);
    for (struct span rest = xspan(&maps); rest.size;) {
        char *at; /* a line is "start-end rwxp ..." */
        mapping.start = strtoul(span_cut(&rest, '\n').data, &at, 16);
        mapping.end = strtoul(at + 1, &at, 16);
        mapping.is_writable = at[2] == 'w';
        if (at[1] == 'r' && at[4] == 'p' && mapping.end - mapping.start < MAPPING_LIMIT &&
            !visit(&mapping, context))
            break;
    }
    buffer_free(&maps);
    close(mapping.pagemap);
}

/* Reads the pagemap's entries from `start` up to `end`, but at most RUN_LIMIT. Returns how many. */
static size_t read_pages(const struct mapping *mapping, uintptr_t start, uintptr_t end,
                         uint64_t pages[RUN_LIMIT])
{
    size_t page_size = (size_t)getpagesize();
    size_t count = MIN((end - start) / page_size, RUN_LIMIT);
    ssize_t size = (ssize_t)(count * sizeof *pages);
    off_t place = (off_t)(start / page_size * sizeof *pages);
    if (pread(mapping->pagemap, pages, (size_t)size, place) != size)
        return 0;
    return count;
}

/* ---- Copying to huge pages. ---- */

struct copying {
    size_t huge_size;
    uint64_t copied;
};

/* A huge page for a sparser range would waste memory. */
static bool is_dense(const struct mapping *mapping, uintptr_t start, uintptr_t end)
{
    size_t page_size = (size_t)getpagesize();
    size_t allowed_gaps = (end - start) / page_size / 8;
    uint64_t pages[RUN_LIMIT];
    for (size_t count; start < end; start += count * page_size) {
        count = read_pages(mapping, start, end, pages);
        if (!count)
            return false;
        for (size_t i = 0; i < count; i++)
            if ((pages[i] & (PAGE_PRESENT | PAGE_OF_FILE)) != PAGE_PRESENT && !allowed_gaps--)
                return false;
    }
    return true;
}

static bool copy_mapping(const struct mapping *mapping, void *context)
{
    enum { COLLAPSE = 25 }; /* MADV_COLLAPSE, which older headers lack */
    struct copying *copying = context;
    size_t size = copying->huge_size;
    for (uintptr_t start = mapping->start + -mapping->start % size;
         mapping->is_writable && start + size <= mapping->end; start += size) {
        if (!is_dense(mapping, start, start + size))
            continue;
        if (madvise((void *)start, size, COLLAPSE) == 0) // NOLINT(performance-no-int-to-ptr)
            copying->copied += size;
        else if (errno == ENOMEM)
            return false;
    }
    return true;
}

uint64_t pages_copy_to_huge(void)
{
    struct copying copying = {useful_huge_size(), 0};
    if (copying.huge_size)
        visit_mappings(copy_mapping, &copying);
    return copying.copied;
}

/* ---- Runs of pages. ---- */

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
    void (*visit)(const struct page_run *run, void *context);
    void *context;
};

static bool walk_mapping(const struct mapping *mapping, void *context)
{
    const struct walk *walk = context;
    size_t page_size = (size_t)getpagesize();
    uint64_t pages[RUN_LIMIT];
    size_t count = 1;
    for (uintptr_t start = mapping->start; start < mapping->end && count;
         start += count * page_size) {
        count = read_pages(mapping, start, mapping->end, pages);
        for (size_t first = 0, next = 1; first < count; first = next++) {
            enum page_kind kind = kind_of(pages[first], mapping->is_writable);
            while (next < count && kind_of(pages[next], mapping->is_writable) == kind)
                next++;
            /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
            struct page_run run = {(char *)(start + first * page_size), (next - first) * page_size,
                                   kind == PAGE_WRITTEN};
            if (kind != PAGE_OTHER)
                walk->visit(&run, walk->context);
        }
    }
    return true;
}

void pages_visit(void (*visit)(const struct page_run *run, void *context), void *context)
{
    visit_mappings(walk_mapping, &(struct walk){visit, context});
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
