#include "server/worker/snapshot/savings.h"

#include "common/clock.h"

/* A snapshot must save at least LEAST_SAVING over the previous snapshot, and at least 1/LEAST_SHARE
 * of the whole time so far. The snapshot at the last cut is the one that later kernels use, and
 * need save only LEAST_LAST_SAVING. */
#define LEAST_SAVING (3 * MILLISECOND)
#define LEAST_LAST_SAVING (300 * MICROSECOND)
enum { LEAST_SHARE = 50 };
/* A resumed compile runs a little slower than a plain compile, since it copies each page that it
 * writes. So a gain below 1/LEAST_GAIN_SHARE of the compiler's time may be no gain at all. */
enum { LEAST_GAIN_SHARE = 10 };

static struct {
    int64_t started;     /* this process's CPU clock when the compiler last continued */
    int64_t stopped;     /* this process's CPU clock when the latest stop began */
    int64_t spent;       /* by the compiler, up to the latest stop */
    int64_t at_snapshot; /* `spent` at the latest snapshot */
    bool is_resumed;     /* this process was forked from a snapshot */
} timing;

void savings_start_clock(void)
{
    timing.started = clock_cpu();
}

void savings_stop_clock(void)
{
    timing.stopped = clock_cpu();
    timing.spent += timing.stopped - timing.started;
}

bool savings_justify_snapshot(bool is_last_cut)
{
    int64_t saving = timing.spent - timing.at_snapshot;
    /* A job that resumes at the last cut makes no stop at all. That saves the checks of a stop too,
     * which search the compiler's heap and so can be slow. */
    if (is_last_cut)
        return saving + clock_cpu() - timing.stopped >= LEAST_LAST_SAVING;
    return saving >= LEAST_SAVING && saving >= timing.spent / LEAST_SHARE;
}

void savings_note_snapshot(void)
{
    timing.at_snapshot = timing.spent;
}

void savings_note_resumed(void)
{
    timing.is_resumed = true;
}

int64_t savings_gain(int64_t plain_time, int64_t job_time)
{
    int64_t spared = plain_time - job_time;
    if (spared < plain_time / LEAST_GAIN_SHARE)
        return 0;
    return spared;
}

int64_t savings_spared_time(int64_t job_time)
{
    if (!timing.is_resumed)
        return 0;
    int64_t plain_time = timing.spent + clock_cpu() - timing.started;
    return savings_gain(plain_time, job_time);
}
