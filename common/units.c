#include "common/units.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "common/clock.h"

struct unit {
    const char *name;
    double scale;
};

#define BINARY(letter, shift)                                 \
    {letter, 1ULL << (shift)}, {letter "B", 1ULL << (shift)}, \
    {                                                         \
        letter "iB", 1ULL << (shift)                          \
    }

static const struct unit size_units[] = {
    {"", 1}, {"B", 1}, BINARY("K", 10), BINARY("M", 20), BINARY("G", 30), BINARY("T", 40), {0},
};

static const struct unit time_units[] = {
    {"", 1e9},     {"ms", 1e6},   {"s", 1e9},     {"m", 60e9},
    {"min", 60e9}, {"h", 3600e9}, {"d", 86400e9}, {0},
};

/* Parses a decimal number followed by a name from `units`. strtod() would not do, since strtod()
 * follows the locale and accepts "nan", "-1" and "0x10". */
static bool parse_quantity(const char *text, const struct unit *units, double *value)
{
    double number = 0;
    double divisor = 1;
    bool fraction = false;
    bool digits = false;
    for (text += strspn(text, " \t");; text++) {
        if (*text == '.' && !fraction) {
            fraction = true;
        } else if (*text >= '0' && *text <= '9') {
            number = number * 10 + (*text - '0');
            if (fraction)
                divisor *= 10;
            digits = true;
        } else {
            break;
        }
    }
    text += strspn(text, " \t");
    size_t length = strcspn(text, " \t\r\n");
    if (!digits || text[length + strspn(text + length, " \t\r\n")])
        return false;
    for (; units->name; units++) {
        if (strlen(units->name) == length && strncasecmp(text, units->name, length) == 0) {
            *value = number * units->scale / divisor;
            return *value < 0x1p62;
        }
    }
    return false;
}

bool units_parse_size(const char *text, uint64_t *bytes)
{
    double value;
    if (!parse_quantity(text, size_units, &value))
        return false;
    *bytes = (uint64_t)value;
    return true;
}

bool units_parse_duration(const char *text, int64_t *nanoseconds)
{
    double value;
    if (!parse_quantity(text, time_units, &value))
        return false;
    *nanoseconds = (int64_t)value;
    return true;
}

struct unit_text units_size(uint64_t bytes)
{
    static const char *const names[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= 1024 && unit + 1 < COUNT_OF(names); unit++)
        value /= 1024;
    struct unit_text out;
    int decimals = unit ? 1 : 0;
    snprintf(out.text, sizeof out.text, "%.*f %s", decimals, value, names[unit]);
    return out;
}

struct unit_text units_duration(int64_t nanoseconds)
{
    static const struct unit units[] = {{"d", 86400e9}, {"h", 3600e9}, {"min", 60e9},
                                        {"s", 1e9},     {"ms", 1e6},   {"us", 1e3}};
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(units) && (double)nanoseconds < units[unit].scale)
        unit++;
    double value = (double)nanoseconds / units[unit].scale;
    struct unit_text out;
    int decimals = value < 10 ? 1 : 0;
    snprintf(out.text, sizeof out.text, "%.*f %s", decimals, value, units[unit].name);
    return out;
}
