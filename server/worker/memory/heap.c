/* Blocks lie end to end. Each block follows a header word that holds the block's size, including
 * the header, and a FREE bit. Sizes are rounded up to size classes. A freed block goes on the
 * free list of its class, and is never split or merged. When a list is empty, a new block is
 * carved from the top of the heap. */
#include "server/worker/memory/heap.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/loaded.h"
#include "server/worker/memory/pages.h"
#include "server/worker/memory/populator.h"

#ifdef UNDER_ASAN
#define LIBC_NAME(name) "__interceptor_" #name
#else
#define LIBC_NAME(name) "__libc_" #name
#endif
void *libc_malloc(size_t size) __asm__(LIBC_NAME(malloc));
void *libc_calloc(size_t count, size_t size) __asm__(LIBC_NAME(calloc));
void *libc_realloc(void *block, size_t size) __asm__(LIBC_NAME(realloc));
void *libc_memalign(size_t alignment, size_t size) __asm__(LIBC_NAME(memalign));
void libc_free(void *block) __asm__(LIBC_NAME(free));

#define RESERVATION ((size_t)64 << 30)

enum {
    WORD = sizeof(size_t),
    ALIGNMENT = 16,
    FREE = 1, /* a bit in the header */
    /* Up to 1 << SMALL_BITS bytes, the size classes are ALIGNMENT apart. Above that, each doubling
     * of the size has 1 << STEP_BITS classes. */
    SMALL_BITS = 10,
    STEP_BITS = 3,
    CLASS_COUNT = (1 << SMALL_BITS) / ALIGNMENT + (64 << STEP_BITS),
    /* The heap is made writable in steps of this size, a multiple of every page size in use. */
    GROWTH = 32 << 20,
    UNMAP_THRESHOLD = 8 << 20, /* the pages of a freed block this large go back to the kernel */
    /* Once a job has filled LARGE_JOB bytes, a populator runs about POPULATE_STEP ahead. A smaller
     * job would lose more by the pages that it never reaches. */
    LARGE_JOB = 24 << 20,
    POPULATE_STEP = 8 << 20,
};

static struct {
    char *start;
    size_t size;
    char *own; /* the blocks below this address date from before the last fork */
    char *top; /* where the next block's header goes */
    /* The end of the writable part. The rest is PROT_NONE, and so does not count against the
     * system's limit on committed memory. */
    char *writable;
    char *populated; /* the pages from `top` up to here are present, or a populator is at them */
    char *next_look; /* the value of `top` at which to consider a populator again */
    size_t page;
    size_t huge_page;         /* equal to `page` if there are no huge pages */
    bool has_failed;          /* some of the compiler's allocations have gone elsewhere */
    void *lists[CLASS_COUNT]; /* the free lists; a free block starts with a pointer to the next */
} heap;

static _Thread_local bool is_used;  /* see heap_use() */
static _Thread_local bool is_owner; /* this thread called heap_open() */

static char *round_up(char *address, size_t unit)
{
    return address + (-(uintptr_t)address & (unit - 1));
}

static size_t *header_of(const void *block)
{
    return (size_t *)block - 1;
}

static bool is_in_heap(const void *block)
{
    return (uintptr_t)block - (uintptr_t)heap.start < heap.size;
}

/* Rounds `*size`, which includes the header, up to its size class. Returns the index of the
 * class. */
static size_t round_to_class(size_t *size)
{
    if (*size <= 1 << SMALL_BITS) {
        *size = (*size + ALIGNMENT - 1) & -(size_t)ALIGNMENT;
        return *size / ALIGNMENT;
    }
    size_t bits = (size_t)(63 - __builtin_clzl(*size - 1));
    size_t steps = ((*size - 1) >> (bits - STEP_BITS)) + 1;
    *size = steps << (bits - STEP_BITS);
    return (1 << SMALL_BITS) / ALIGNMENT + ((bits - SMALL_BITS - 1) << STEP_BITS) + steps;
}

/* Makes the heap writable up to at least `end`. Returns false if the heap cannot grow that far. */
static bool make_writable(char *end)
{
    if (end <= heap.writable)
        return true;
    end = round_up(end, GROWTH);
    if (end > heap.start + heap.size ||
        mprotect(heap.writable, (size_t)(end - heap.writable), PROT_READ | PROT_WRITE) != 0)
        return false;
    heap.writable = end;
    return true;
}

