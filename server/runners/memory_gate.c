#include "server/runners/memory_gate.h"

#include <assert.h>

#include "common/clock.h"

enum { REMEMBERED_PEAKS = 8 };

/* Counts as a recent peak until enough real peaks have been seen. */
#define FIRST_GUESS (UINT64_C(1) << 30)
/* The kernel takes a moment to free the memory of an evicted compile. */
#define SETTLING_TIME (200 * MILLISECOND)
/* Asking for room reads several files, and the scheduler asks once for each queued request. */
#define REFUSAL_LIFETIME (5 * MILLISECOND)

static struct {
    bool (*can_spare)(uint64_t size);
    LIST_HEAD(, gated_compile) compiles; /* the youngest first */
    uint64_t peaks[REMEMBERED_PEAKS];
    size_t peak_count;
    int64_t settling_until; /* no compile is admitted or evicted before this time */
    int64_t refusing_until; /* the last refusal stands until this time */
} gate = {.peaks = {FIRST_GUESS}, .peak_count = 1};

#define FOREACH_COMPILE(compile)                                                    \
    for (const struct gated_compile *compile = LIST_FIRST(&gate.compiles); compile; \
         (compile) = LIST_NEXT(compile, link))

void memory_gate_open(bool (*can_spare)(uint64_t size))
{
    gate.can_spare = can_spare;
}

static uint64_t expected_peak(void)
{
    uint64_t peak = 0;
    for (size_t i = 0; i < REMEMBERED_PEAKS; i++)
        if (gate.peaks[i] > peak)
            peak = gate.peaks[i];
    FOREACH_COMPILE (compile)
        if (compile->peak > peak)
            peak = compile->peak;
    return peak;
}

bool memory_gate_admits(void)
{
    if (LIST_EMPTY(&gate.compiles))
        return true;
    int64_t now = clock_now();
    if (now < gate.settling_until || now < gate.refusing_until)
        return false;
    uint64_t peak = expected_peak();
    uint64_t needed = peak;
    FOREACH_COMPILE (compile)
        needed += peak - compile->size;
    if (gate.can_spare(needed))
        return true;
    gate.refusing_until = now + REFUSAL_LIFETIME;
    return false;
}

void memory_gate_enter(struct gated_compile *compile)
{
    assert(!compile->is_inside);
    compile->is_inside = true;
    LIST_INSERT_HEAD(&gate.compiles, compile, link);
}

void memory_gate_start(struct gated_compile *compile)
{
    assert(compile->is_inside);
    compile->is_running = true;
}

void memory_gate_resize(struct gated_compile *compile, uint64_t size)
{
    compile->size = size;
    if (size > compile->peak)
        compile->peak = size;
}

/* Returns NULL unless at least two compiles are running. */
static const struct gated_compile *youngest_of_several(void)
{
    const struct gated_compile *youngest = NULL;
    FOREACH_COMPILE (compile) {
        if (!compile->is_running)
            continue;
        if (youngest)
            return youngest;
        youngest = compile;
    }
    return NULL;
}

bool memory_gate_evicts(const struct gated_compile *compile)
{
    int64_t now = clock_now();
    if (compile != youngest_of_several() || now < gate.settling_until || gate.can_spare(0))
        return false;
    gate.settling_until = now + SETTLING_TIME;
    return true;
}

void memory_gate_leave(struct gated_compile *compile)
{
    if (!compile->is_inside)
        return;
    compile->is_inside = false;
    LIST_REMOVE(compile, link);
    gate.refusing_until = 0;
    if (compile->peak)
        gate.peaks[gate.peak_count++ % REMEMBERED_PEAKS] = compile->peak;
}
