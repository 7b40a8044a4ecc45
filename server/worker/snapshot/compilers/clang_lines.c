#include "server/worker/snapshot/compilers/clang_lines.h"

#include <limits.h>
#include <sys/mman.h>

#include "server/base/alloc.h"
#include "server/worker/memory/heap.h"
#include "server/worker/snapshot/heap_search.h"

/* How Clang's record of a file's contents begins. */
struct content_cache {
    const void *source_buffer;
    const void *file_entries[2];
    const char *name;
    size_t name_size;
    const uint32_t *line_table; /* the number of lines, and then the offset of each */
};

static struct content_cache *content;
static struct buffer hidden; /* an array of spans */

static bool is_in_heap(const void *pointer)
{
    struct span heap = heap_extent();
    return (uintptr_t)pointer - (uintptr_t)heap.data < heap.size;
}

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
    buffer_append(&hidden, &added, sizeof added);
}

static void append_number(struct buffer *table, size_t number)
{
    buffer_append(table, &(uint32_t){(uint32_t)number}, sizeof(uint32_t));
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

/* The #line before the first line is on line 0. Having looked that up, Clang may read the entry
 * before the first, at the unsigned index UINT32_MAX, and makes no use of a zero there. So the
 * table is followed by that many zeros, which take addresses but no memory. Returns NULL on
 * failure. */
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
    const struct span *added = (const void *)hidden.data;
    const struct span *added_end = added + xspan(&hidden).size / sizeof *added;
    struct buffer table = {0};
    append_number(&table, 0);
    const char *line = source;
    do {
        for (; added < added_end && added->data == line; added++)
            line += added->size;
        append_number(&table, (size_t)(line - source));
        line = next_line(line);
    } while (line);
    uint32_t *numbers = (void *)xspan(&table).data;
    numbers[0] = (uint32_t)(table.size / sizeof *numbers - 1);
    if (content->line_table || numbers[0] >= LINE_LIMIT)
        return false;
    content->line_table = copy_with_zeros(xspan(&table));
    return content->line_table;
}
