/* Fuzzes the parser of plans. Each argument list that the parser gives is written out again in
 * quotes, and must then parse to the same list. */
#include "client/cli/warm/plan.h"
#include "tests/fuzz/fuzz.h"

/* A line may multiply out to 100,000 argument lists, so only the first few are parsed again. */
enum { LISTS_REREAD = 8 };

struct reading {
    size_t lines; /* an upper bound on the number of lines in the input */
    unsigned last_line;
    size_t lists;
};

static void keep_words(unsigned line, struct span words, const char *fault, void *context)
{
    REQUIRE(line == 1 && !fault);
    buffer_append(context, words.data, words.size);
}

static void require_rereading(struct span words)
{
    struct buffer plan = {0}, again = {0};
    for (struct span rest = words; rest.size;) {
        buffer_printf(&plan, " '");
        buffer_append_replacing(&plan, span_cut(&rest, '\0'), "'", span_of("'\\''"));
        buffer_printf(&plan, "'");
    }
    plan_read(buffer_span(&plan), keep_words, &again);
    REQUIRE(span_equal(buffer_span(&again), words));
    buffer_free(&plan);
    buffer_free(&again);
}

static void visit(unsigned line, struct span words, const char *fault, void *context)
{
    struct reading *reading = context;
    REQUIRE(line >= reading->last_line && line <= reading->lines);
    reading->last_line = line;
    if (fault)
        REQUIRE(*fault && !words.size);
    else
        REQUIRE(words.size && !words.data[words.size - 1]);
    if (!fault && reading->lists++ < LISTS_REREAD)
        require_rereading(words);
}

static void fuzz(struct span input)
{
    static bool prepared;
    if (!prepared) /* a fixed environment makes each case repeatable */
        prepared = !clearenv() && !setenv("HOME", "/h", 1) && !setenv("V", "a {1,2} '$V", 1);
    struct reading reading = {.lines = 1, .last_line = 1};
    for (size_t i = 0; i < input.size; i++)
        if (input.data[i] == '\n' || input.data[i] == '\r')
            reading.lines++;
    plan_read(input, visit, &reading);
}
