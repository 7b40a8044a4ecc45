#include "server/history/change.h"

#include <assert.h>

#include "common/paths.h"
#include "server/manifest/request_paths.h"

/* A path that was at or below `from` is now at or below `to`. Neither ends with a slash. */
struct move {
    struct span from;
    struct span to;
};

/* Neighbouring options that were `from` are now `to`. */
struct substitution {
    struct spans from;
    struct spans to;
};

/* Moves and substitutions point into the two requests. Those that change nothing are kept too, as
 * exceptions to wider or older rules. */
struct example {
    struct packet *packets[2];
    struct request past;
    struct request live;
    uint64_t toolchain; /* the tag of the past request */
    ARRAY(struct move) moves;
    ARRAY(struct substitution) substitutions;
};

struct path_list ARRAY_OF(struct span);

/* ---- Learning how paths have moved. ---- */

static struct span without_final_slashes(struct span path)
{
    while (path.size && path.data[path.size - 1] == '/')
        path.size--;
    return path;
}

/* A tree moves as a whole, so the names that both paths end with are left out of the move. */
static void learn_move(struct example *example, struct span from, struct span to)
{
    from = without_final_slashes(from);
    to = without_final_slashes(to);
    if (!from.size || !to.size)
        return;
    while (!span_equal(from, to) && span_equal(path_base(from), path_base(to)) &&
           path_parent(from).size && path_parent(to).size) {
        from = path_parent(from);
        to = path_parent(to);
    }
    XARRAY_PUSH(&example->moves, (struct move){from, to});
}

static void learn_moves(struct example *example, struct spans from, struct spans to)
{
    for (size_t i = 0; from.count == to.count && i < from.count; i++)
        learn_move(example, from.items[i], to.items[i]);
}

static void note_path(void *context, struct span path, enum path_site site, struct buffer *out)
{
    (void)site;
    struct path_list *paths = context;
    XARRAY_PUSH(paths, path);
    buffer_append(out, path.data, path.size);
}

/* Lists the absolute paths in the options of `request`, or else in its names and its source. */
static struct spans list_paths(const struct request *request, bool in_options)
{
    struct request part = *request;
    part.options = part.header_texts = (struct spans){0};
    if (in_options)
        part = (struct request){.toolchain = request->toolchain, .options = request->options};
    struct path_list paths = {0};
    request_respell(&part, NULL, note_path, &paths); /* nothing changes, so nothing is allocated */
    return (struct spans){paths.items, paths.count};
}

static void learn_listed_moves(struct example *example, bool in_options)
{
    struct spans from = list_paths(&example->past, in_options);
    struct spans to = list_paths(&example->live, in_options);
    learn_moves(example, from, to);
    free(from.items);
    free(to.items);
}

/* ---- Learning how options have changed. ---- */

static struct spans slice(struct spans list, size_t start, size_t end)
{
    assert(start <= end && end <= list.count);
    if (start == end)
        return (struct spans){0};
    return (struct spans){list.items + start, end - start};
}

static size_t skip_surroundings(struct spans options, size_t index)
{
    while (index < options.count && option_is_surroundings(options, index))
        index++;
    return index;
}

/* Learns from the runs of surroundings that start at `i` in the past options and at `j` in the live
 * options, and end at `i_end` and `j_end`. */
static void learn_from_run(struct example *example, size_t i, size_t i_end, size_t j, size_t j_end)
{
    struct spans past = example->past.options;
    struct spans live = example->live.options;
    if (i_end - i == j_end - j) {
        for (; i < i_end; i++, j++)
            XARRAY_PUSH(&example->substitutions,
                        (struct substitution){slice(past, i, i + 1), slice(live, j, j + 1)});
        return;
    }
    /* Options that are new go beside a neighbour. */
    if (i == i_end && i > 0 && j > 0) {
        i--;
        j--;
    } else if (i == i_end && i_end < past.count && j_end < live.count) {
        i_end++;
        j_end++;
    }
    if (i < i_end)
        XARRAY_PUSH(&example->substitutions,
                    (struct substitution){slice(past, i, i_end), slice(live, j, j_end)});
}

/* Twins have the same options in the same order, between runs of surroundings that may differ. */
static void learn_substitutions(struct example *example)
{
    struct spans past = example->past.options;
    struct spans live = example->live.options;
    for (size_t i = 0, j = 0; i <= past.count && j <= live.count;) {
        size_t i_end = skip_surroundings(past, i);
        size_t j_end = skip_surroundings(live, j);
        learn_from_run(example, i, i_end, j, j_end);
        i = i_end + 1;
        j = j_end + 1;
    }
}

/* ---- The examples. ---- */

static const struct example *example_of_toolchain(const struct change *change, uint64_t toolchain)
{
    for (size_t i = 0; i < change->count; i++)
        if (change->examples[i]->toolchain == toolchain)
            return change->examples[i];
    return NULL;
}

static void drop_example(struct change *change, size_t index)
{
    struct example *example = change->examples[index];
    release(example->packets[0]);
    release(example->packets[1]);
    ARRAY_FREE(&example->moves);
    ARRAY_FREE(&example->substitutions);
    free(example);
    for (change->count--; index < change->count; index++)
        change->examples[index] = change->examples[index + 1];
}

/* Returns the oldest example whose toolchain has a newer example, or else the oldest of all. */
static size_t least_needed_example(const struct change *change)
{
    for (size_t i = change->count - 1; i > 0; i--)
        if (example_of_toolchain(change, change->examples[i]->toolchain) != change->examples[i])
            return i;
    return change->count - 1;
}