/* Moves the top of the heap up to `top`. The gap becomes a free block that is on no list, so
 * that heap_next() can step over the gap. */
static void skip_to(char *top)
{
    if (top > heap.top)
        *(size_t *)(void *)heap.top = (size_t)(top - heap.top) | FREE;
    heap.top = top;
}

static void populate_ahead(void)
{
    heap.next_look = heap.top + POPULATE_STEP / 8;
    if (heap.top - heap.own < LARGE_JOB || heap.populated > heap.top + POPULATE_STEP)
        return;
    char *start = round_up(heap.top, heap.huge_page);
    if (start < heap.populated)
        start = heap.populated;
    if (make_writable(start + POPULATE_STEP) &&
        populator_start((struct span){start, POPULATE_STEP}))
        heap.populated = start + POPULATE_STEP;
}

/* Returns a new, zeroed block from the top of the heap, or NULL if the heap is full. `size`
 * includes the header. */
static void *carve(size_t size, size_t alignment)
{
    if (size >= HEAP_LARGE_BLOCK && alignment < heap.page)
        alignment = heap.page;
    char *block = round_up(heap.top + WORD, alignment);
    if (!make_writable(block + size)) {
        heap.has_failed = true;
        return NULL;
    }
    skip_to(block - WORD);
    heap.top += size;
    *header_of(block) = size;
    if (heap.top > heap.next_look)
        populate_ahead();
    return block;
}

/* Returns a block of at least `size` bytes from this heap, or NULL if libc is to serve the
 * allocation. */
static void *allocate(size_t size, size_t alignment, bool zeroed)
{
    if (!is_used || size >= heap.size || alignment >= heap.size)
        return NULL;
    size_t total_size = size + WORD;
    void **list = &heap.lists[round_to_class(&total_size)];
    void *block = *list;
    if (!block || (uintptr_t)block & (alignment - 1))
        return carve(total_size, alignment);
    *list = *(void **)block;
    *header_of(block) = total_size;
    if (zeroed)
        memset(block, 0, size);
    return block;
}

/* Puts `block` on its free list. A block from before the last fork is left alone, because a
 * write would copy its page. So is a block that another thread frees, because the lists have no
 * lock. */
static void release_block(void *block)
{
    if (!is_owner || (char *)block < heap.own)
        return;
    size_t total_size = *header_of(block);
    void **list = &heap.lists[round_to_class(&total_size)];
    *header_of(block) = total_size | FREE;
    *(void **)block = *list;
    *list = block;
    if (total_size >= UNMAP_THRESHOLD) {
        char *start = round_up((char *)block + WORD, heap.huge_page);
        char *end = round_up((char *)block + total_size - WORD, heap.huge_page) - heap.huge_page;
        if (start < end)
            madvise(start, (size_t)(end - start), MADV_DONTNEED);
    }
}

/* ---- libc's functions. ---- */

/* Defines the exported symbol `name`, which is called heap_<name> in this file. */
#define REPLACE(type, name, parameters)                                                \
    __attribute__((visibility("default"))) type heap_##name parameters __asm__(#name); \
    type heap_##name parameters

REPLACE(void *, malloc, (size_t size))
{
    void *block = allocate(size, ALIGNMENT, false);
    if (block)
        return block;
    return libc_malloc(size);
}

REPLACE(void *, calloc, (size_t count, size_t size))
{
    size_t total;
    void *block = NULL;
    if (!__builtin_mul_overflow(count, size, &total))
        block = allocate(total, ALIGNMENT, true);
    if (block)
        return block;
    return libc_calloc(count, size);
}

REPLACE(void, free, (void *block))
{
    if (is_in_heap(block))
        release_block(block);
    else
        libc_free(block);
}

REPLACE(size_t, malloc_usable_size, (void *block))
{
    if (is_in_heap(block))
        return *header_of(block) - WORD;
    return (__extension__(size_t(*)(void *)) dlsym(RTLD_NEXT, "malloc_usable_size"))(block);
}

REPLACE(void *, realloc, (void *block, size_t size))
{
    if (!block)
        return heap_malloc(size);
    if (!is_in_heap(block))
        return libc_realloc(block, size);
    if (!size) {
        release_block(block);
        return NULL;
    }
    size_t room = *header_of(block) - WORD;
    if (size <= room)
        return block;
    void *moved = heap_malloc(size);
    if (moved) {
        memcpy(moved, block, room);
        release_block(block);
    }
    return moved;
}

