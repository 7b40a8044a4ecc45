#include "server/worker/portable_text.h"

#include "server/base/alloc.h"

/* Takes the first line off `text`, and returns that line with its newline. */
static struct span take_line(struct span *text)
{
    size_t size_before = text->size;
    struct span line = span_cut(text, '\n');
    line.size = size_before - text->size;
    return line;
}

/* Returns whether a path that follows `before` on a line of the log is the name of a file in a
 * diagnostic. The alternative is a path inside a source line that the log quotes, such as an
 * #include. There, the position of the caret on the next line would depend on the path's length. */
static bool leads_to_file_name(struct span before)
{
    if (!before.size)
        return true;
    size_t indent = 0;
    while (indent < before.size && strchr(" \t|0123456789", before.data[indent]))
        indent++;
    return strchr(" \"'", before.data[before.size - 1]) && indent + 1 < before.size &&
           !span_contains(before, "#") && !span_contains(before, "__has_include");
}

static void append_log_line(struct portability *portability, struct span line, struct buffer *out)
{
    struct spans bases = portability->bases;
    for (const char *found; (found = portability_find_mention(portability, line));) {
        struct span before = {line.data, (size_t)(found - line.data)};
        line = span_from(line, before.size);
        size_t base = base_dir_of(bases, line);
        if (base == bases.count || !leads_to_file_name(before)) {
            portability_rule_out(portability, "its log quotes a path");
            return;
        }
        buffer_append(out, before.data, before.size);
        base_dir_append_portable(bases, base, bases.items[base], out);
        line = span_from(line, bases.items[base].size);
    }
    buffer_append(out, line.data, line.size);
}

/* A line of a depfile holds a single path, in which each space is escaped. The path is indented,
 * or follows the target and a colon, or is followed by a colon. */
static void append_depfile_line(struct portability *portability, struct span line,
                                struct buffer *out)
{
    struct spans bases = portability->bases;
    const char *slash = memchr(line.data, '/', line.size);
    bool has_absolute_path = slash && (slash == line.data || slash[-1] == ' ');
    if (has_absolute_path) {
        size_t start = (size_t)(slash - line.data);
        struct buffer path = {0};
        buffer_append_replacing(&path, span_from(line, start), "\\ ", span_of(" "));
        size_t base = base_dir_of(bases, xspan(&path));
        if (base < bases.count) {
            struct buffer escaped = {0};
            buffer_append_replacing(&escaped, bases.items[base], " ", span_of("\\ "));
            buffer_append(out, line.data, start);
            base_dir_append_portable(bases, base, bases.items[base], out);
            line = span_from(line, start + escaped.size);
        }
    }
    buffer_append(out, line.data, line.size);
}

/* Passes each line of `text` through `append_line`. `title` names the text in a message. */
static struct span rewrite(struct portability *portability, const char *title, struct span text,
                           void (*append_line)(struct portability *, struct span, struct buffer *))
{
    struct buffer out = {0};
    if (span_contains(text, BASE_DIR_ROOT))
        portability_rule_out(portability, xformat("its %s looks portable as it is", title));
    while (text.size)
        append_line(portability, take_line(&text), &out);
    return xspan(&out);
}

struct span portable_log(struct portability *portability, struct span log)
{
    return rewrite(portability, "log", log, append_log_line);
}

struct span portable_depfile(struct portability *portability, struct span depfile)
{
    return rewrite(portability, "depfile", depfile, append_depfile_line);
}
