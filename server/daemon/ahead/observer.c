#include "server/daemon/ahead/observer.h"

#include <assert.h>
#include <sys/param.h>
#include <uv.h>

#include "common/clock.h"
#include "server/base/table.h"
#include "server/daemon/ahead/forecast.h"
#include "server/daemon/ahead/prediction.h"
#include "server/daemon/ahead/program_process.h"
#include "server/daemon/ahead/series.h"
#include "server/daemon/ahead/window.h"
#include "server/history/archive.h"
#include "server/jobs/compiled_ahead.h"

enum {
    /* The time between reviews while a program has a forecast or unsaved requests, and otherwise.
     */
    BUSY_MILLISECONDS = 100,
    CALM_MILLISECONDS = 1000,
    RECENT_LIMIT = 8, /* how many of a program's requests choose between histories */
    /* A program that has left its histories with this many wasted compiles for each slot gets no
     * further history. */
    WASTE_PER_SLOT = 2,
};

/* A running program's history is saved when the program has asked for nothing for QUIET_TIME, and
 * each time that the program has become a quarter older. */
#define QUIET_TIME SECOND
#define SHORTEST_SAVE_INTERVAL (500 * MILLISECOND)
/* After this long without a request, the program's next requests start a new history. */
#define IDLE_LIMIT (120 * SECOND)

struct program_observer {
    struct table_entry entry;
    pid_t pid;
    bool is_own_client;
    bool has_ended; /* the struct is out of the table, and lasts only for the pending requests */
    size_t pending;
    int64_t began;
    int64_t last_active;

    struct series series;
    bool is_unsaved;
    int64_t saved;

    struct forecast *forecast;
    size_t waste; /* of the program's earlier forecasts */
    struct history_search search;
    /* While the search is parked: the request that missed, with a reference to its packet. */
    struct keyed_request missed;
    struct seen_request *missed_seen;
};

static struct {
    bool is_open;
    bool is_stopped;
    unsigned slots;
    struct table programs; /* by pid */
    uv_timer_t review;
    bool is_review_soon;
    int64_t last_sweep;
    bool may_have_unsaved_client;
} observer;

/* ---- A program's life. ---- */

static void drop_missed_request(struct program_observer *program)
{
    waiter_cancel(&program->search.waiter);
    release(program->missed.packet);
    program->missed.packet = NULL;
}

static void free_if_unused(struct program_observer *program)
{
    if (!program->has_ended || program->pending)
        return;
    series_free(&program->series);
    free(program);
}

static void end_program(struct program_observer *program, bool saves)
{
    assert(!program->has_ended);
    if (saves)
        series_save(&program->series, false);
    drop_missed_request(program);
    release(program->forecast);
    program->forecast = NULL;
    table_remove(&observer.programs, program);
    program->has_ended = true;
    free_if_unused(program);
}

static void save_so_far(struct program_observer *program, int64_t now)
{
    series_save(&program->series, true);
    program->is_unsaved = false;
    program->saved = now;
}

static bool is_save_due(const struct program_observer *program, int64_t now)
{
    bool is_quiet = !program->pending && now - program->last_active >= QUIET_TIME;
    int64_t interval = MAX(SHORTEST_SAVE_INTERVAL, (program->saved - program->began) / 4);
    return program->is_unsaved && (is_quiet || now - program->saved >= interval);
}

/* A program that waits for an answer is alive, and the ranks of a job end together. So a sweep
 * looks closely only at a program that has a forecast to itself. */
static bool has_ended(const struct program_observer *program, int64_t now)
{
    if (program->pending)
        return false;
    bool is_thorough = program->forecast && !forecast_is_shared(program->forecast);
    return now - program->last_active > IDLE_LIMIT ||
           program_process_has_ended(program->pid, is_thorough);
}

static void sweep(int64_t now)
{
    observer.last_sweep = now;
    TABLE_FOREACH (struct program_observer, program, &observer.programs)
        if (has_ended(program, now))
            end_program(program, true);
}

static void on_review(uv_timer_t *timer);

static void review_soon(void)
{
    if (!observer.is_review_soon)
        uv_timer_start(&observer.review, on_review, BUSY_MILLISECONDS, 0);
    observer.is_review_soon = true;
}

