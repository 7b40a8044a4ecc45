#include "server/worker/memory/prefault.h"

#include <poll.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "server/worker/memory/heap.h"
#include "server/worker/memory/pages.h"

enum {
    RUN_LIMIT = 1 << 16,
    GROWTH_LIMIT = 64 << 20, /* a job that needs more is too long for this to matter */
    BETWEEN_LOOKS = 1 << 20, /* bytes, so that a job never waits long for the child to notice it */
};

static struct record {
    atomic_flag is_claimed;
    _Atomic uint64_t size; /* written last */
    size_t growth;         /* of the heap */
    size_t count;
    struct page_run runs[RUN_LIMIT];
} * record;

void prefault_begin(void)
{
    if (record)
        munmap(record, sizeof *record);
    record = mmap(NULL, sizeof *record, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (record == MAP_FAILED)
        record = NULL;
}

static void add_run(const struct page_run *run, void *size)
{
    struct span grown = heap_own_extent();
    struct page_run kept = *run;
    if (kept.start < grown.data + grown.size && kept.start + kept.size > grown.data)
        kept.size = kept.start < grown.data ? (size_t)(grown.data - kept.start) : 0;
    if (!kept.size || record->count == RUN_LIMIT)
        return;
    record->runs[record->count++] = kept;
    *(uint64_t *)size += kept.written ? kept.size : 0;
}

bool prefault_record(void)
{
    if (!record || atomic_flag_test_and_set(&record->is_claimed))
        return false;
    size_t growth = heap_own_extent().size;
    uint64_t size = record->growth = growth < GROWTH_LIMIT ? growth : GROWTH_LIMIT;
    pages_visit(add_run, &size);
    record->size = size;
    return true;
}

uint64_t prefault_size(void)
{
    return record ? record->size : 0;
}

static bool is_idle(int fd)
{
    return !poll(&(struct pollfd){fd, POLLIN, 0}, 1, 0);
}

/* The job that made the record had mappings that this child lacks, and advice on those fails. */
void prefault_until(int fd)
{
    size_t since_look = BETWEEN_LOOKS;
    for (const struct page_run *run = record->runs; run < record->runs + record->count; run++) {
        if (since_look >= BETWEEN_LOOKS && !is_idle(fd))
            return;
        since_look = since_look % BETWEEN_LOOKS + run->size;
        madvise(run->start, run->size, run->written ? POPULATE_WRITE : POPULATE_READ);
    }
    for (size_t done = 0, step = 1; done < record->growth && step && is_idle(fd); done += step)
        step = heap_prefault(done);
}
