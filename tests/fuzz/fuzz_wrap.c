/* Fuzzes `warmjit wrap` and the listing of skipped regions. The input serves as the source, as the
 * preprocessor's output (the transcript) and as each header. */
#include "rewrite/regions.h"
#include "rewrite/wrap/launch.h"
#include "rewrite/wrap/wrap.h"
#include "tests/fuzz/fuzz.h"

static bool is_own(const void *context, struct span path, bool system)
{
    (void)context, (void)path;
    return !system;
}

static struct span read_header(const void *context, struct span path)
{
    (void)path;
    return *(const struct span *)context;
}

static void keep_lines(struct span source)
{
    struct buffer out = {0}, log = {0};
    if (launches_rewrite(&out, source, &(struct diagnostics){&log, span_of("k.cu"), 0}))
        REQUIRE(count_newlines(buffer_span(&out)) == count_newlines(source));
    else
        REQUIRE(log.size);
    buffer_free(&out);
    marks_erase(&out, source);
    REQUIRE(count_newlines(buffer_span(&out)) == count_newlines(source));
    buffer_free(&out);
    buffer_free(&log);
}

static void wrap(struct span source, const struct transcript *transcript, enum wrap_form form)
{
    struct buffer out = {0}, log = {0};
    struct wrap_input input = {form, span_of("k.cu"), source, span_of("SUPPORT\n"), transcript};
    REQUIRE(wrap_write(&out, &input, &log) ? out.size : log.size);
    buffer_free(&out);
    buffer_free(&log);
}

static void expand(struct span source, const struct transcript *transcript)
{
    struct regions regions = {0};
    struct buffer out = {0};
    linemarks_print(&out, transcript, false);
    linemarks_print(&out, transcript, true);
    regions_replay(&regions, &out, source, transcript, read_header);
    regions_list(&regions, &out, source);
    regions_remedy(&out, source);
    REQUIRE(!out.failed);
    regions_free(&regions);
    buffer_free(&out);
}

static void fuzz(struct span input)
{
    struct span mark = span_of("# 1 \"k.cu\"\n");
    char *marked = join_exactly(mark, input);
    struct transcript transcript = {{marked, mark.size + input.size}, is_own, &input};
    keep_lines(input);
    wrap(input, &transcript, WRAP_FOR_JIT);
    wrap(input, &transcript, WRAP_FOR_HOST);
    wrap(input, &transcript, WRAP_AS_UNIT);
    expand(input, &transcript);
    free(marked);
}
