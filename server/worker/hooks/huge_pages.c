#include "server/worker/hooks/huge_pages.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "protocol/worker.h"
#include "server/worker/hooks/hook.h"

static size_t huge_page;
static size_t heap_size;
static char *heap; /* while all of it is anonymous and writable */
/* How far into it a job has lately read. It is shared with all children, and only ever a hint. */
static _Atomic size_t *reach;

void huge_expect_heap(size_t size)
{
    huge_page = worker_huge_page_size();
    reach = mmap(NULL, sizeof *reach, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (reach != MAP_FAILED && huge_page)
        heap_size = size;
}

bool huge_prefault_next(void)
{
    static size_t done, wanted;
    if (heap && !done) {
        done = huge_page - (uintptr_t)heap % huge_page;
        wanted = atomic_exchange(reach, 0);
    }
    if (!heap || done >= wanted || done + huge_page > heap_size)
        return false;
    char *page = heap + done;
    done += huge_page;
    madvise(page, huge_page, POPULATE_WRITE);
    /* Until it is next written to, the kernel may take it back, which leaves the same zeros. */
    if (!page[0] && memcmp(page, page + 1, huge_page - 1) == 0)
        madvise(page, huge_page, MADV_FREE);
    return true;
}

/* As in a mapping, what lies past the end of the file is zeros. */
static bool read_instead(char *address, size_t size, int fd, off_t offset)
{
    for (ssize_t got; size; address += got, offset += got, size -= (size_t)got) {
        got = pread(fd, address, size, offset);
        if (got < 0)
            return false;
        if (got == 0)
            break;
    }
    memset(address, 0, size);
    return true;
}

HOOK(void *, mmap, (void *address, size_t size, int protection, int flags, int fd, off_t offset))
{
    char *start = address;
    bool plain = protection == (PROT_READ | PROT_WRITE) && flags & MAP_PRIVATE;
    bool overlaps = heap && flags & MAP_FIXED && start < heap + heap_size && start + size > heap;
    if (overlaps && plain && !(flags & MAP_ANONYMOUS) && start >= heap &&
        start + size <= heap + heap_size && size % (size_t)getpagesize() == 0 &&
        read_instead(start, size, fd, offset)) {
        if (*reach < (size_t)(start - heap) + size)
            *reach = (size_t)(start - heap) + size;
        return address;
    }
    if (overlaps)
        heap = NULL;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    void *mapped = (void *)real_syscall(SYS_mmap, address, size, protection, flags, fd, offset);
    if (mapped != MAP_FAILED && plain && flags & MAP_ANONYMOUS && size == heap_size &&
        madvise(mapped, size, MADV_HUGEPAGE) == 0)
        heap = mapped;
    return mapped;
}

ALIAS(mmap64, mmap);
