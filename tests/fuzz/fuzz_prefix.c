/* Fuzzes the search for cuts, the places in a source where a snapshot can be taken. The input's
 * lines also serve as options and program names, for the parts that can be applied after a
 * snapshot. */
#include "server/snapshot/prefix/cuts.h"
#include "server/snapshot/prefix/late.h"
#include "tests/fuzz/fuzz.h"

/* Checks that another source with the same first `shared` bytes has the same cuts in those
 * bytes. */
static void require_same_cuts(struct span source, size_t shared)
{
    struct span tail = span_of("int other;\n");
    char *other = join_exactly((struct span){source.data, shared}, tail);
    struct cut_search ours = cuts_begin(source);
    struct cut_search theirs = cuts_begin((struct span){other, shared + tail.size});
    while (ours.cut.offset < shared) {
        REQUIRE(cuts_next(&ours) && cuts_next(&theirs));
        REQUIRE(ours.cut.offset == theirs.cut.offset && ours.cut.line == theirs.cut.line);
    }
    free(other);
}

static void find_cuts(struct span source)
{
    size_t last = 0;
    for (struct cut_search search = cuts_begin(source); cuts_next(&search);
         last = search.cut.offset) {
        struct span before = {source.data, search.cut.offset};
        REQUIRE(before.size > last && before.size <= source.size);
        REQUIRE(before.data[before.size - 1] == '\n');
        REQUIRE((size_t)search.cut.line == count_newlines(before));
    }
    require_same_cuts(source, last);
}

/* Checks the -D options that are applied after a snapshot. Each option becomes a #define line, and
 * so must have no character that could reach beyond that line. */
static void find_defines(struct spans options)
{
    struct request request = {.options = options};
    struct defines defines;
    size_t width = 0;
    defines_find(&defines, &request);
    for (const struct define *define = defines.items; define < defines.items + defines.count;
         define++) {
        REQUIRE(defines_named(&defines, define->name) == define);
        for (size_t i = 0; i < define->value.size; i++)
            REQUIRE(!strchr("\r\n\\/\"'#,", define->value.data[i]));
        width += define->width;
    }
    struct spans rest = options_without(&request, &defines);
    REQUIRE(rest.count + width == options.count);
    free(rest.items);
}

/* Checks that taking the leading #defines out leaves an empty line for each, and moves no line. */
static void find_leading_defines(struct span source)
{
    struct defines defines = {0};
    struct buffer storage = {0};
    defines_add_leading(&defines, &(struct request){.source = source});
    struct span text = source_without(source, &defines, &storage);
    REQUIRE(count_newlines(text) == count_newlines(source));
    for (const struct define *define = defines.items; define < defines.items + defines.count;
         define++) {
        REQUIRE(define->offset < text.size && text.data[define->offset] == '\n');
        REQUIRE((size_t)define->line ==
                count_newlines((struct span){text.data, define->offset}) + 1);
    }
    buffer_free(&storage);
}

static void split_name(struct span name)
{
    struct name_parts parts = name_split(name);
    REQUIRE(lies_within(parts.stem, name) && lies_within(parts.extension, name));
    REQUIRE(parts.stem.size ? parts.stem.size <= STEM_LIMIT && !span_contains(parts.stem, "/")
                            : span_equal(parts.directory, name));
}

static void fuzz(struct span input)
{
    struct span lines[32];
    size_t count = 0;
    find_cuts(input);
    find_leading_defines(input);
    for (struct span rest = input; rest.size && count < COUNT_OF(lines); count++) {
        lines[count] = span_cut(&rest, '\n');
        split_name(lines[count]);
    }
    find_defines((struct spans){lines, count});
}
