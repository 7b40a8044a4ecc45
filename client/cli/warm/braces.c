#include "client/cli/warm/braces.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { PRODUCT_LIMIT = 100000, GROUP_LIMIT = 64, BYTES_LIMIT = 256 << 20, RANGE_TEXT = 64 };

/* A borrowed run of cells. */
struct cells {
    const cell *at;
    size_t count;
};

struct expansion {
    void (*each)(struct span words, void *context); /* NULL while only counting */
    void *context;
    size_t lists; /* produced so far */
    size_t bytes; /* in those lists */
    struct error *error;
};

/* A brace group: either a list of choices, or a range of numbers. `open` and `close` are the
 * positions of the braces in the line. */
struct group {
    size_t open;
    size_t close;
    bool is_range;
    long first;
    long last;
    unsigned long step;
    int width; /* each number is padded with zeros to this width */
};

static void append_cells(struct cell_array *array, const cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(array, cells[i]);
}

/* Returns the position, at or after `from`, of the next comma or closing brace that is not inside
 * nested braces. If there is none, returns the position at which the word ends. */
static size_t next_stop(struct cells line, size_t from)
{
    for (size_t depth = 0; from < line.count && line.at[from] != CELL_BREAK; from++) {
        cell c = line.at[from];
        if (!depth && (c == CELL_COMMA || c == CELL_CLOSE))
            break;
        if (c == CELL_OPEN)
            depth++;
        else if (c == CELL_CLOSE)
            depth--;
    }
    return from;
}

/* Parses a number, and moves `text` past the number and past any ".." that follows. Fails if other
 * text follows. A number with a leading zero raises `width` to the number's length. */
static bool read_range_number(const char **text, long *number, int *width)
{
    const char *digits = *text;
    if (*digits == '-')
        digits++;
    char *end;
    errno = 0;
    *number = strtol(*text, &end, 10);
    if (end == *text || errno)
        return false;
    if (digits[0] == '0' && end > digits + 1 && end - *text > *width)
        *width = (int)(end - *text);
    if (end[0] == '.' && end[1] == '.' && end[2]) {
        *text = end + 2;
        return true;
    }
    *text = end;
    return !*end;
}

/* Whether `group` holds FIRST..LAST or FIRST..LAST..STEP. If so, fills in the group's range. */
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
    group->is_range = read_range_number(&rest, &group->first, &group->width) &&
                      read_range_number(&rest, &group->last, &group->width) &&
                      (!*rest || (read_range_number(&rest, &step, &(int){0}) && !*rest));
    group->step = (unsigned long)step;
    if (step < 0)
        group->step = -group->step;
    if (!group->step)
        group->step = 1;
    return group->is_range;
}

/* Finds the first pair of braces in `line` that holds a comma or a range. */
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

/* Counts a `line` that has no groups left, and passes the line's words to the callback. */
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
    bool ok = !words.failed;
    if (ok)
        expansion->each(buffer_span(&words), expansion->context);
    else
        error_set(expansion->error, ERROR_SERVICE, "out of memory");
    buffer_free(&words);
    return ok;
}

static bool expand(struct expansion *expansion, struct cells line);

/* Expands a copy of `line` in which `choice` replaces `group`. */
static bool substitute(struct expansion *expansion, struct cells line, const struct group *group,
                       struct cells choice)
{
    struct cell_array chosen = {0};
    append_cells(&chosen, line.at, group->open);
    append_cells(&chosen, choice.at, choice.count);
    append_cells(&chosen, line.at + group->close + 1, line.count - group->close - 1);
    bool ok = false;
    if (chosen.failed)
        error_set(expansion->error, ERROR_SERVICE, "out of memory");
    else
        ok = expand(expansion, (struct cells){chosen.items, chosen.count});
    ARRAY_FREE(&chosen);
    return ok;
}

static bool substitute_range(struct expansion *expansion, struct cells line,
                             const struct group *group)
{
    bool rising = group->first < group->last;
    unsigned long last = (unsigned long)group->last; /* unsigned, so that no distance overflows */
    for (unsigned long number = (unsigned long)group->first;;) {
        char text[RANGE_TEXT];
        cell digits[RANGE_TEXT];
        size_t count = (size_t)snprintf(text, sizeof text, "%0*ld", group->width, (long)number);
        for (size_t i = 0; i < count; i++)
            digits[i] = (unsigned char)text[i];
        if (!substitute(expansion, line, group, (struct cells){digits, count}))
            return false;
        if (rising && last - number >= group->step)
            number += group->step;
        else if (!rising && number - last >= group->step)
            number -= group->step;
        else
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

bool braces_multiply(const struct cell_array *cells, void (*each)(struct span words, void *context),
                     void *context, struct error *error)
{
    struct cells line = {cells->items, cells->count};
    size_t opened = 0;
    for (size_t i = 0; i < line.count; i++)
        if (line.at[i] == CELL_OPEN)
            opened++;
    if (cells->failed)
        return error_set(error, ERROR_SERVICE, "out of memory");
    if (opened > GROUP_LIMIT)
        return error_set(error, ERROR_INVALID, "the line has more than the limit of %d braces",
                         GROUP_LIMIT);
    /* The first pass only checks the limits. */
    if (!expand(&(struct expansion){.error = error}, line))
        return false;
    return expand(&(struct expansion){each, context, .error = error}, line);
}