static void on_review(uv_timer_t *timer)
{
    int64_t now = clock_now();
    observer.is_review_soon = false;
    sweep(now);
    if (table_count(&observer.programs))
        uv_timer_start(timer, on_review, CALM_MILLISECONDS, 0);
    TABLE_FOREACH (struct program_observer, program, &observer.programs) {
        if (is_save_due(program, now))
            save_so_far(program, now);
        if (program->is_unsaved || (program->forecast && forecast_waste(program->forecast)))
            review_soon();
    }
}

static void on_search_woken(struct waiter *waiter);

static struct program_observer *new_program(pid_t pid, bool is_own_client)
{
    struct program_observer *program = NEW(struct program_observer);
    program->pid = pid;
    program->is_own_client = is_own_client;
    program->began = program->saved = clock_now();
    program->search.waiter.wake = on_search_woken;
    table_add(&observer.programs, program,
              (struct span){(const char *)&program->pid, sizeof program->pid});
    return program;
}

static struct program_observer *find_program(pid_t pid)
{
    return table_find(&observer.programs, (struct span){(const char *)&pid, sizeof pid});
}

static struct program_observer *program_behind(pid_t client)
{
    struct program_observer *program = find_program(client);
    if (program)
        return program;
    pid_t pid = program_process_of(client);
    program = find_program(pid);
    if (program)
        return program;
    return new_program(pid, pid == client);
}

/* ---- Finding a forecast. ---- */

/* Takes the caller's reference to `forecast`. */
static void follow(struct program_observer *program, struct forecast *forecast,
                   const struct keyed_request *keyed, struct seen_request *seen)
{
    if (program->forecast)
        program->waste += forecast_waste(program->forecast);
    release(program->forecast);
    program->forecast = forecast;
    forecast_note_request(forecast, keyed, seen_request_fingerprint(seen));
    review_soon();
}

static struct history *find_history(struct program_observer *program)
{
    fingerprint recent[RECENT_LIMIT + 1];
    size_t count = MIN(program->series.requests.count, RECENT_LIMIT);
    size_t first = program->series.requests.count - count;
    for (size_t i = 0; i < count; i++)
        recent[i] = seen_request_fingerprint(program->series.requests.items[first + i]);
    recent[count] = seen_request_fingerprint(program->missed_seen);
    return archive_find(&program->search, (struct fingerprints){recent, count + 1},
                        &program->missed.request.sharing, program->missed.packet);
}

static void seek_forecast(struct program_observer *program)
{
    const struct keyed_request *missed = &program->missed;
    struct forecast *forecast = forecast_expecting(&missed->key);
    if (forecast && forecast != program->forecast) {
        follow(program, retain(forecast), missed, program->missed_seen);
    } else {
        struct history *history = find_history(program);
        if (!history && program->search.waiter.list)
            return;
        if (history)
            follow(program, forecast_new(history), missed, program->missed_seen);
        if (history && !program->pending)
            forecast_note_answer(program->forecast, &missed->key,
                                 seen_request_entry(program->missed_seen), false);
        release(history);
    }
    drop_missed_request(program);
}

static void on_search_woken(struct waiter *waiter)
{
    seek_forecast(CONTAINER_OF(waiter, struct program_observer, search.waiter));
}

static bool wants_forecast(const struct program_observer *program)
{
    if (!program->forecast)
        return true;
    size_t waste = program->waste + forecast_waste(program->forecast);
    size_t forgiven = program->series.requests.count / FORGIVEN_EVERY;
    return forecast_is_lost(program->forecast) &&
           waste < (size_t)WASTE_PER_SLOT * observer.slots + forgiven;
}

static void note_miss(struct program_observer *program, const struct keyed_request *keyed,
                      struct seen_request *seen)
{
    if (!program->search.began) {
        /* The program's previous run may have ended just now, and has yet to be saved. */
        if (program->began > observer.last_sweep + MILLISECOND)
            sweep(clock_now());
        program->search.began = moment_next();
        program->search.first = seen_request_fingerprint(program->series.requests.items[0]);
    }
    drop_missed_request(program);
    program->missed = *keyed;
    program->missed_seen = seen;
    retain(keyed->packet);
    seek_forecast(program);
}

