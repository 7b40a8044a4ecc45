/* NVRTC's front end is EDG's. It reads one heap copy of the source a byte at a time, and parses
 * each line before it reads the next. That copy has a trailer, which includes a header with a
 * #pragma for each name expression. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/base/alloc.h"
#include "server/worker/memory/heap.h"
#include "server/worker/snapshot/heap_search.h"
#include "server/worker/snapshot/ops.h"
#include "server/worker/trace/hooks/files.h"

#define NAME_PRAGMA "#pragma nv_mangled_name "
#define END_OF_FILE 0xff /* the reader takes a byte for a signed char */

enum {
    REGION_SIZE = 64 << 10, /* of the blocks that the front end divides up for itself */
    END_MARKS = 64,
    LEAST_PADDING = 256,
    COPY_LIMIT = 32,
    EXPRESSION_SIZE = 256, /* on average */
};

/* A string in the heap, and the words that hold its length. */
struct text {
    char *start;
    struct heap_pairs lengths;
};

static struct text text_at(char *start)
{
    return (struct text){start, heap_find_pairs(start, strlen(start), REGION_SIZE)};
}

static void note_length(const struct text *text)
{
    heap_pairs_set(&text->lengths, strlen(text->start));
}

/* ---- The source. ---- */

/* The blanks at the end of a padded line, if it is quoted. */
struct padding {
    size_t shown;
    size_t own;
};

static struct span source;
static struct buffer paddings;
static char *trailer;
static struct text name_map;
static struct spans reserved; /* the name expressions that stand for the real ones */

static char *find_source(size_t size)
{
    HEAP_FOREACH (block) {
        if (block.size > size && span_starts(block, span_of("    ")) && block.data[size] == '\n')
            source = span_of(block.data);
        else if (span_starts(block, span_of("\n" NAME_PRAGMA PLACEHOLDER)))
            name_map = text_at((char *)block.data);
    }
    if (!source.data || (reserved.count && !name_map.lengths.count))
        return NULL;
    trailer = xstring(span_from(source, size));
    return (char *)source.data;
}

static size_t count_final(struct span text, const char *characters)
{
    size_t count = 0;
    while (count < text.size && strchr(characters, text.data[text.size - count - 1]))
        count++;
    return count;
}

/* The reader drops the carriage returns that come before a newline. More lines would change the
 * names of lambdas in debug information. */
static char *pad(char *end)
{
    size_t size = LEAST_PADDING + -(uintptr_t)(end + LEAST_PADDING) % (size_t)getpagesize();
    struct span before = {source.data, (size_t)(end - 1 - source.data)};
    size_t blanks = count_final(before, " \t\r");
    struct padding padding = {blanks + size - 1, blanks - (count_final(before, "\r") > 0)};
    buffer_append(&paddings, &padding, sizeof padding);
    memset(end - 1, '\r', size);
    end[size - 1] = '\n';
    return end + size;
}

/* The padding may be read twice, but a late #define may not. The offset makes the macro unique. */
static char *add_tripwire(char *end)
{
    ptrdiff_t offset = end - source.data;
    return end + sprintf(end, "#ifdef %s%td\n#error %s\n#endif\n#define %s%td\n", REREAD_MARK,
                         offset, REREAD_MARK, REREAD_MARK, offset);
}

/* Where it reads a line again to quote it, an older release takes all but the last for spaces. */
static struct span strip_padding(struct span log)
{
    struct buffer kept = {0};
    size_t count = xspan(&paddings).size / sizeof(struct padding);
    const struct padding *all = (const void *)paddings.data;
    while (log.size) {
        bool has_newline = memchr(log.data, '\n', log.size);
        struct span line = span_cut(&log, '\n');
        size_t blanks = count_final(line, " ");
        size_t i = 0;
        while (i < count && blanks != all[i].shown)
            i++;
        buffer_append(&kept, line.data, line.size - (i < count ? blanks - all[i].own : 0));
        buffer_append(&kept, "\n", has_newline);
    }
    return xspan(&kept);
}

/* Each identifier that has been scanned has a record, with a pointer to its text and its length. */
static bool has_seen_identifier(struct span identifier)
{
    struct span heap = heap_extent();
    HEAP_FOREACH (block)
        WORDS_FOREACH (word, block, 2) {
            size_t offset = word[0] - (uintptr_t)heap.data;
            if (word[1] == identifier.size && offset < heap.size &&
                span_starts(span_from(heap, offset), identifier) &&
                !heap.data[offset + identifier.size])
                return true;
        }
    return false;
}

/* ---- The program's name. ---- */

/* The name is kept as a C string: in blocks of its own, also with ".o" for its extension; and twice
 * in the front end's regions. Once a symbol needs it, there is a module id too, in a block of its
 * own: _00000000_<length>_<stem>_<extension>_<more>. */
static struct copy {
    struct text text;
    char *stem;
    bool is_module_id;
} copies[COPY_LIMIT];
static size_t copy_count;

static bool was_found(const char *stem, const struct copy *earlier, size_t count)
{
    while (count && earlier->stem != stem)
        earlier++, count--;
    return count;
}

