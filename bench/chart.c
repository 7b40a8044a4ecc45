#include "bench/chart.h"

#include <math.h>

#include "bench/harness.h"

/* Lengths in pixels. A decade is a factor of ten on the axis. */
enum { LABELS_WIDTH = 420, DECADE_WIDTH = 100, RATIO_WIDTH = 100, TOP = 34, ROW_HEIGHT = 38 };

#define FASTER_COLOUR "#1b7f8c"
#define SLOWER_COLOUR "#d95f02"

/* How many decades the axis has on each side of the line of equal speed. */
struct axis {
    int slower, faster;
};

static struct axis axis_for(const struct comparison *rows, size_t count)
{
    double lowest = -1, highest = 1;
    for (size_t i = 0; i < count; i++) {
        double decades = log10(comparison_speedup(&rows[i]));
        lowest = fmin(lowest, decades);
        highest = fmax(highest, decades);
    }
    return (struct axis){(int)ceil(-lowest), (int)ceil(highest)};
}

/* The labels are Markdown, whose backquotes mean nothing in SVG. */
static const char *without_backquotes(const char *label)
{
    struct buffer plain = {0};
    buffer_append_replacing(&plain, span_of(label), "`", span_of(""));
    const char *copy = text("%s", buffer_span(&plain).data);
    buffer_free(&plain);
    return copy;
}

static void draw_grid(struct buffer *svg, struct axis axis, int origin, size_t height)
{
    for (int decade = -axis.slower; decade <= axis.faster; decade++) {
        const char *label = "equal";
        const char *colour = "#444";
        if (decade != 0) {
            label = text("%.0fx", pow(10, abs(decade)));
            colour = "#e4e4e4";
        }
        int x = origin + DECADE_WIDTH * decade;
        buffer_printf(svg,
                      "<path d='M%d %dV%zu' stroke='%s'/>"
                      "<text x='%d' y='%d' text-anchor='middle' fill='#555'>%s</text>\n",
                      x, TOP - 6, height, colour, x, TOP - 14, label);
    }
}

static void draw_row(struct buffer *svg, const struct comparison *row, int origin, size_t top)
{
    double speedup = comparison_speedup(row);
    double end = origin + DECADE_WIDTH * log10(speedup);
    const char *colour = FASTER_COLOUR;
    const char *anchor = "start";
    double ratio_x = end + 6;
    if (speedup < 1) {
        colour = SLOWER_COLOUR;
        anchor = "end";
        ratio_x = end - 6;
    }
    buffer_printf(svg, "<text x='10' y='%zu' font-size='13'>%s</text>", top + 14,
                  without_backquotes(row->work));
    buffer_printf(svg, "<text x='10' y='%zu' font-size='11' fill='#666'>%s. %s: %s</text>",
                  top + 28, spell_time(row->measured), without_backquotes(row->versus),
                  spell_time(row->baseline));
    buffer_printf(svg, "<rect x='%.1f' y='%zu' width='%.1f' height='18' fill='%s'/>",
                  fmin(origin, end), top + 7, fabs(end - origin), colour);
    buffer_printf(svg, "<text x='%.1f' y='%zu' text-anchor='%s' fill='%s'>%s</text>\n", ratio_x,
                  top + 20, anchor, colour, spell_speedup(speedup));
}

void chart_write(const char *path, const struct comparison *rows, size_t count)
{
    struct axis axis = axis_for(rows, count);
    int origin = LABELS_WIDTH + DECADE_WIDTH * axis.slower;
    int width = origin + DECADE_WIDTH * axis.faster + RATIO_WIDTH;
    size_t height = TOP + ROW_HEIGHT * count + 6;
    struct buffer svg = {0};
    buffer_printf(&svg,
                  "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %zu' font-size='12' "
                  "font-family='sans-serif'>\n<rect width='100%%' height='100%%' fill='#fff'/>\n",
                  width, height);
    draw_grid(&svg, axis, origin, height);
    for (size_t i = 0; i < count; i++)
        draw_row(&svg, &rows[i], origin, TOP + ROW_HEIGHT * i);
    buffer_printf(&svg, "</svg>\n");
    harness_write(path, buffer_span(&svg).data);
    buffer_free(&svg);
}
