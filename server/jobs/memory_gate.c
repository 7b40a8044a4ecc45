#include "server/jobs/memory_gate.h"

enum { HISTORY = 8 };

/* It counts as one of the latest, until enough real ones have been seen. */
#define FIRST_GUESS (UINT64_C(1) << 30)

static bool (*has_room)(uint64_t size);
static uint64_t peaks[HISTORY] = {FIRST_GUESS};
static size_t latest;

#define FOREACH_PROGRAM(job, running)                                                      \
    for (struct job *job = LIST_FIRST(running); job; (job) = LIST_NEXT(job, running_link)) \
        if ((job)->keyed.request.toolchain.compiler->runner == &program_runner)

void memory_gate_open(bool (*can_spare)(uint64_t size))
{
    has_room = can_spare;
}

static uint64_t expected_peak(const struct running_jobs *running)
{
    uint64_t peak = 0;
    for (size_t i = 0; i < HISTORY; i++)
        if (peaks[i] > peak)
            peak = peaks[i];
    FOREACH_PROGRAM (job, running)
        if (job->attempt.peak_memory > peak)
            peak = job->attempt.peak_memory;
    return peak;
}

bool memory_gate_admits(const struct running_jobs *running)
{
    uint64_t peak = expected_peak(running);
    uint64_t growth = 0;
    size_t count = 0;
    FOREACH_PROGRAM (job, running) {
        growth += peak - job->attempt.memory;
        count++;
    }
    return !count || has_room(growth + peak);
}

struct job *memory_gate_victim(const struct running_jobs *running)
{
    struct job *youngest = NULL;
    FOREACH_PROGRAM (job, running) {
        if (job->state != JOB_RUNNING)
            continue;
        if (youngest)
            return has_room(0) ? NULL : youngest;
        youngest = job;
    }
    return NULL;
}

void memory_gate_note(const struct job *job)
{
    if (job->attempt.peak_memory)
        peaks[++latest % HISTORY] = job->attempt.peak_memory;
}
