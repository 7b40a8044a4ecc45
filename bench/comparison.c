#include "bench/comparison.h"

#include <math.h>

#include "bench/harness.h"

double comparison_speedup(const struct comparison *comparison)
{
    return (double)comparison->baseline / (double)comparison->measured;
}

static const char *spell_in_unit(double value, const char *unit)
{
    if (value < 100)
        return text("%.1f %s", value, unit);
    return text("%.0f %s", value, unit);
}

const char *spell_time(int64_t nanoseconds)
{
    if (nanoseconds < MILLISECOND)
        return spell_in_unit((double)nanoseconds / MICROSECOND, "µs");
    if (nanoseconds < SECOND)
        return spell_in_unit((double)nanoseconds / MILLISECOND, "ms");
    return text("%.2f s", (double)nanoseconds / SECOND);
}

const char *spell_ratio(double ratio)
{
    if (ratio < 3)
        return text("%.2fx", ratio);
    if (ratio < 100)
        return text("%.1fx", ratio);
    long whole = lround(ratio);
    if (whole < 1000)
        return text("%ldx", whole);
    return text("%ld,%03ldx", whole / 1000, whole % 1000);
}

const char *spell_speedup(double speedup)
{
    if (speedup < 1)
        return text("%s slower", spell_ratio(1 / speedup));
    return text("%s faster", spell_ratio(speedup));
}
