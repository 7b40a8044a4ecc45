/* The views that `warmjit expand` prints: the preprocessed source, or the list of conditional
 * regions that the preprocessor skipped. */
#include "rewrite/regions.h"
#include "server/base/alloc.h"
#include "server/worker/tools/header_owners.h"
#include "server/worker/tools/preprocess.h"

/* Appends the list of skipped regions to `out`. A transcript does not show which branches were
 * taken, so the preprocessor runs again, on a replay of the conditionals; see rewrite/regions.h. */
static bool list_skipped(struct tool_run *run, const struct transcript *transcript,
                         struct buffer *out, struct error *error)
{
    struct regions regions = {0};
    struct buffer text = {0};
    struct request replay = run->request;
    struct transcript replayed;
    regions_replay(&regions, &text, run->request.source, transcript, header_owners_text);
    replay.source = xspan(&text);
    if (!preprocess(run, &replay, &replayed, error))
        return false;
    regions_list(&regions, out, replayed.text);
    return true;
}

bool expand_apply(struct tool_run *run, struct error *error)
{
    enum source_view view = run->request.view;
    struct transcript transcript;
    struct buffer text = {0};
    if (!preprocess(run, &run->request, &transcript, error))
        return false;
    if (run->verdict != VERDICT_OK)
        return true;
    if (view != VIEW_SKIPPED)
        linemarks_print(&text, &transcript, view == VIEW_EXPANDED_ALL);
    else if (!list_skipped(run, &transcript, &text, error))
        return false;
    run->request.source = xspan(&text);
    return true;
}