REPLACE(void *, memalign, (size_t alignment, size_t size))
{
    void *block = NULL;
    if (!(alignment & (alignment - 1))) /* a power of two */
        block = allocate(size, alignment < ALIGNMENT ? ALIGNMENT : alignment, false);
    if (block)
        return block;
    return libc_memalign(alignment, size);
}

REPLACE(void *, aligned_alloc, (size_t alignment, size_t size))
{
    return heap_memalign(alignment, size);
}

REPLACE(int, posix_memalign, (void **result, size_t alignment, size_t size))
{
    if (alignment < sizeof(void *) || alignment & (alignment - 1))
        return EINVAL;
    void *block = heap_memalign(alignment, size);
    if (!block)
        return ENOMEM;
    *result = block;
    return 0;
}

/* ---- For the worker. ---- */

/* Returns whether C++'s operator new belongs to a library that does not call malloc(), such as
 * an allocator in /etc/ld.so.preload. */
static bool new_goes_elsewhere(void)
{
    struct loaded owner;
    return loaded_at(dlsym(RTLD_DEFAULT, "_Znwm"), &owner) && *owner.path &&
           !strstr(owner.path, "/libstdc++.");
}

void heap_open(void)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &limit);
    size_t size = RESERVATION;
    if (limit.rlim_cur / 2 < size)
        size = limit.rlim_cur / 2;
    char *start = mmap(NULL, size + GROWTH, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    heap.has_failed = start == MAP_FAILED;
    if (heap.has_failed)
        return;
    heap.start = heap.own = heap.writable = heap.populated = heap.next_look =
        round_up(start, GROWTH);
    heap.top = heap.start + ALIGNMENT - WORD;
    heap.size = size;
    heap.page = (size_t)getpagesize();
    heap.huge_page = pages_use_huge(heap.start, size);
    heap.has_failed = new_goes_elsewhere();
    is_owner = true;
}

bool heap_use(bool wanted)
{
    bool was_used = is_used;
    is_used = wanted && is_owner;
    return was_used;
}

void heap_prepare_fork(void)
{
    if (!heap.start)
        return;
    populator_stop();
    char *unused = round_up(heap.top, heap.huge_page);
    if (unused < heap.populated)
        madvise(unused, (size_t)(heap.populated - unused), MADV_DONTNEED);
    heap.populated = heap.top;
}

void heap_renew(void)
{
    if (!heap.start)
        return;
    char *own = round_up(heap.top, heap.huge_page);
    if (!make_writable(own + ALIGNMENT))
        return;
    skip_to(own + ALIGNMENT - WORD);
    heap.own = own;
    memset(heap.lists, 0, sizeof heap.lists);
}

void heap_shift(size_t seed)
{
    if (heap.start)
        carve((seed % (HEAP_LARGE_BLOCK / ALIGNMENT / 4) + 1) * ALIGNMENT, ALIGNMENT);
}

bool heap_is_whole(void)
{
    return heap.start && !heap.has_failed;
}

struct span heap_extent(void)
{
    return (struct span){heap.start, (size_t)(heap.top - heap.start)};
}

struct span heap_own_extent(void)
{
    return (struct span){heap.own, (size_t)(heap.top - heap.own)};
}

size_t heap_prefault(size_t offset)
{
    size_t size = HEAP_LARGE_BLOCK;
    if (heap.huge_page > heap.page)
        size = heap.huge_page;
    if (!heap.start || !make_writable(heap.own + offset + size))
        return 0;
    madvise(heap.own + offset, size, POPULATE_WRITE);
    heap.populated = heap.own + offset + size;
    return size;
}

bool heap_next(struct span *block)
{
    if (!heap.start)
        return false;
    const char *word = heap.start + ALIGNMENT - WORD;
    if (block->data)
        word = block->data + block->size;
    for (size_t total_size; word < heap.top; word += total_size - FREE) {
        total_size = *(const size_t *)(const void *)word;
        if (!(total_size & FREE)) {
            *block = (struct span){word + WORD, total_size - WORD};
            return true;
        }
    }
    return false;
}
