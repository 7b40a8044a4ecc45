#include "server/worker/trace/preload/pause_in_gcc.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/files.h"
#include "server/worker/memory/guard.h"
#include "server/worker/trace/hooks/files.h"
#include "server/worker/trace/preload/report.h"

/* More than any source that a snapshot serves, with the padding that GCC's scanner may read. Only
 * the pages that are used take memory. */
enum { REST_LIMIT = 8 << 20, SCANNER_PADDING = 256 };

/* The first members of GCC's cpp_buffer. A pointer to the innermost cpp_buffer is the first member
 * of the cpp_reader to which GCC's variable `parse_in` points. */
struct gcc_buffer {
    const char *position;
    const char *line;
    const char *next_line;
    const char *start;
    const char *end; /* GCC keeps a newline here */
};

static struct {
    struct buffer source;
    size_t cut;
    const char *(*pause)(void);
    struct gcc_buffer *buffer;
    char *edge; /* where the text after the cut belongs */
} plan;

static bool read_source(const char *path)
{
    plan.source.size = 0;
    report_mute(true);
    bool is_read = file_read(path, &plan.source);
    report_mute(false);
    return is_read && plan.source.size > plan.cut &&
           plan.source.size - plan.cut <= REST_LIMIT - SCANNER_PADDING;
}

static void on_edge(const char *address)
{
    (void)address;
    if (!read_source(plan.pause()))
        abort();
    char *end = mempcpy(plan.edge, plan.source.data + plan.cut, plan.source.size - plan.cut);
    *end = '\n';
    plan.buffer->end = end;
}

static void move_source(void)
{
    size_t page_size = (size_t)getpagesize();
    size_t before = (plan.cut / page_size + 1) * page_size;
    char *room = mmap(NULL, before + REST_LIMIT, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED)
        return;
    plan.edge = room + before;
    if (!guard_set(plan.edge, on_edge))
        return;
    plan.buffer->start = memcpy(plan.edge - plan.cut, plan.source.data, plan.cut);
    plan.buffer->next_line = plan.buffer->start;
    plan.buffer->end = plan.edge + 2; /* the least that any source has after the cut */
}

/* The source is the first file that GCC gives a buffer, so a single look is enough. */
static void on_file_call(const char *path)
{
    (void)path;
    struct gcc_buffer ***reader = dlsym(RTLD_DEFAULT, "parse_in");
    if (reader && (!*reader || !**reader))
        return;
    files_observe(NULL);
    if (!reader)
        return;
    plan.buffer = **reader;
    struct span text = {plan.buffer->start, (size_t)(plan.buffer->end - plan.buffer->start)};
    if (plan.buffer->next_line == text.data && span_equal(text, buffer_span(&plan.source)))
        move_source();
}

bool pause_in_gcc(const char *copy, size_t cut, const char *(*pause)(void))
{
    plan.cut = cut;
    plan.pause = pause;
    if (!read_source(copy))
        return false;
    files_observe(on_file_call);
    return true;
}
