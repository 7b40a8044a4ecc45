/* Parses and formats sizes and durations as people write them. */
#ifndef COMMON_UNITS_H
#define COMMON_UNITS_H

#include "common/base.h"

struct unit_text {
    char text[24];
};

/* Parses a size such as "4096", "500M", "1.5g", "10GB" or "10 GiB". Every unit is a power of 1024.
 * Returns false for any other text. */
bool units_parse_size(const char *text, uint64_t *bytes);
/* Parses a duration such as "90", "0.5s", "250ms", "10m", "2h" or "30d". A bare number is seconds.
 * Returns false for any other text. */
bool units_parse_duration(const char *text, int64_t *nanoseconds);

/* Both functions format a value in the largest unit that fits, such as "1.5 MiB" or "250 ms". */
struct unit_text units_size(uint64_t bytes);
struct unit_text units_duration(int64_t nanoseconds);

#endif
