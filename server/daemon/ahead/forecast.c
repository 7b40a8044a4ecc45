#include "server/daemon/ahead/forecast.h"

#include <assert.h>
#include <sys/param.h>

#include "common/clock.h"
#include "server/cache/index_memory.h"
#include "server/daemon/ahead/prediction.h"
#include "server/daemon/ahead/window.h"
#include "server/history/change.h"
#include "server/share/prefetch.h"

/* Up to this many leased keys, a node tries the missing keys in order. Beyond, the job has many
 * nodes, and a node picks at random so as not to try every lease before finding a free key. */
enum { ORDERLY_LIMIT = 16 };

#define SHORTEST_RETRY (50 * MILLISECOND)

enum item_state {
    ITEM_UNTRIED,
    ITEM_DEFERRED, /* the program has yet to show its toolchain, or to get an input of the link */
    ITEM_LOOKING_UP,
    ITEM_MISSING,
    ITEM_COMPILING,
    ITEM_LEASED,
    ITEM_SETTLED,
    ITEM_STATE_COUNT
};

/* A request of the history. */
struct item {
    struct forecast *forecast;
    enum item_state state;
    struct prediction *prediction; /* NULL in UNTRIED, DEFERRED and SETTLED */
    struct entry_id id;            /* the key is predicted, or once asked for the program's own */
    bool has_key;
    bool has_entry; /* the rest of `id` is known too */
    bool is_asked;
    bool is_answered;
    bool is_in_window; /* the item counts in the window's `unasked` */
    bool was_compiled; /* by the prediction, whose entry has `compiled_manifest` */
    struct digest compiled_manifest;
    int64_t leased_since; /* when another daemon was found compiling the key; or 0 */
    int64_t retry_at;     /* for ITEM_LEASED */
};

struct forecast {
    struct refcount refcount;
    LIST_ENTRY(forecast) link;
    uint64_t id;
    struct history *history;
    struct change change;
    struct window window;
    struct item *items;
    size_t count;
    size_t next; /* the position after the program's latest request */
    size_t in_state[ITEM_STATE_COUNT];
    struct digest last_stranger; /* so that all ranks' requests for a key count once */
};

static struct {
    LIST_HEAD(, forecast) all;
    /* Takes one step for each forecast in a turn of the loop, so that real requests get between. */
    uv_idle_t advancing;
    unsigned slots;
    uint64_t last_id;
    unsigned seed;
} forecasts;

static void advance_all(uv_idle_t *handle);

static void advance_soon(void)
{
    uv_idle_start(&forecasts.advancing, advance_all);
}

/* ---- An item's states. ---- */

static void move_to(struct item *item, enum item_state state)
{
    struct forecast *forecast = item->forecast;
    assert(forecast->in_state[item->state] > 0);
    forecast->in_state[item->state]--;
    forecast->in_state[state]++;
    item->state = state;
    if (state == ITEM_UNTRIED || state == ITEM_SETTLED) {
        prediction_free(item->prediction);
        item->prediction = NULL;
    }
}

/* `was_wasted` says that a compile has been spent on the item in vain, which the window remembers.
 */
static void leave_window(struct item *item, bool was_wasted)
{
    if (item->is_in_window && !was_wasted)
        item->forecast->window.unasked--;
    item->is_in_window = false;
}

/* Takes back the prediction of an item that has not been asked for, to be made again. */
static void retract(struct item *item)
{
    assert(!item->is_asked);
    leave_window(item, item->state != ITEM_COMPILING || prediction_has_started(item->prediction));
    move_to(item, ITEM_UNTRIED);
    item->has_key = item->has_entry = item->was_compiled = false;
    item->leased_since = 0;
}

static void retract_all(struct forecast *forecast, enum item_state state)
{
    for (size_t i = 0; i < forecast->count && forecast->in_state[state]; i++)
        if (forecast->items[i].state == state && !forecast->items[i].is_asked)
            retract(&forecast->items[i]);
}

