/* The views of a preprocessed source. */
#include "rewrite/regions.h"
#include "server/base/alloc.h"
#include "server/worker/tools/preprocess.h"

static bool list_skipped(struct workpiece *piece, const struct transcript *transcript,
                         struct buffer *out, struct error *error)
{
    struct regions regions = {0};
    struct buffer text = {0};
    struct request replay = piece->request;
    struct transcript replayed;
    regions_replay(&regions, &text, piece->request.source, transcript, preprocess_header_text);
    replay.source = xspan(&text);
    if (!preprocess(piece, &replay, &replayed, error))
        return false;
    regions_list(&regions, out, replayed.text);
    return true;
}

bool expand_apply(struct workpiece *piece, struct error *error)
{
    enum source_view view = piece->request.view;
    struct transcript transcript;
    struct buffer text = {0};
    if (!preprocess(piece, &piece->request, &transcript, error))
        return false;
    if (piece->verdict != VERDICT_OK)
        return true;
    if (view != VIEW_SKIPPED)
        linemarks_print(&text, &transcript, view == VIEW_EXPANDED_ALL);
    else if (!list_skipped(piece, &transcript, &text, error))
        return false;
    piece->request.source = xspan(&text);
    return true;
}
