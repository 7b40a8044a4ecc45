#include "server/worker/snapshot/program/step_snapshot.h"

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/snapshot/prefix/cuts.h"
#include "server/worker/memory/pages.h"
#include "server/worker/memory/prefault.h"
#include "server/worker/snapshot/program/line_markers.h"
#include "server/worker/snapshot/program/side_by_side.h"
#include "server/worker/snapshot/report.h"

static struct {
    struct cut cut;
    /* The -D options that the daemon expects not to matter before the cut. */
    struct defines waiting;
    uint64_t room; /* the bytes of memory that the snapshot and its spares may take */
    ARRAY(struct paused_step *) steps;
    uint64_t bytes;
    bool has_room_for_spares;
    struct buffer guess;
} snapshot;

/* Whether a step that reads the source can be paused, or resumed, at `cut`. Clang reads the start
 * of the source before anything else, to look for a byte order mark. GCC asks whether the source
 * goes on for two more bytes before it reads them, and treats a final carriage return specially. */
static bool can_pause_in_source(const struct step *step, size_t cut)
{
    enum { LONGEST_MARK = 4 };
    struct span source = step->input;
    if (step->description.method == PAUSE_IN_CLANG_BUFFER)
        return cut >= LONGEST_MARK && source.size > cut;
    return source.size >= cut + 2 && source.data[source.size - 1] != '\r';
}

/* ---- In the job that leaves the snapshot. ---- */

bool step_snapshot_begin(const struct request *request, const struct stage_orders *orders)
{
    if (!get_count(orders->cuts))
        return false;
    struct cut_search search = cuts_begin(request->source);
    while (search.cut.line < orders_last_cut(orders))
        if (!cuts_next(&search) || search.cut.after_line_directive)
            return false;
    snapshot.cut = search.cut;
    snapshot.room = orders->room;
    struct defines defines;
    defines_find(&defines, request);
    for (const struct define *define = defines.items; define < defines.items + defines.count;
         define++)
        if (get_int(get_named(orders->macro_deadlines, define->name)) >= snapshot.cut.line)
            snapshot.waiting.items[snapshot.waiting.count++] = *define;
    return true;
}

void step_snapshot_plan_pause(struct step *step)
{
    if (step->description.method == PAUSE_AT_START) {
        step->will_pause = true;
    } else if (step_reads_source(step)) {
        step->cut = snapshot.cut.offset;
        step->will_pause = can_pause_in_source(step, step->cut);
    } else {
        step->cut = line_markers_find_cut(step->input, snapshot.cut.line);
        step->will_pause = step->cut != 0;
    }
}

struct paused_step *step_snapshot_add(const struct step *step, uint64_t bytes, uint64_t reserved)
{
    struct paused_step *paused = NULL;
    if (pages_own_size() + snapshot.bytes + bytes + reserved <= snapshot.room)
        paused = paused_step_keep(step);
    if (!paused) {
        step_link_send(step->child, &(struct step_message){.kind = ORDER_CONTINUE});
        return NULL;
    }
    paused->bytes = bytes;
    snapshot.bytes += bytes;
    XARRAY_PUSH(&snapshot.steps, paused);
    return paused;
}

void step_snapshot_keep_guess(const char *path)
{
    if (!snapshot.guess.size)
        file_read(path, &snapshot.guess);
}

/* The job's own memory becomes the snapshot's too, and has grown since the last step was added.
 * So the steps that spare least time may have to go. */
static void shrink_to_fit(uint64_t own_bytes)
{
    while (snapshot.steps.count && own_bytes + snapshot.bytes > snapshot.room) {
        struct paused_step **quickest = snapshot.steps.items;
        ARRAY_FOREACH (struct paused_step *, paused, &snapshot.steps)
            if ((*paused)->cpu < (*quickest)->cpu)
                quickest = paused;
        snapshot.bytes -= (*quickest)->bytes;
        close((*quickest)->control);
        *quickest = snapshot.steps.items[--snapshot.steps.count];
    }
}

/* Steps that are paused at their start spare too little to be worth a snapshot by themselves. */
static bool has_step_at_cut(void)
{
    ARRAY_FOREACH (struct paused_step *, paused, &snapshot.steps)
        if (!(*paused)->is_at_start)
            return true;
    return false;
}

int step_snapshot_offer(void)
{
    uint64_t own_bytes = pages_own_size();
    shrink_to_fit(own_bytes);
    struct cut_report report = {.line = snapshot.cut.line,
                                .is_offered = has_step_at_cut(),
                                .size = snapshot.bytes + own_bytes,
                                .is_named = true,
                                .is_local = true,
                                .waiting = &snapshot.waiting};
    uint64_t spare_bytes = 0;
    ARRAY_FOREACH (struct paused_step *, paused, &snapshot.steps)
        spare_bytes += (*paused)->spare_bytes;
    snapshot.has_room_for_spares = report.size + spare_bytes <= snapshot.room;
    if (snapshot.has_room_for_spares)
        prefault_count_other_memory(spare_bytes);
    return report_cut(&report);
}

/* ---- In the snapshot's jobs. ---- */

bool step_snapshot_is_inherited(void)
{
    return snapshot.steps.count;
}

struct span step_snapshot_guess(void)
{
    return xspan(&snapshot.guess);
}

void step_snapshot_fork_spares(void)
{
    if (snapshot.has_room_for_spares)
        ARRAY_FOREACH (struct paused_step *, paused, &snapshot.steps)
            paused_step_fork_spare(*paused);
}

/* The preprocessor has written another text for the same lines of the same files. */
static void blame_macros(const struct request *request)
{
    struct defines defines;
    struct defines changed = {0};
    defines_find(&defines, request);
    for (const struct define *now = defines.items; now < defines.items + defines.count; now++) {
        const struct define *then = defines_named(&snapshot.waiting, now->name);
        if (then && !span_equal(then->value, now->value))
            changed.items[changed.count++] = *now;
    }
    if (changed.count)
        report_obstacle(OBSTACLE_MACRO, snapshot.cut.line, &changed, "a macro affects the headers");
}

struct paused_step *step_snapshot_find(const struct step *step, const struct request *request)
{
    struct paused_step *found = NULL;
    ARRAY_FOREACH (struct paused_step *, paused, &snapshot.steps)
        if (digest_equal(&(*paused)->key, &step->key))
            found = *paused;
    if (!found)
        return NULL;
    if (!paused_step_has_prefix_of(found, step)) {
        blame_macros(request);
        return NULL;
    }
    if (step_reads_source(step) && !can_pause_in_source(step, found->prefix.size))
        return NULL;
    if (!paused_step_has_same_files(found, side_by_side_is_unfinished))
        return NULL;
    return found;
}
