#include "bench/table.h"

#include <stdio.h>

#include "bench/chart.h"
#include "bench/harness.h"
#include "common/units.h"

static ARRAY(struct comparison) timed_rows;

static void print_row(const char *work, const char *measured, const char *versus,
                      const char *baseline, const char *ratio, const char *goal)
{
    static bool has_heading;
    if (!has_heading)
        puts("| Work | warmjit | Baseline | | Ratio | Goal |\n|---|--:|---|--:|---|---|");
    has_heading = true;
    printf("| %s | %s | %s | %s | %s | %s |\n", work, measured, versus, baseline, ratio, goal);
}

static const char *mark_if_missed(const char *goal, bool is_met)
{
    if (is_met)
        return goal;
    return text("%s, **missed**", goal);
}

struct comparison row_faster(const char *work, int64_t measured, const char *versus,
                             int64_t baseline, double goal)
{
    struct comparison row = {work, versus, measured, baseline};
    ARRAY_PUSH(&timed_rows, row);
    if (timed_rows.failed)
        die("out of memory");
    double speedup = comparison_speedup(&row);
    const char *outcome = "";
    if (goal > 0)
        outcome = mark_if_missed(spell_speedup(goal), speedup >= goal);
    print_row(work, spell_time(measured), versus, spell_time(baseline), spell_speedup(speedup),
              outcome);
    return row;
}

struct comparison row_within(const char *work, int64_t measured, const char *versus,
                             int64_t baseline, double goal)
{
    double least_speedup = 0;
    if (goal > 0)
        least_speedup = 1 / goal;
    return row_faster(work, measured, versus, baseline, least_speedup);
}

static const char *spell_amount(uint64_t amount, const char *unit)
{
    if (unit)
        return text("%llu %s", (unsigned long long)amount, unit);
    return text("%s", units_size(amount).text);
}

void row_amount(const char *work, uint64_t measured, const char *versus, uint64_t baseline,
                const char *unit, double goal)
{
    double ratio = (double)measured / (double)baseline;
    const char *outcome = "";
    if (goal > 0)
        outcome = mark_if_missed(text("%s as much", spell_ratio(goal)), ratio <= goal);
    print_row(work, spell_amount(measured, unit), versus, spell_amount(baseline, unit),
              text("%s as much", spell_ratio(ratio)), outcome);
}

void row_skipped(const char *work, const char *reason)
{
    print_row(work, "", text("Skipped: %s", reason), "", "", "");
}

void table_write_chart(const char *path)
{
    chart_write(path, timed_rows.items, timed_rows.count);
}