static void take_key(struct item *item)
{
    if (item->is_asked || !item->prediction)
        return;
    item->id.key = *prediction_key(item->prediction);
    item->has_key = !digest_equal(&item->id.key, &(struct digest){0});
}

static void wait_for_other_daemon(struct item *item)
{
    int64_t now = clock_now();
    if (!item->leased_since)
        item->leased_since = now;
    item->retry_at = now + MAX(SHORTEST_RETRY, now - item->leased_since);
    move_to(item, ITEM_LEASED);
}

static void on_prediction_news(void *owner, enum prediction_news news,
                               const struct cached_result *cached)
{
    struct item *item = owner;
    take_key(item);
    if (news == PREDICTION_COMPILED) {
        item->was_compiled = true;
        item->compiled_manifest = cached->id.manifest;
    }
    if (news == PREDICTION_FOUND || news == PREDICTION_LEASED)
        leave_window(item, false);
    else if (news != PREDICTION_COMPILED)
        leave_window(item, prediction_has_started(item->prediction));

    if (cached || news == PREDICTION_FAILED || item->is_asked)
        move_to(item, ITEM_SETTLED);
    else if (news == PREDICTION_LEASED || item->leased_since)
        wait_for_other_daemon(item);
    else
        move_to(item, ITEM_MISSING);
    if (cached && cached->is_entry && !item->is_asked) {
        item->id = cached->id;
        item->has_entry = true;
        retract_all(item->forecast, ITEM_DEFERRED);
    }
    advance_soon();
}

/* ---- Making predictions. ---- */

/* Puts into `link` the inputs that earlier requests produce. Fails if an input is not at hand. */
static bool fill_inputs(const struct forecast *forecast, const struct input_maker *makers,
                        struct request *link)
{
    for (size_t i = 0; i < link->inputs.count; i++) {
        if (!makers[i].is_known)
            continue;
        const struct item *maker = &forecast->items[makers[i].position];
        const struct result *result = NULL;
        if (maker->has_entry)
            result = index_peek(&maker->id);
        if (!result || result->outputs[makers[i].kind].size <= makers[i].trim)
            return false;
        link->inputs.items[i].data = result->outputs[makers[i].kind];
        link->inputs.items[i].data.size -= makers[i].trim;
    }
    return true;
}

/* Gives an untried item its prediction, and returns the state that the item is then in. */
static enum item_state predict(struct item *item)
{
    struct forecast *forecast = item->forecast;
    struct past_request past;
    if (!history_read(forecast->history, (size_t)(item - forecast->items), &past))
        return ITEM_SETTLED;
    enum item_state state = ITEM_DEFERRED;
    if (change_covers(&forecast->change, &past) &&
        fill_inputs(forecast, past.makers, &past.request)) {
        msgpack_zone *arena = xarena_new();
        struct request guess;
        change_apply(&forecast->change, &past, arena, &guess);
        item->prediction = prediction_new(&guess, forecast->id, on_prediction_news, item);
        state = item->prediction ? ITEM_LOOKING_UP : ITEM_SETTLED;
        msgpack_zone_free(arena);
    }
    past_request_free(&past);
    return state;
}

static size_t end_of_horizon(const struct forecast *forecast)
{
    size_t horizon = window_horizon(&forecast->window, forecast->in_state[ITEM_LEASED]);
    return MIN(forecast->next + horizon, forecast->count);
}

/* Starts a lookup, if one is due. Returns whether anything was done. */
static bool look_up_next(struct forecast *forecast)
{
    if (forecast->in_state[ITEM_LOOKING_UP] >= PREFETCH_LIMIT)
        return false;
    int64_t now = clock_now();
    for (size_t i = forecast->next, end = end_of_horizon(forecast); i < end; i++) {
        struct item *item = &forecast->items[i];
        if (item->state == ITEM_UNTRIED)
            move_to(item, predict(item));
        else if (item->state == ITEM_LEASED && now >= item->retry_at)
            move_to(item, ITEM_LOOKING_UP);
        else
            continue;
        if (item->state == ITEM_LOOKING_UP)
            prediction_look_up(item->prediction);
        return true;
    }
    return false;
}

