#include "client/cli/warm/braces.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { PRODUCT_LIMIT = 100000, GROUP_LIMIT = 64, BYTES_LIMIT = 256 << 20, RANGE_TEXT = 64 };

struct cells {
    const cell *at;
    size_t count;
};

struct expansion {
    void (*each)(struct span words, void *context); /* NULL while only counting */
    void *context;
    size_t lists;
    size_t bytes;
    struct error *error;
};

/* The braces at `open` and `close`, and what is between them. */
struct group {
    size_t open;
    size_t close;
    bool is_range;
    long first;
    long last;
    unsigned long step;
    int width; /* to pad each number to, with zeros */
};

static struct cells cells_of(const struct buffer *buffer)
{
    return (struct cells){(const void *)buffer->data, buffer->size / sizeof(cell)};
}

/* The next comma or closing brace of this depth, or the end of the word. */
static size_t next_stop(struct cells line, size_t from)
{
    for (size_t depth = 0; from < line.count && line.at[from] != CELL_BREAK; from++) {
        cell c = line.at[from];
        if (!depth && (c == CELL_COMMA || c == CELL_CLOSE))
            break;
        depth += (size_t)((c == CELL_OPEN) - (c == CELL_CLOSE));
    }
    return from;
}

/* Moves `text` past a number, and past the two dots that may follow it. */
static bool read_number(const char **text, long *number, int *width)
{
    const char *digits = *text + (**text == '-');
    char *end;
    errno = 0;
    *number = strtol(*text, &end, 10);
    if (end == *text || errno)
        return false;
    if (digits[0] == '0' && end > digits + 1 && end - *text > *width)
        *width = (int)(end - *text);
    *text = end[0] == '.' && end[1] == '.' && end[2] ? end + 2 : end;
    return !**text || *text != end;
}

static bool read_range(struct cells line, struct group *group)
{
    char text[RANGE_TEXT] = "";
    for (size_t i = group->open + 1, size = 0; i < group->close; i++) {
        if (size + 1 == sizeof text || line.at[i] > UINT8_MAX)
            return false;
        text[size++] = (char)line.at[i];
    }
    const char *rest = text;
    long step = 1;
    group->is_range = read_number(&rest, &group->first, &group->width) &&
                      read_number(&rest, &group->last, &group->width) &&
                      (!*rest || (read_number(&rest, &step, &(int){0}) && !*rest));
    group->step = step < 0 ? -(unsigned long)step : (unsigned long)step;
    if (!group->step)
        group->step = 1;
    return group->is_range;
}

static bool find_group(struct cells line, struct group *group)
{
    for (size_t open = 0; open < line.count; open++) {
        if (line.at[open] != CELL_OPEN)
            continue;
        size_t first_stop = next_stop(line, open + 1);
        *group = (struct group){.open = open, .close = first_stop};
        while (group->close < line.count && line.at[group->close] == CELL_COMMA)
            group->close = next_stop(line, group->close + 1);
        if (group->close < line.count && line.at[group->close] == CELL_CLOSE &&
            (group->close != first_stop || read_range(line, group)))
            return true;
    }
    return false;
}

static bool emit_line(struct expansion *expansion, struct cells line)
{
    expansion->bytes += line.count;
    if (++expansion->lists > PRODUCT_LIMIT || expansion->bytes > BYTES_LIMIT)
        return error_set(expansion->error, ERROR_INVALID,
                         "the line multiplies out past the limit of %d kernels or 256 MiB",
                         PRODUCT_LIMIT);
    if (!expansion->each)
        return true;
    struct buffer words = {0};
    for (size_t i = 0; i < line.count; i++) {
        cell c = line.at[i];
        if (c < CELL_BREAK)
            buffer_append(&words, &(char){(char)c}, 1);
        if (c != CELL_BREAK && (i + 1 == line.count || line.at[i + 1] == CELL_BREAK))
            buffer_append(&words, "", 1);
    }
    bool ok = !words.failed || error_set(expansion->error, ERROR_SERVICE, "out of memory");
    if (ok)
        expansion->each(buffer_span(&words), expansion->context);
    buffer_free(&words);
    return ok;
}

static bool expand(struct expansion *expansion, struct cells line);

static bool substitute(struct expansion *expansion, struct cells line, const struct group *group,
                       struct cells choice)
{
    struct buffer chosen = {0};
    buffer_append(&chosen, line.at, group->open * sizeof(cell));
    buffer_append(&chosen, choice.at, choice.count * sizeof(cell));
    buffer_append(&chosen, line.at + group->close + 1,
                  (line.count - group->close - 1) * sizeof(cell));
    bool ok = chosen.failed ? error_set(expansion->error, ERROR_SERVICE, "out of memory")
                            : expand(expansion, cells_of(&chosen));
    buffer_free(&chosen);
    return ok;
}

static bool substitute_range(struct expansion *expansion, struct cells line,
                             const struct group *group)
{
    bool rising = group->first < group->last;
    unsigned long last = (unsigned long)group->last; /* unsigned, so that no distance overflows */
    for (unsigned long number = (unsigned long)group->first;;
         number += rising ? group->step : -group->step) {
        char text[RANGE_TEXT];
        cell digits[RANGE_TEXT];
        size_t count = (size_t)snprintf(text, sizeof text, "%0*ld", group->width, (long)number);
        for (size_t i = 0; i < count; i++)
            digits[i] = (unsigned char)text[i];
        if (!substitute(expansion, line, group, (struct cells){digits, count}))
            return false;
        if ((rising ? last - number : number - last) < group->step)
            return true;
    }
}

static bool expand(struct expansion *expansion, struct cells line)
{
    struct group group;
    if (!find_group(line, &group))
        return emit_line(expansion, line);
    if (group.is_range)
        return substitute_range(expansion, line, &group);
    for (size_t start = group.open + 1, stop; start <= group.close; start = stop + 1) {
        stop = next_stop(line, start);
        if (!substitute(expansion, line, &group, (struct cells){line.at + start, stop - start}))
            return false;
    }
    return true;
}

bool braces_multiply(const struct buffer *cells, void (*each)(struct span words, void *context),
                     void *context, struct error *error)
{
    struct cells line = cells_of(cells);
    size_t opened = 0;
    for (size_t i = 0; i < line.count; i++)
        opened += line.at[i] == CELL_OPEN;
    if (cells->failed)
        return error_set(error, ERROR_SERVICE, "out of memory");
    if (opened > GROUP_LIMIT)
        return error_set(error, ERROR_INVALID, "the line has more than the limit of %d braces",
                         GROUP_LIMIT);
    return expand(&(struct expansion){.error = error}, line) &&
           expand(&(struct expansion){each, context, .error = error}, line);
}
