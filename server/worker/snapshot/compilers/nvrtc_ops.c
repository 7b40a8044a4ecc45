/* The snapshot operations (server/worker/snapshot/ops.h) for NVRTC.
 *
 * NVRTC's front end is EDG's. The front end keeps a single copy of the source in the heap, reads
 * that copy a byte at a time, and parses each line before reading the next. NVRTC appends a
 * trailer to the copy. The trailer includes an in-memory header, the "name map", which has a
 * #pragma for each name expression. */
#include <assert.h>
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
#define END_OF_FILE 0xff /* the reader treats bytes as signed, so this byte reads as EOF */

enum {
    REGION_SIZE = 64 << 10, /* the front end allocates its small objects from blocks of this size */
    END_MARKS = 64,         /* how many END_OF_FILE bytes follow the finished source */
    LEAST_PADDING = 256,
    COPY_LIMIT = 32,       /* the most copies of the program's name that can be patched */
    EXPRESSION_SIZE = 256, /* the room reserved for each name expression, on average */
};

/* A string in the compiler's heap, and the words in which the compiler keeps the string's
 * length. */
struct heap_string {
    char *start;
    struct heap_pairs lengths;
};

static struct heap_string heap_string_at(char *start)
{
    return (struct heap_string){start, heap_find_pairs(start, strlen(start), REGION_SIZE)};
}

/* Tells the compiler the new length of a string that has been overwritten. */
static void update_length(const struct heap_string *string)
{
    heap_pairs_set(&string->lengths, strlen(string->start));
}

/* ---- The source. ---- */

/* The number of blanks at the end of a padded line, as a diagnostic would quote the line. */
struct padding {
    size_t shown; /* with the padding */
    size_t own;   /* in a plain compile */
};

static struct span source; /* the compiler's copy */
static ARRAY(struct padding) paddings;
static char *trailer; /* the text that NVRTC has appended to the source */
static struct heap_string name_map;
static struct spans reserved; /* the placeholders that were added as name expressions */

/* Also finds the name map. The first edge is the very start of the source, because a block of
 * that size starts on a page boundary. */
static char *find_source(size_t size)
{
    HEAP_FOREACH (block) {
        if (block.size > size && span_starts(block, span_of("    ")) && block.data[size] == '\n')
            source = span_of(block.data);
        else if (span_starts(block, span_of("\n" NAME_PRAGMA PLACEHOLDER)))
            name_map = heap_string_at((char *)block.data);
    }
    if (!source.data || (reserved.count && !name_map.lengths.count))
        return NULL;
    trailer = xstring(span_from(source, size));
    return (char *)source.data;
}

/* Returns how many characters at the end of `text` are among `characters`. */
static size_t count_trailing(struct span text, const char *characters)
{
    size_t count = 0;
    while (count < text.size && strchr(characters, text.data[text.size - count - 1]))
        count++;
    return count;
}

/* Pads the last line with carriage returns, which the reader drops when a newline follows.
 * Padding with more lines would change the names of lambdas in debug information. */
static char *pad(char *end)
{
    assert(end[-1] == '\n');
    size_t size = LEAST_PADDING + -(uintptr_t)(end + LEAST_PADDING) % (size_t)getpagesize();
    struct span before = {source.data, (size_t)(end - 1 - source.data)};
    size_t blanks = count_trailing(before, " \t\r");
    struct padding padding = {.shown = blanks + size - 1, .own = blanks};
    if (count_trailing(before, "\r"))
        padding.own--;
    XARRAY_PUSH(&paddings, padding);
    memset(end - 1, '\r', size);
    end[size - 1] = '\n';
    return end + size;
}

/* Reading the padding twice does no harm, but reading an added #define twice does. This tripwire
 * defines a macro, and raises an #error if the macro is defined already. The offset makes each
 * tripwire's macro unique. */
static char *add_tripwire(char *end)
{
    ptrdiff_t offset = end - source.data;
    return end + sprintf(end, "#ifdef %s%td\n#error %s\n#endif\n#define %s%td\n", REREAD_MARK,
                         offset, REREAD_MARK, REREAD_MARK, offset);
}

/* Returns how many of the `blanks` at the end of a line of the log come from padding. */
static size_t count_padding(size_t blanks)
{
    ARRAY_FOREACH (struct padding, padding, &paddings)
        if (padding->shown == blanks)
            return blanks - padding->own;
    return 0;
}

/* When an older NVRTC reads a line again to quote it, all the carriage returns but the last come
 * out as spaces. A padded line is recognised in the log by its number of trailing spaces. */
static struct span strip_padding(struct span log)
{
    struct buffer kept = {0};
    while (log.size) {
        bool has_newline = memchr(log.data, '\n', log.size);
        struct span line = span_cut(&log, '\n');
        buffer_append(&kept, line.data, line.size - count_padding(count_trailing(line, " ")));
        if (has_newline)
            buffer_append(&kept, "\n", 1);
    }
    return xspan(&kept);
}