static struct item *choose_missing_item(struct forecast *forecast)
{
    size_t skipped = 0;
    if (forecast->in_state[ITEM_LEASED] > ORDERLY_LIMIT)
        skipped = (size_t)rand_r(&forecasts.seed) % forecast->in_state[ITEM_LEASED];
    struct item *chosen = NULL;
    for (size_t i = forecast->next, end = end_of_horizon(forecast); i < end; i++) {
        /* An earlier request that is still being looked up should get the first slot. */
        if (forecast->items[i].state == ITEM_LOOKING_UP && !forecast->items[i].leased_since)
            break;
        if (forecast->items[i].state != ITEM_MISSING)
            continue;
        chosen = &forecast->items[i];
        if (skipped-- == 0)
            break;
    }
    return chosen;
}

/* Queues a compile, if the window allows. Returns whether anything was done. More compiles are
 * queued than there are slots, so that some can pass those that wait for a snapshot. */
static bool compile_next(struct forecast *forecast)
{
    if (!window_has_room(&forecast->window))
        return false;
    struct item *item = choose_missing_item(forecast);
    if (!item)
        return false;
    item->is_in_window = true;
    forecast->window.unasked++;
    move_to(item, ITEM_COMPILING);
    prediction_compile(item->prediction);
    return true;
}

static void advance_all(uv_idle_t *handle)
{
    uv_idle_stop(handle);
    for (struct forecast *forecast = LIST_FIRST(&forecasts.all); forecast;
         forecast = LIST_NEXT(forecast, link))
        if (!window_is_shut(&forecast->window) &&
            (compile_next(forecast) || look_up_next(forecast)))
            advance_soon();
}

/* ---- Following the program. ---- */

/* The search starts at the program's latest request, and so takes a step or two for a program that
 * keeps to its history. */
static struct item *item_with_key(const struct forecast *forecast, const struct digest *key)
{
    size_t latest = forecast->next + forecast->count - 1;
    for (size_t i = 0; i < forecast->count; i++) {
        struct item *item = &forecast->items[(latest + i) % forecast->count];
        take_key(item);
        if (item->has_key && digest_equal(&item->id.key, key))
            return item;
    }
    return NULL;
}

/* Returns the first twin that has not been asked for, from the program's position on; or NULL. */
static struct item *find_twin(const struct forecast *forecast, fingerprint print)
{
    for (size_t i = 0; i < forecast->count; i++) {
        size_t position = (forecast->next + i) % forecast->count;
        if (forecast->history->head.fingerprints.items[position] == print &&
            !forecast->items[position].is_asked)
            return &forecast->items[position];
    }
    return NULL;
}

/* For a request that was not predicted as it came, though `twin` is its twin. */
static void learn_from(struct forecast *forecast, struct item *twin,
                       const struct keyed_request *live)
{
    struct past_request past;
    if (history_read(forecast->history, (size_t)(twin - forecast->items), &past)) {
        change_learn(&forecast->change, &past, &live->request, live->packet);
        past_request_free(&past);
    }
    bool was_mispredicted = twin->has_key;
    retract(twin);
    for (enum item_state state = ITEM_DEFERRED; state < ITEM_STATE_COUNT; state++)
        if (was_mispredicted || state == ITEM_DEFERRED)
            retract_all(forecast, state);
}

static void note_stranger(struct forecast *forecast, const struct digest *key)
{
    if (digest_equal(key, &forecast->last_stranger))
        return;
    forecast->last_stranger = *key;
    forecast->window.strangers++;
    if (window_is_shut(&forecast->window))
        retract_all(forecast, ITEM_COMPILING);
}