/* ---- Requests. ---- */

/* A notebook or a shell may run the same code again. The program then counts as a new program, so
 * that its own past can serve as a history. Returns whether the miss of `keyed` shows that. */
static bool has_started_over(struct program_observer *program, const struct keyed_request *keyed)
{
    const struct series *series = &program->series;
    if (series->requests.count < 2 || program->pending)
        return false;
    const struct seen_request *seen = series_find(series, keyed);
    if (seen)
        return seen_request_entry(seen) != NULL;
    return !keyed->request.links && !forecast_expecting(&keyed->key) &&
           fingerprint_of(&keyed->request, NULL) ==
               seen_request_fingerprint(series->requests.items[0]);
}

static bool is_observed(const struct request *request)
{
    return observer.is_open && !observer.is_stopped && !request->sharing.no_ahead &&
           !request->sharing.background && request_is_predictable(request);
}

void observation_begin(struct observation *observation, uint64_t client,
                       const struct keyed_request *keyed, bool has_missed)
{
    if (observation->program || !is_observed(&keyed->request))
        return;
    struct program_observer *program = program_behind((pid_t)client);
    if (has_missed && has_started_over(program, keyed)) {
        pid_t pid = program->pid;
        end_program(program, true);
        program = new_program(pid, pid == (pid_t)client);
    }
    observation->program = program;
    program->pending++;
    observation->seen = series_find(&program->series, keyed);
    if (observation->seen)
        return;
    observation->seen = series_add(&program->series, keyed);
    review_soon();
    if (!observation->seen)
        return;
    if (program->forecast)
        forecast_note_request(program->forecast, keyed,
                              seen_request_fingerprint(observation->seen));
    if (has_missed && wants_forecast(program))
        note_miss(program, keyed, observation->seen);
    observation->is_new = true;
}

uint64_t observation_forecast(const struct observation *observation)
{
    if (!observation->program || !observation->program->forecast)
        return 0;
    return forecast_id(observation->program->forecast);
}

void observation_end(struct observation *observation, const struct keyed_request *keyed,
                     const struct cached_result *cached, bool has_compiled)
{
    struct program_observer *program = observation->program;
    if (!program)
        return;
    const struct entry_id *entry = NULL;
    if (cached && cached->is_entry)
        entry = &cached->id;
    if (observation->seen && cached)
        seen_request_note_answer(observation->seen, entry);
    if (observation->is_new && !program->has_ended) {
        program->is_unsaved = true;
        observer.may_have_unsaved_client |= program->is_own_client;
        if (program->forecast)
            forecast_note_answer(program->forecast, &keyed->key, entry, has_compiled);
        review_soon();
    }
    program->last_active = clock_now();
    program->pending--;
    observation->program = NULL;
    free_if_unused(program);
}

/* ---- For the rest of the daemon. ---- */

void observer_open(const char *cache, unsigned slots)
{
    observer.is_open = true;
    observer.slots = slots;
    uv_timer_init(uv_default_loop(), &observer.review);
    uv_unref((uv_handle_t *)&observer.review);
    archive_open(cache);
    forecasts_open(slots);
}

void observer_note_no_clients(void)
{
    if (!observer.may_have_unsaved_client)
        return;
    observer.may_have_unsaved_client = false;
    TABLE_FOREACH (struct program_observer, program, &observer.programs)
        if (program->is_unsaved && program->is_own_client)
            save_so_far(program, clock_now());
}

static void end_all_programs(bool saves)
{
    TABLE_FOREACH (struct program_observer, program, &observer.programs)
        end_program(program, saves);
}

void observer_forget_everything(void)
{
    if (!observer.is_open)
        return;
    end_all_programs(false);
    series_forget_saves();
    compiled_ahead_forget_all();
    archive_clear();
}

void observer_stop(int64_t timeout)
{
    if (!observer.is_open)
        return;
    observer.is_stopped = true;
    end_all_programs(true);
    archive_drain(timeout);
}

bool observer_close(void)
{
    return !observer.is_open || archive_close();
}