/* The front end keeps a record for each identifier that it has scanned. The record holds a
 * pointer to the identifier's text, followed by the length. */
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

/* The copies of the program's name that can_rename() has found, and that give_name() overwrites.
 *
 * NVRTC keeps the name as a C string in several heap blocks of their own, some with ".o" for the
 * extension, and twice inside the front end's regions. Once a symbol needs a module id, there is
 * also a block that holds _00000000_<length>_<stem>_<extension>_<more>. */
static struct name_copy {
    struct heap_string text;
    char *stem; /* where the placeholder starts */
    bool is_module_id;
} name_copies[COPY_LIMIT];
static size_t name_copy_count;

static bool is_among(const char *stem, const struct name_copy *copies, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (copies[i].stem == stem)
            return true;
    return false;
}

/* Lists the copies of the name. A copy that has appeared inside a region since the first stop is
 * a string constant or a mangled name. The compiler has already used the length of such a copy,
 * so overwriting the copy would not be enough. */
static bool can_rename(const struct naming *naming)
{
    struct name_copy earlier[COPY_LIMIT];
    size_t earlier_count = name_copy_count;
    struct span extension = naming->parts.extension;
    memcpy(earlier, name_copies, sizeof name_copies);
    name_copy_count = 0;
    for (struct heap_match match = {0}; heap_find_text(&match, naming->placeholder);) {
        struct span after = span_of(match.at + naming->placeholder.size);
        char *start = (char *)match.block.data;
        bool has_own_block =
            match.block.size < REGION_SIZE && !memchr(start, '\0', (size_t)(match.at - start));
        bool is_module_id = match.at > start && match.at[-1] == '_';
        if (span_starts(after, extension) && after.data[extension.size] == '"')
            return false; /* __FILE__ has been expanded */
        if (!is_module_id && !span_equal(after, extension) && !span_is(after, ".o"))
            continue; /* a line of the log, which name_conclude() corrects */
        if (name_copy_count == COPY_LIMIT ||
            (!has_own_block && earlier_count && !is_among(match.at, earlier, earlier_count)))
            return false;
        struct name_copy copy = {{.start = match.at}, match.at, is_module_id};
        if (has_own_block)
            copy.text = heap_string_at(start);
        name_copies[name_copy_count++] = copy;
    }
    return name_copy_count && naming->path;
}

/* Writes "<length>_<stem>" of the real name into a module id. Returns the end of the new stem. */
static char *write_module_stem(const struct name_copy *copy, const struct name_parts *parts)
{
    char *at = copy->stem - 1;
    while (at > copy->text.start && isdigit((unsigned char)at[-1]))
        at--;
    at += sprintf(at, "%zu_", parts->stem.size + parts->extension.size);
    for (size_t i = 0; i < parts->stem.size; i++, at++) {
        *at = parts->stem.data[i];
        if (!isalnum((unsigned char)*at))
            *at = '_';
    }
    return at;
}

/* Overwrites each copy of the placeholder in place. The real stem is never the longer of the
 * two. */
static char *give_name(const struct naming *naming, char *end)
{
    struct span stem = naming->parts.stem;
    assert(stem.size <= naming->placeholder.size);
    for (const struct name_copy *copy = name_copies; copy < name_copies + name_copy_count; copy++) {
        char *rest = xstring(span_of(copy->stem + naming->placeholder.size));
        if (copy->is_module_id)
            strcpy(write_module_stem(copy, &naming->parts), rest);
        else
            strcpy(mempcpy(copy->stem, stem.data, stem.size), rest);
        update_length(&copy->text);
        free(rest);
    }
    /* To quote an earlier line, NVRTC opens the source again by name. NVRTC filed the in-memory
     * source under a hash of the placeholder, so with the real name it will go to the disk. */
    files_substitute(naming_real_path(naming), source);
    return end;
}

/* ---- Name expressions. ---- */

/* No name expression can be added during a compile, so the stand-in gets the greatest allowed
 * number of placeholders. NVRTC sorts its expressions, drops repeats, and pairs the rest in
 * order with the results of the name map's pragmas. So only the pragmas need to hold the real
 * expressions. */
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

/* Overwrites the name map with pragmas for the real `expressions`. Sets `lookups` to the
 * placeholder under which NVRTC will file each expression's lowered name. Returns false if the
 * pragmas do not fit. */
static bool write_name_map(struct spans expressions, struct spans *lookups)
{
    assert(expressions.count <= EXPRESSION_LIMIT);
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
    update_length(&name_map);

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
    if (!reserved.count)
        return !request->name_expressions.count;
    return write_name_map(request->name_expressions, &stand_in->name_expressions);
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
