#include "server/worker/memory/prefault.h"

#include <assert.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "server/worker/memory/heap.h"
#include "server/worker/memory/pages.h"

enum {
    RUN_LIMIT = 1 << 16,
    GROWTH_LIMIT = 64 << 20, /* of heap; beyond this, a job is too long for prefaulting to matter */
    POLL_INTERVAL = 1 << 20, /* bytes between polls, so that a spare notices its job quickly */
};

static struct record {
    atomic_flag is_claimed;
    _Atomic uint64_t size; /* see prefault_size(); written last, to publish the record */
    size_t growth;         /* the bytes of new heap to fault in */
    size_t count;
    struct page_run runs[RUN_LIMIT];
} * record;

static uint64_t other_memory;

void prefault_count_other_memory(uint64_t size)
{
    other_memory = size;
}

void prefault_begin(void)
{
    if (record)
        munmap(record, sizeof *record);
    record = mmap(NULL, sizeof *record, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (record == MAP_FAILED)
        record = NULL;
}

/* Adds `run` to the record, and the run's private bytes to `*size`. The job's new heap is left
 * out, because `growth` covers that. */
static void add_run(const struct page_run *run, void *size)
{
    struct span grown = heap_own_extent();
    struct page_run kept = *run;
    if (kept.start < grown.data + grown.size && kept.start + kept.size > grown.data) {
        if (kept.start >= grown.data)
            return;
        kept.size = (size_t)(grown.data - kept.start);
    }
    if (record->count == RUN_LIMIT)
        return;
    record->runs[record->count++] = kept;
    if (kept.written)
        *(uint64_t *)size += kept.size;
}

bool prefault_record(void)
{
    if (!record || atomic_flag_test_and_set(&record->is_claimed))
        return false;
    record->growth = heap_own_extent().size;
    if (record->growth > GROWTH_LIMIT)
        record->growth = GROWTH_LIMIT;
    uint64_t size = record->growth + other_memory;
    pages_visit(add_run, &size);
    record->size = size;
    return true;
}

uint64_t prefault_size(void)
{
    if (!record)
        return 0;
    return record->size;
}

static bool is_idle(int fd)
{
    return !poll(&(struct pollfd){fd, POLLIN, 0}, 1, 0);
}

/* madvise() is allowed to fail: the job that filled the record in had mappings that this child
 * lacks. */
void prefault_until(int fd)
{
    assert(record);
    size_t since_poll = POLL_INTERVAL;
    for (const struct page_run *run = record->runs; run < record->runs + record->count; run++) {
        if (since_poll >= POLL_INTERVAL && !is_idle(fd))
            return;
        since_poll = since_poll % POLL_INTERVAL + run->size;
        madvise(run->start, run->size, run->written ? POPULATE_WRITE : POPULATE_READ);
    }
    for (size_t done = 0, step = 1; done < record->growth && step && is_idle(fd); done += step)
        step = heap_prefault(done);
}