/* Any other in a region is a string constant or a mangled name, whose length has been used. */
static bool can_rename(const struct naming *naming)
{
    struct copy earlier[COPY_LIMIT];
    size_t earlier_count = copy_count;
    struct span extension = naming->parts.extension;
    memcpy(earlier, copies, sizeof copies);
    copy_count = 0;
    for (struct heap_match match = {0}; heap_find_text(&match, naming->placeholder);) {
        struct span after = span_of(match.at + naming->placeholder.size);
        char *start = (char *)match.block.data;
        bool has_own_block =
            match.block.size < REGION_SIZE && !memchr(start, '\0', (size_t)(match.at - start));
        bool is_module_id = match.at > start && match.at[-1] == '_';
        if (span_starts(after, extension) && after.data[extension.size] == '"')
            return false; /* it is __FILE__ */
        if (!is_module_id && !span_equal(after, extension) && !span_is(after, ".o"))
            continue; /* it is in the log */
        if (copy_count == COPY_LIMIT ||
            (!has_own_block && earlier_count && !was_found(match.at, earlier, earlier_count)))
            return false;
        copies[copy_count++] =
            (struct copy){has_own_block ? text_at(start) : (struct text){.start = match.at},
                          match.at, is_module_id};
    }
    return copy_count && naming->path;
}

/* Returns where the stem now ends. */
static char *write_module_stem(const struct copy *copy, const struct name_parts *parts)
{
    char *at = copy->stem - 1;
    while (at > copy->text.start && isdigit((unsigned char)at[-1]))
        at--;
    at += sprintf(at, "%zu_", parts->stem.size + parts->extension.size);
    for (size_t i = 0; i < parts->stem.size; i++)
        *at++ = isalnum((unsigned char)parts->stem.data[i]) ? parts->stem.data[i] : '_';
    return at;
}

static char *give_name(const struct naming *naming, char *end)
{
    struct span stem = naming->parts.stem;
    for (const struct copy *copy = copies; copy < copies + copy_count; copy++) {
        char *rest = xstring(span_of(copy->stem + naming->placeholder.size));
        strcpy(copy->is_module_id ? write_module_stem(copy, &naming->parts)
                                  : mempcpy(copy->stem, stem.data, stem.size),
               rest);
        note_length(&copy->text);
        free(rest);
    }
    /* To quote an earlier line, NVRTC opens the source again. It has filed that under a hash of the
     * placeholder, and so will now try the disk. */
    files_substitute(naming_real_path(naming), source);
    return end;
}

/* ---- Name expressions. ---- */

/* None can be added during a compile. NVRTC sorts those that it has, drops repeats, and pairs them
 * with the answers to the pragmas in order; so the pragmas alone need be the real ones. */
static void reserve_expressions(struct request *stand_in)
{
    reserved = (struct spans){xcalloc(EXPRESSION_LIMIT, sizeof(struct span)), EXPRESSION_LIMIT};
    for (size_t i = 0; i < reserved.count; i++)
        reserved.items[i] = span_of(xformat(PLACEHOLDER "%0*zu", EXPRESSION_SIZE, i));
    stand_in->name_expressions = reserved;
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool write_name_map(struct spans expressions, struct spans *lookups)
{
    char *sorted[EXPRESSION_LIMIT];
    size_t count = 0;
    for (size_t i = 0; i < expressions.count; i++)
        sorted[i] = xstring(expressions.items[i]);
    qsort(sorted, expressions.count, sizeof *sorted, compare_strings);
    struct buffer map = {0};
    buffer_printf(&map, "\n");
    for (size_t i = 0; i < expressions.count; i++)
        if (!count || strcmp(sorted[i], sorted[count - 1]) != 0) {
            sorted[count++] = sorted[i];
            buffer_printf(&map, NAME_PRAGMA "%s\n", sorted[i]);
        }
    if (xspan(&map).size > strlen(name_map.start))
        return false;
    strcpy(name_map.start, map.data);
    note_length(&name_map);

    *lookups = (struct spans){xcalloc(expressions.count, sizeof(struct span)), expressions.count};
    for (size_t i = 0; i < expressions.count; i++)
        for (size_t rank = 0; rank < count; rank++)
            if (span_is(expressions.items[i], sorted[rank]))
                lookups->items[i] = reserved.items[rank];
    return true;
}

static bool finish(char *end, const struct request *request, struct request *stand_in)
{
    memset(stpcpy(end, trailer), END_OF_FILE, END_MARKS);
    return reserved.count ? write_name_map(request->name_expressions, &stand_in->name_expressions)
                          : !request->name_expressions.count;
}

const struct snapshot_ops nvrtc_snapshot_ops = {
    .first_header = "__nv_nvrtc_builtin_header.h",
    .last_header = "__nv_name_map",
    .find_source = find_source,
    .pad = pad,
    .add_tripwire = add_tripwire,
    .strip_padding = strip_padding,
    .has_seen_identifier = has_seen_identifier,
    .can_rename = can_rename,
    .rename = give_name,
    .reserve_expressions = reserve_expressions,
    .finish = finish,
};
