#include "bench/table.h"

#include <math.h>
#include <stdio.h>

#include "bench/harness.h"
#include "common/units.h"

enum { ROW_LIMIT = 64 };

static struct row {
    const char *work;
    const char *versus;
    const char *ratio;
    int64_t measured;
    int64_t baseline;
} rows[ROW_LIMIT];
static size_t row_count;

static const char *spell_time(int64_t time)
{
    double value = (double)time / SECOND;
    const char *unit = "s";
    if (time < MILLISECOND) {
        value = (double)time / MICROSECOND;
        unit = "µs";
    } else if (time < 10 * SECOND) {
        value = (double)time / MILLISECOND;
        unit = "ms";
    }
    return text("%.*f %s", value < 100, value, unit);
}

static const char *spell_ratio(double ratio)
{
    return text("%.*fx", ratio < 3 ? 2 : ratio < 100, ratio);
}

static void print_row(const char *work, const char *measured, const char *versus,
                      const char *baseline, const char *ratio, double goal, bool met)
{
    static bool headed;
    if (!headed)
        puts("| Work | warmjit | Baseline | | Ratio | Goal |\n|---|--:|---|--:|---|---|");
    headed = true;
    printf("| %s | %s | %s | %s | %s | %s%s |\n", work, measured, versus, baseline, ratio,
           goal > 0 ? text("%gx", goal) : "", goal > 0 && !met ? ", **missed**" : "");
}

static void add_timed(struct row row, double goal, bool met)
{
    if (row_count < ROW_LIMIT)
        rows[row_count++] = row;
    print_row(row.work, spell_time(row.measured), row.versus, spell_time(row.baseline), row.ratio,
              goal, met);
}

void row_faster(const char *work, int64_t measured, const char *versus, int64_t baseline,
                double goal)
{
    double ratio = (double)baseline / (double)measured;
    add_timed((struct row){work, versus, text("%s faster", spell_ratio(ratio)), measured, baseline},
              goal, ratio >= goal);
}

void row_within(const char *work, int64_t measured, const char *versus, int64_t baseline,
                double goal)
{
    double ratio = (double)measured / (double)baseline;
    add_timed((struct row){work, versus, text("within %s", spell_ratio(ratio)), measured, baseline},
              goal, ratio <= goal);
}

static const char *spell_amount(uint64_t amount, const char *unit)
{
    return unit ? text("%llu %s", (unsigned long long)amount, unit)
                : text("%s", units_size(amount).text);
}

void row_amount(const char *work, uint64_t measured, const char *versus, uint64_t baseline,
                const char *unit, double goal)
{
    double ratio = (double)measured / (double)baseline;
    print_row(work, spell_amount(measured, unit), versus, spell_amount(baseline, unit),
              text("within %s", spell_ratio(ratio)), goal, ratio <= goal);
}

void row_skipped(const char *work, const char *reason)
{
    print_row(work, "", text("Skipped: %s", reason), "", "", 0, true);
}

enum { LABELS = 400, DECADE = 70, DECADES = 7, TOP = 56, LINE = 22, WIDTH = 1010 };

/* The axis is logarithmic, from 1 µs. */
static double x_of(int64_t time)
{
    return LABELS + DECADE * fmin(fmax(log10((double)time) - 3, 0), DECADES);
}

void table_write_chart(const char *path)
{
    static const char *const ticks[DECADES + 1] = {"1 µs",  "10 µs",  "100 µs", "1 ms",
                                                   "10 ms", "100 ms", "1 s",    "10 s"};
    struct buffer svg = {0};
    size_t height = TOP + LINE * row_count;
    buffer_printf(
        &svg,
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %zu' font-size='12' "
        "font-family='sans-serif'>\n<rect width='100%%' height='100%%' fill='#fff'/>\n"
        "<circle cx='%d' cy='14' r='5' fill='#d95f02'/><text x='%d' y='18'>warmjit</text>\n"
        "<circle cx='%d' cy='14' r='5' fill='#888'/><text x='%d' y='18'>baseline</text>\n",
        WIDTH, height, LABELS, LABELS + 10, LABELS + 80, LABELS + 90);
    for (int i = 0; i <= DECADES; i++)
        buffer_printf(&svg,
                      "<path d='M%d 44V%zu' stroke='#ddd'/>"
                      "<text x='%d' y='38' text-anchor='middle'>%s</text>\n",
                      LABELS + DECADE * i, height, LABELS + DECADE * i, ticks[i]);
    for (size_t i = 0, y = TOP + 4; i < row_count; i++, y += LINE) {
        double ours = x_of(rows[i].measured);
        double theirs = x_of(rows[i].baseline);
        buffer_printf(&svg,
                      "<text x='%d' y='%zu' text-anchor='end'>%s</text>"
                      "<path d='M%.0f %zuH%.0f' stroke='#888'/>"
                      "<circle cx='%.0f' cy='%zu' r='5' fill='#888'/>"
                      "<circle cx='%.0f' cy='%zu' r='4' fill='#d95f02'/>"
                      "<text x='%d' y='%zu'>%s</text>\n",
                      LABELS - 10, y + 4, rows[i].work, ours, y, theirs, theirs, y, ours, y,
                      LABELS + DECADE * DECADES + 12, y + 4, rows[i].ratio);
    }
    buffer_printf(&svg, "</svg>\n");
    harness_write(path, buffer_span(&svg).data);
    buffer_free(&svg);
}
