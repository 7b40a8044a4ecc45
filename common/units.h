/* Sizes and durations as people write them. */
#ifndef COMMON_UNITS_H
#define COMMON_UNITS_H

#include "common/base.h"

struct unit_text {
    char text[24];
};

/* "4096", "500M", "1.5g", "10GB", "10 GiB". Every unit is a power of 1024. */
bool units_parse_size(const char *text, uint64_t *bytes);
/* "90", "0.5s", "250ms", "10m", "2h", "30d". A bare number is seconds. */
bool units_parse_duration(const char *text, int64_t *nanoseconds);

struct unit_text units_size(uint64_t bytes);
struct unit_text units_duration(int64_t nanoseconds);

#endif
