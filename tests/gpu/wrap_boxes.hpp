// The boxes that cuda_stamp is launched on, and a check of the values that the kernel leaves.
#pragma once

#include <cstdio>
#include <vector>

struct Case {
    int lo[3], hi[3];
    int cells_lo[3], cells_hi[3];

    size_t count() const
    {
        return size_t(cells_hi[0] - cells_lo[0] + 1) * (cells_hi[1] - cells_lo[1] + 1) *
               (cells_hi[2] - cells_lo[2] + 1);
    }
};

static const int weight = 7000001;

static const Case cases[] = {
    {{0, 0, 0}, {0, 0, 0}, {-1, -1, -1}, {1, 1, 1}},
    {{-37, -5, -11}, {-3, 11, 1}, {-40, -8, -12}, {2, 13, 3}},
    {{0, 5, 0}, {9, 4, 9}, {-1, -1, -1}, {10, 10, 10}},   // empty
    {{5, 5, 5}, {-5, -5, 5}, {-6, -6, -6}, {6, 6, 6}},    // also empty
    // 4.9e9 cells, of which the array has the last few.
    {{1, 1, 2}, {70000, 70000, 2}, {69990, 69990, 1}, {70003, 70003, 3}},
};

static bool is_stamped(const Case &c, const std::vector<unsigned> &cells, unsigned times)
{
    size_t at = 0;
    for (int k = c.cells_lo[2]; k <= c.cells_hi[2]; k++)
        for (int j = c.cells_lo[1]; j <= c.cells_hi[1]; j++)
            for (int i = c.cells_lo[0]; i <= c.cells_hi[0]; i++, at++) {
                bool inside = i >= c.lo[0] && i <= c.hi[0] && j >= c.lo[1] && j <= c.hi[1] &&
                              k >= c.lo[2] && k <= c.hi[2];
                unsigned expected = inside ? times * (weight + i + 100 * j + 10000 * k) : 0;
                if (cells[at] != expected) {
                    fprintf(stderr, "cell %d %d %d has %u, not %u\n", i, j, k, cells[at], expected);
                    return false;
                }
            }
    return true;
}
