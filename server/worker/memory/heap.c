/* Blocks lie end to end, each after a word that holds its size and whether it is free. A free one
 * goes on the list of its size class, and is never split or merged. */
#include "server/worker/memory/heap.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/loaded.h"
#include "server/worker/memory/pages.h"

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
    FREE = 1,
    /* Classes are ALIGNMENT apart up to this size. From there, each doubling has 8. */
    SMALL_BITS = 10,
    STEP_BITS = 3,
    CLASS_COUNT = (1 << SMALL_BITS) / ALIGNMENT + (64 << STEP_BITS),
    GROWTH = 32 << 20, /* a multiple of every page size that is used */
    RETURNED_FROM = 8 << 20,
};

static struct {
    char *start;
    size_t size;
    char *own;      /* blocks below this are from before the last fork */
    char *top;      /* where the next block's word goes */
    char *writable; /* the end of what is; the rest counts against no limit on commitment */
    size_t page;
    size_t huge_page; /* or `page` */
    bool has_failed;
    void *lists[CLASS_COUNT];
} heap;

static _Thread_local bool is_used;
static _Thread_local bool is_owner;

static char *round_up(char *address, size_t unit)
{
    return address + (-(uintptr_t)address & (unit - 1));
}

static size_t *word_of(const void *block)
{
    return (size_t *)block - 1;
}

static bool holds(const void *block)
{
    return (uintptr_t)block - (uintptr_t)heap.start < heap.size;
}

/* `size` counts the word, and is rounded up to that of the class. */
static size_t class_of(size_t *size)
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

/* Fills the gap with a free block that is on no list. */
static void skip_to(char *top)
{
    if (top > heap.top)
        *(size_t *)(void *)heap.top = (size_t)(top - heap.top) | FREE;
    heap.top = top;
}

/* What it returns is all zeros. */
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
    *word_of(block) = size;
    return block;
}

/* Returns NULL for libc to try. */
static void *take(size_t size, size_t alignment, bool zeroed)
{
    if (!is_used || size >= heap.size || alignment >= heap.size)
        return NULL;
    size_t whole = size + WORD;
    void **list = &heap.lists[class_of(&whole)];
    void *block = *list;
    if (!block || (uintptr_t)block & (alignment - 1))
        return carve(whole, alignment);
    *list = *(void **)block;
    *word_of(block) = whole;
    return zeroed ? memset(block, 0, size) : block;
}

static void give_back(void *block)
{
    if (!is_owner || (char *)block < heap.own)
        return;
    size_t whole = *word_of(block);
    void **list = &heap.lists[class_of(&whole)];
    *word_of(block) = whole | FREE;
    *(void **)block = *list;
    *list = block;
    if (whole >= RETURNED_FROM) {
        char *start = round_up((char *)block + WORD, heap.huge_page);
        char *end = round_up((char *)block + whole - WORD, heap.huge_page) - heap.huge_page;
        if (start < end)
            madvise(start, (size_t)(end - start), MADV_DONTNEED);
    }
}

/* ---- libc's functions. ---- */

#define REPLACE(type, name, parameters)                                                \
    __attribute__((visibility("default"))) type heap_##name parameters __asm__(#name); \
    type heap_##name parameters

REPLACE(void *, malloc, (size_t size))
{
    void *block = take(size, ALIGNMENT, false);
    return block ? block : libc_malloc(size);
}

REPLACE(void *, calloc, (size_t count, size_t size))
{
    size_t total;
    void *block = __builtin_mul_overflow(count, size, &total) ? NULL : take(total, ALIGNMENT, true);
    return block ? block : libc_calloc(count, size);
}

REPLACE(void, free, (void *block))
{
    if (holds(block))
        give_back(block);
    else
        libc_free(block);
}

REPLACE(size_t, malloc_usable_size, (void *block))
{
    if (holds(block))
        return *word_of(block) - WORD;
    return (__extension__(size_t(*)(void *)) dlsym(RTLD_NEXT, "malloc_usable_size"))(block);
}

REPLACE(void *, realloc, (void *block, size_t size))
{
    if (!holds(block))
        return block ? libc_realloc(block, size) : heap_malloc(size);
    size_t room = *word_of(block) - WORD;
    if (size && size <= room)
        return block;
    void *moved = size ? heap_malloc(size) : NULL;
    if (moved)
        memcpy(moved, block, room);
    if (moved || !size)
        give_back(block);
    return moved;
}

REPLACE(void *, memalign, (size_t alignment, size_t size))
{
    void *block = alignment & (alignment - 1)
                      ? NULL
                      : take(size, alignment < ALIGNMENT ? ALIGNMENT : alignment, false);
    return block ? block : libc_memalign(alignment, size);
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
    if (block)
        *result = block;
    return block ? 0 : ENOMEM;
}

/* ---- For the worker. ---- */

/* As an allocator in /etc/ld.so.preload has. */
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
    size_t size = limit.rlim_cur / 2 < RESERVATION ? limit.rlim_cur / 2 : RESERVATION;
    char *start = mmap(NULL, size + GROWTH, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    heap.has_failed = start == MAP_FAILED;
    if (heap.has_failed)
        return;
    heap.start = heap.own = heap.writable = round_up(start, GROWTH);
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

void heap_renew(void)
{
    char *own = heap.start ? round_up(heap.top, heap.huge_page) : NULL;
    if (!own || !make_writable(own + ALIGNMENT))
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
    size_t size = heap.huge_page > heap.page ? heap.huge_page : HEAP_LARGE_BLOCK;
    if (!heap.start || !make_writable(heap.own + offset + size))
        return 0;
    madvise(heap.own + offset, size, POPULATE_WRITE);
    return size;
}

bool heap_next(struct span *block)
{
    if (!heap.start)
        return false;
    const char *word = block->data ? block->data + block->size : heap.start + ALIGNMENT - WORD;
    for (size_t whole; word < heap.top; word += whole - FREE) {
        whole = *(const size_t *)(const void *)word;
        if (!(whole & FREE)) {
            *block = (struct span){word + WORD, whole - WORD};
            return true;
        }
    }
    return false;
}
