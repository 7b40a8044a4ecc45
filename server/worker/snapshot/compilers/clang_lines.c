#include "server/worker/snapshot/compilers/clang_lines.h"

#include <assert.h>
#include <limits.h>
#include <sys/mman.h>

#include "server/base/alloc.h"
#include "server/worker/memory/clang_content.h"
#include "server/worker/memory/heap.h"
#include "server/worker/snapshot/heap_search.h"

static struct content_cache *content;
static ARRAY(struct span) hidden; /* the runs of added lines, in order */

static bool is_in_heap(const void *pointer)
{
    struct span heap = heap_extent();
    return (uintptr_t)pointer - (uintptr_t)heap.data < heap.size;
}

/* Returns whether `candidate` looks like the record of a file whose lines are not numbered yet. */
static bool is_unread_file(const struct content_cache *candidate)
{
    return is_in_heap(candidate->file_entries[0]) && is_in_heap(candidate->name) &&
           strnlen(candidate->name, PATH_MAX) == candidate->name_size &&
           candidate->name[0] == '/' && !candidate->line_table;
}

bool lines_find_table(const void *source_buffer)
{
    size_t found = 0;
    HEAP_FOREACH (block)
        WORDS_FOREACH (word, block, sizeof *content / sizeof *word)
            if (*word == (uintptr_t)source_buffer && is_unread_file((void *)word)) {
                content = (void *)word;
                found++;
            }
    return found == 1;
}

void lines_hide(struct span added)
{
    XARRAY_PUSH(&hidden, added);
}

/* Returns the start of the next line, or NULL. A lone carriage return ends a line too. */
static const char *next_line(const char *line)
{
    const char *end = strpbrk(line, "\r\n");
    if (!end)
        return NULL;
    if (end[0] == '\r' && end[1] == '\n')
        return end + 2;
    return end + 1;
}

/* Returns a copy of `table` that is followed by UINT32_MAX zeros, or NULL on failure. The zeros
 * take addresses but no memory.
 *
 * The #line before the program's first line is on line 0. After looking that line up, Clang may
 * read the entry before the first, at the unsigned index UINT32_MAX. Clang makes no use of a
 * zero there. */
static const uint32_t *copy_with_zeros(struct span table)
{
    size_t size = ((size_t)UINT32_MAX + 2) * sizeof(uint32_t);
    void *copy = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (copy == MAP_FAILED || mprotect(copy, table.size, PROT_READ | PROT_WRITE) != 0)
        return NULL;
    return memcpy(copy, table.data, table.size);
}

bool lines_install_table(const char *source)
{
    assert(content);
    ARRAY(uint32_t) table = {0};
    XARRAY_PUSH(&table, 0); /* will be the number of lines */
    size_t next_hidden = 0;
    const char *line = source;
    do {
        while (next_hidden < hidden.count && hidden.items[next_hidden].data == line)
            line += hidden.items[next_hidden++].size;
        XARRAY_PUSH(&table, (uint32_t)(line - source));
        line = next_line(line);
    } while (line);
    table.items[0] = (uint32_t)(table.count - 1);
    if (content->line_table || table.items[0] >= LINE_LIMIT)
        return false;
    content->line_table =
        copy_with_zeros((struct span){(char *)table.items, table.count * sizeof *table.items});
    return content->line_table != NULL;
}
