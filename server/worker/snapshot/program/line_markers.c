#include "server/worker/snapshot/program/line_markers.h"

#include <stdlib.h>

/* A marker is a line of the form `# NUMBER "FILE" FLAGS`. Returns FILE with its quotes. */
static struct span file_of(struct span marker)
{
    const char *first = memchr(marker.data, '"', marker.size);
    const char *last = memrchr(marker.data, '"', marker.size);
    if (!first)
        return (struct span){0};
    return (struct span){first, (size_t)(last - first) + 1};
}

size_t line_markers_find_cut(struct span text, int lines)
{
    static const char returning[] = "\" 2\n"; /* ends a marker that follows an included file */
    struct span rest = text;
    struct span source = file_of(span_cut(&rest, '\n'));
    size_t cut = 0;
    for (const char *end;
         rest.size && (end = memmem(rest.data, rest.size, returning, strlen(returning)));) {
        const char *start = (char *)memrchr(text.data, '\n', (size_t)(end - text.data)) + 1;
        rest = span_from(text, (size_t)(end - text.data) + strlen(returning));
        struct span marker = {start, (size_t)(rest.data - start)};
        struct span file = file_of(marker);
        if (!span_starts(marker, span_of("# ")))
            continue;
        if (span_equal(file, source) && strtol(start + 1, NULL, 10) > lines + 1)
            break;
        /* The name of the command line is in angle brackets. */
        if (span_equal(file, source) || span_starts(file, span_of("\"<")))
            cut = (size_t)(start - text.data);
    }
    return cut;
}
