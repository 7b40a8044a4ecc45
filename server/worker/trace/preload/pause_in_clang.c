#include "server/worker/trace/preload/pause_in_clang.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "server/base/alloc.h"
#include "server/worker/memory/clang_content.h"
#include "server/worker/memory/guard.h"
#include "server/worker/memory/pages.h"
#include "server/worker/trace/hooks/hook.h"
#include "server/worker/trace/preload/pause_source.h"
#include "server/worker/trace/preload/report.h"

/* Clang reads a file into its heap if the size is a whole number of pages. */
enum { CLAIMED_SIZE = PAUSE_SOURCE_LIMIT - 1 };
enum { PAIR_LIMIT = 64, WIDEST_LOAD = 64 };

/* What Clang is expected to do next with the source. */
enum expectation { EXPECTS_NOTHING, EXPECTS_STATUS, EXPECTS_MAPPING };

static struct {
    enum expectation expects;
    struct stat status; /* of the real source */
    size_t name_size;
    int fd; /* Clang's descriptor of the source */
    struct pause_source source;
    const char *start; /* of the copy that Clang has */
    const char *(*pause)(void);
    struct content_cache *content;
    /* The places where a pointer to the start of the source is followed by a pointer to the claimed
     * end, as in Clang's buffer object and in each lexer. */
    const char **pairs[PAIR_LIMIT];
    size_t pair_count;
} plan;

static char *page_of(const char *address)
{
    return (char *)address - (uintptr_t)address % (size_t)getpagesize();
}

static void require(bool has_worked)
{
    if (!has_worked)
        report_abandon();
}

/* ---- Searching Clang's memory. ---- */

/* An object may go on past the end of a run, so only the object's first word is known to be there.
 * Only a word that has the value sought is taken for the start of an object. */
#define WORDS_OF_RUN(word, run)                    \
    for (const char **word = (void *)(run)->start; \
         (run)->written && (char *)(word) < (run)->start + (run)->size; (word)++)

static bool is_pair(const char *const *words)
{
    return words[0] == plan.start && (uintptr_t)words[1] - (uintptr_t)words[0] == CLAIMED_SIZE;
}

static void find_pairs(const struct page_run *run, void *unused)
{
    (void)unused;
    WORDS_OF_RUN(word, run)
    if (is_pair(word)) {
        require(plan.pair_count < PAIR_LIMIT);
        plan.pairs[plan.pair_count++] = word;
    }
}

static void visit_memory(void (*visit)(const struct page_run *run, void *unused))
{
    report_mute(true);
    pages_visit(visit, NULL);
    report_mute(false);
}

/* A buffer object has a pointer to its virtual functions, and then the pair. */
static bool is_source_buffer(const char *object)
{
    for (size_t i = 0; i < plan.pair_count; i++)
        if (object == (const char *)(plan.pairs[i] - 1))
            return true;
    return false;
}

static void find_content(const struct page_run *run, void *unused)
{
    (void)unused;
    WORDS_OF_RUN(word, run)
    {
        struct content_cache *candidate = (void *)word;
        if (is_source_buffer(*word) && candidate->file_entries[0] && candidate->file_entries[1] &&
            candidate->name_size == plan.name_size && !candidate->line_table) {
            require(!plan.content);
            plan.content = candidate;
        }
    }
}

/* ---- The touches of the source, in reverse order. ---- */

static void on_overrun(const char *address)
{
    (void)address;
    report_abandon();
}

static void on_edge(const char *address)
{
    require(address < plan.source.edge + WIDEST_LOAD);
    plan.pair_count = 0;
    visit_memory(find_pairs);
    const char *end = pause_source_complete(&plan.source, plan.pause());
    for (size_t i = 0; i < plan.pair_count; i++)
        if (is_pair(plan.pairs[i]))
            plan.pairs[i][1] = end;
    plan.content->line_table = NULL;
    require(guard_set(page_of(end) + 2 * (size_t)getpagesize(), on_overrun));
}

/* For a warning in a header, Clang would scan the whole source to number its lines. So Clang is
 * given the numbers of the lines before the cut, and has to make the whole table afterwards. */
static const uint32_t *number_lines(struct span text)
{
    uint32_t *table = xcalloc(text.size + 2, sizeof *table);
    uint32_t count = 1; /* the first line is at offset 0 */
    for (uint32_t i = 0; i < text.size; i++)
        if (text.data[i] == '\n')
            table[++count] = i + 1;
    table[0] = count;
    return table;
}

/* Clang first touches the source to look for a byte order mark, just after making its record. */
static void on_first_touch(const char *address)
{
    (void)address;
    visit_memory(find_pairs);
    visit_memory(find_content);
    require(plan.content);
    plan.content->line_table = number_lines((struct span){plan.start, plan.source.cut});
    require(guard_set(plan.source.edge, on_edge));
}

/* ---- Hooks. Any process has them, and they do nothing until pause_in_clang() is called. ---- */

/* Clang tells files apart by their inodes, and a header may later get the inode that the source has
 * now. So the source is given an inode that no file has. */
HOOK(int, fstat, (int fd, struct stat *status))
{
    int result = (int)real_syscall(SYS_fstat, (long)fd, status);
    if (result == 0 && plan.expects == EXPECTS_STATUS && status->st_dev == plan.status.st_dev &&
        status->st_ino == plan.status.st_ino) {
        status->st_size = CLAIMED_SIZE;
        status->st_dev = 0;
        status->st_ino = 1;
        plan.fd = fd;
        plan.expects = EXPECTS_MAPPING;
    }
    return result;
}

HOOK(int, __fxstat, (int version, int fd, struct stat *status))
{
    (void)version;
    return hook_fstat(fd, status);
}

HOOK(void *, mmap, (void *address, size_t size, int protection, int flags, int fd, off_t offset))
{
    if (plan.expects != EXPECTS_MAPPING || fd != plan.fd || size != CLAIMED_SIZE)
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        return (void *)real_syscall(SYS_mmap, address, size, (long)protection, (long)flags,
                                    (long)fd, offset);
    plan.expects = EXPECTS_NOTHING;
    plan.start = pause_source_place(&plan.source);
    require(plan.start && guard_set(page_of(plan.start), on_first_touch));
    return (void *)plan.start;
}

ALIAS(fstat64, fstat);
ALIAS(__fxstat64, __fxstat);
ALIAS(mmap64, mmap);

bool pause_in_clang(const char *source, const char *copy, size_t cut, const char *(*pause)(void))
{
    plan.source.cut = cut;
    plan.name_size = strlen(source);
    plan.pause = pause;
    report_mute(true);
    bool exists = stat(source, &plan.status) == 0;
    report_mute(false);
    if (!exists || !pause_source_read(&plan.source, copy))
        return false;
    plan.expects = EXPECTS_STATUS;
    return true;
}
