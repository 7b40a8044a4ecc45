/* Fuzzes the readers of what compilers and linkers write. The input is tried as a depfile, as a
 * preprocessor's output, as an ELF file, and as the dynamic loader's cache. */
#include "protocol/depfile.h"
#include "server/cache/old_releases/library_imports.h"
#include "server/manifest/loader_cache.h"
#include "server/worker/compilers/code_search.h"
#include "server/worker/snapshot/program/line_markers.h"
#include "tests/fuzz/memory_file.h"

/* Returns `depfile` without blanks, line ends and backslashes. The caller frees the buffer. */
static struct buffer letters_of(struct span depfile)
{
    struct buffer letters = {0};
    for (size_t i = 0; i < depfile.size; i++)
        if (!strchr(" \n\\", depfile.data[i]))
            buffer_append(&letters, &depfile.data[i], 1);
    return letters;
}

/* A layout only moves the line ends. */
static void lay_out(struct span depfile, enum depfile_layout layout)
{
    struct buffer laid_out = {0};
    depfile_lay_out(depfile, layout, &laid_out);
    struct buffer before = letters_of(depfile), after = letters_of(buffer_span(&laid_out));
    REQUIRE(span_equal(buffer_span(&before), buffer_span(&after)));
    buffer_free(&laid_out);
    buffer_free(&before);
    buffer_free(&after);
}

/* A cut is at the start of a line marker, and more lines of the source never move a cut back. */
static void find_cut(struct span text)
{
    size_t cut = line_markers_find_cut(text, 2);
    REQUIRE(cut <= line_markers_find_cut(text, 20));
    if (cut)
        REQUIRE(cut < text.size && span_starts(span_from(text, cut - 1), span_of("\n# ")));
}

/* A file whose symbols cannot be read never counts as harmless. */
static void read_symbols(struct span object)
{
    enum { ELF_HEADER_SIZE = 64 };
    struct memory_file file = memory_file_of(object);
    struct dependency library = {.path = file.path,
                                 .state = path_state_of_path(file.path, true, NULL)};
    bool may_escape = library_may_escape_first_hooks(&library);
    bool has_only_kernels = hsaco_has_only_kernels(object);
    if (object.size < ELF_HEADER_SIZE)
        REQUIRE(may_escape && !has_only_kernels);
    if (object_exports_name_with(object, "k.kd"))
        REQUIRE(object_exports_name_with(object, "k"));
    close(file.fd);
}

static void look_up_library(struct span cache)
{
    struct buffer paths = {0};
    loader_cache_find_paths(cache, span_of("libk.so"), &paths);
    for (struct span rest = buffer_span(&paths); rest.size;)
        REQUIRE(span_contains(cache, span_cut(&rest, '\0').data));
    buffer_free(&paths);
}

static void fuzz(struct span input)
{
    lay_out(input, DEPFILE_PATH_PER_LINE);
    lay_out(input, DEPFILE_LIKE_GCC);
    lay_out(input, DEPFILE_LIKE_CLANG);
    find_cut(input);
    read_symbols(input);
    look_up_library(input);
}