void change_learn(struct change *change, const struct past_request *past,
                  const struct request *live, struct packet *packet)
{
    struct example *example = NEW(struct example);
    *example = (struct example){
        {retain(past->packet), retain(packet)}, past->request, *live, .toolchain = past->toolchain};
    learn_move(example, past->request.cwd, live->cwd);
    learn_moves(example, past->request.base_dirs, live->base_dirs);
    learn_listed_moves(example, true);
    learn_listed_moves(example, false);
    learn_substitutions(example);

    if (change->count == EXAMPLE_LIMIT)
        drop_example(change, least_needed_example(change));
    for (size_t i = change->count++; i > 0; i--)
        change->examples[i] = change->examples[i - 1];
    change->examples[0] = example;
}

bool change_covers(const struct change *change, const struct past_request *past)
{
    return example_of_toolchain(change, past->toolchain) != NULL;
}

void change_free(struct change *change)
{
    while (change->count)
        drop_example(change, change->count - 1);
}

/* ---- Applying the change. The longest rule that matches counts, and then the newest. ---- */

static void move_path(void *context, struct span path, enum path_site site, struct buffer *out)
{
    (void)site;
    const struct change *change = context;
    struct move best = {0};
    for (size_t i = 0; i < change->count; i++)
        ARRAY_FOREACH (const struct move, move, &change->examples[i]->moves)
            if (move->from.size > best.from.size && path_is_under(path, move->from))
                best = *move;
    buffer_printf(out, "%.*s%.*s", SPAN_ARG(best.to), SPAN_ARG(span_from(path, best.from.size)));
}

static struct span moved_directory(const struct change *change, struct span path,
                                   msgpack_zone *arena)
{
    struct buffer text = {0};
    move_path((void *)change, path, SITE_DIRECTORY, &text);
    if (!arena_join(arena, JOINED(xspan(&text)), &path))
        out_of_memory();
    buffer_free(&text);
    return path;
}

static void append(msgpack_zone *arena, struct spans *list, struct span item)
{
    if (!arena_add(arena, list, item))
        out_of_memory();
}

static bool starts_with_options(struct spans options, struct spans first)
{
    for (size_t i = 0; i < first.count; i++)
        if (i == options.count || !span_equal(options.items[i], first.items[i]))
            return false;
    return true;
}

/* Returns the substitution for the first of `options`. If there is none, `from` is empty. */
static struct substitution find_substitution(const struct change *change, struct spans options)
{
    struct substitution best = {0};
    for (size_t i = 0; i < change->count; i++)
        ARRAY_FOREACH (const struct substitution, rule, &change->examples[i]->substitutions)
            if (rule->from.count > best.from.count && starts_with_options(options, rule->from))
                best = *rule;
    return best;
}

/* `moved` is `past` with the paths moved, and gives the options that have no substitution. */
static struct spans changed_options(const struct change *change, struct spans past,
                                    struct spans moved, msgpack_zone *arena)
{
    struct spans options = {0};
    for (size_t i = 0; i < past.count;) {
        struct substitution rule = find_substitution(change, slice(past, i, past.count));
        if (!rule.from.count)
            rule = (struct substitution){slice(past, i, i + 1), slice(moved, i, i + 1)};
        for (size_t j = 0; j < rule.to.count; j++)
            append(arena, &options, rule.to.items[j]);
        i += rule.from.count;
    }
    return options;
}

/* Returns what an example has in place of the in-memory header `index` of `past`; or `otherwise`.
 */
static struct span changed_header(const struct change *change, const struct request *past,
                                  size_t index, struct span otherwise)
{
    for (size_t i = 0; i < change->count; i++) {
        const struct request *then = &change->examples[i]->past;
        struct spans now = change->examples[i]->live.header_texts;
        for (size_t j = 0; j < then->header_names.count && j < now.count; j++)
            if (span_equal(then->header_names.items[j], past->header_names.items[index]) &&
                span_equal(then->header_texts.items[j], past->header_texts.items[index]))
                return now.items[j];
    }
    return otherwise;
}

static void take_settings(const struct change *change, const struct past_request *past,
                          msgpack_zone *arena, struct request *guess)
{
    const struct example *example = example_of_toolchain(change, past->toolchain);
    assert(example);
    const struct request *live = &example->live;
    guess->toolchain = live->toolchain;
    guess->command = live->command;
    guess->real_command = live->real_command;
    guess->time_zone = live->time_zone;
    guess->base_dirs = live->base_dirs;
    guess->cwd = live->cwd;
    guess->pwd = live->pwd;
    if (!span_equal(past->request.cwd, example->past.cwd))
        guess->cwd = guess->pwd = moved_directory(change, past->request.cwd, arena);
    /* The past request may be another program's, whose code was never meant for this program's
     * remote cache. The result is then uploaded only once this program has asked for it. */
    guess->sharing = live->sharing;
    if (past->stores != stores_tag(&live->sharing))
        guess->sharing.remote_read_only = true;
}

void change_apply(const struct change *change, const struct past_request *past, msgpack_zone *arena,
                  struct request *guess)
{
    *guess = past->request;
    guess->callers_name = (struct span){0};
    request_respell(guess, arena, move_path, (void *)change);
    guess->options = changed_options(change, past->request.options, guess->options, arena);
    struct spans moved_texts = guess->header_texts;
    guess->header_texts = (struct spans){0};
    for (size_t i = 0; i < moved_texts.count; i++)
        append(arena, &guess->header_texts,
               changed_header(change, &past->request, i, moved_texts.items[i]));
    take_settings(change, past, arena, guess);
}
