#include "server/worker/trace/preload/pause_in_gcc.h"

#include <dlfcn.h>

#include "server/worker/memory/guard.h"
#include "server/worker/trace/hooks/files.h"
#include "server/worker/trace/preload/pause_source.h"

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
    struct pause_source source;
    const char *(*pause)(void);
    struct gcc_buffer *buffer;
} plan;

static void on_edge(const char *address)
{
    (void)address;
    char *end = pause_source_complete(&plan.source, plan.pause());
    *end = '\n';
    plan.buffer->end = end;
}

static void move_source(void)
{
    const char *start = pause_source_place(&plan.source);
    if (!start || !guard_set(plan.source.edge, on_edge))
        return;
    plan.buffer->start = plan.buffer->next_line = start;
    plan.buffer->end = plan.source.edge + 2; /* the least that any source has after the cut */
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
    if (plan.buffer->next_line == text.data && span_equal(text, buffer_span(&plan.source.text)))
        move_source();
}

bool pause_in_gcc(const char *copy, size_t cut, const char *(*pause)(void))
{
    plan.source.cut = cut;
    plan.pause = pause;
    if (!pause_source_read(&plan.source, copy))
        return false;
    files_observe(on_file_call);
    return true;
}