void forecast_note_request(struct forecast *forecast, const struct keyed_request *live,
                           fingerprint print)
{
    struct item *item = item_with_key(forecast, &live->key);
    if (item && item->is_asked)
        return;
    if (item) {
        forecast->window.right++;
        leave_window(item, false);
    } else if ((item = find_twin(forecast, print))) {
        learn_from(forecast, item, live);
    } else {
        note_stranger(forecast, &live->key);
        return;
    }
    /* A compile that has started goes on, since the request may be some steps from joining it. A
     * queued compile would not notice if the request fetched the entry meanwhile. */
    if (item->state != ITEM_COMPILING || !prediction_has_started(item->prediction))
        move_to(item, ITEM_SETTLED);
    item->is_asked = item->has_key = true;
    item->id.key = live->key;
    forecast->next = (size_t)(item - forecast->items) + 1;
    forecast->window.strangers = 0;
    advance_soon();
}

/* A prediction can have the right key and yet be of no use, as when the program rewrites a header
 * before each request. */
static void count_as_waste(struct window *window)
{
    assert(window->right > 0);
    window->right--;
    window->unasked++;
}

void forecast_note_answer(struct forecast *forecast, const struct digest *key,
                          const struct entry_id *entry, bool has_compiled)
{
    struct item *item = item_with_key(forecast, key);
    if (!item || !item->is_asked || item->is_answered)
        return;
    item->is_answered = true;
    if (item->was_compiled &&
        (has_compiled || !entry || !digest_equal(&entry->manifest, &item->compiled_manifest)))
        count_as_waste(&forecast->window);
    item->has_entry = entry != NULL;
    if (entry)
        item->id = *entry;
    retract_all(forecast, ITEM_DEFERRED);
    advance_soon();
}

/* ---- A forecast's life. ---- */

static void destroy(struct refcount *refcount)
{
    struct forecast *forecast = (struct forecast *)refcount;
    for (size_t i = 0; i < forecast->count; i++)
        prediction_free(forecast->items[i].prediction);
    LIST_REMOVE(forecast, link);
    change_free(&forecast->change);
    release(forecast->history);
    free(forecast->items);
    free(forecast);
}

struct forecast *forecast_new(struct history *history)
{
    struct forecast *forecast = NEW(struct forecast);
    forecast->refcount = (struct refcount){1, destroy};
    forecast->id = ++forecasts.last_id;
    forecast->history = retain(history);
    forecast->window.slots = forecasts.slots;
    forecast->count = forecast->in_state[ITEM_UNTRIED] = history->head.fingerprints.count;
    forecast->items = xcalloc(forecast->count, sizeof *forecast->items);
    for (size_t i = 0; i < forecast->count; i++)
        forecast->items[i].forecast = forecast;
    LIST_INSERT_HEAD(&forecasts.all, forecast, link);
    return forecast;
}

struct forecast *forecast_expecting(const struct digest *key)
{
    for (struct forecast *forecast = LIST_FIRST(&forecasts.all); forecast;
         forecast = LIST_NEXT(forecast, link)) {
        const struct item *item = item_with_key(forecast, key);
        if (item && !item->is_answered)
            return forecast;
    }
    return NULL;
}

bool forecast_is_lost(const struct forecast *forecast)
{
    return window_is_shut(&forecast->window) ||
           (forecast->window.strangers && forecast->next == forecast->count);
}

bool forecast_is_shared(const struct forecast *forecast)
{
    return forecast->refcount.references > 1;
}

size_t forecast_waste(const struct forecast *forecast)
{
    return forecast->window.unasked;
}

uint64_t forecast_id(const struct forecast *forecast)
{
    return forecast->id;
}

void forecasts_open(unsigned slots)
{
    forecasts.slots = slots;
    forecasts.seed = (unsigned)clock_now();
    uv_idle_init(uv_default_loop(), &forecasts.advancing);
}
