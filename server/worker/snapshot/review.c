#include "server/worker/snapshot/review.h"

#include "server/worker/snapshot/fitness.h"
#include "server/worker/snapshot/late_macros.h"
#include "server/worker/snapshot/report.h"

static bool has_placeholder(const struct result *result)
{
    for (size_t i = 0; i < OUTPUT_COUNT; i++)
        if (span_contains(result->outputs[i], PLACEHOLDER))
            return true;
    for (size_t i = 0; i < result->lowered.count; i++)
        if (span_contains(result->lowered.items[i], PLACEHOLDER))
            return true;
    return span_contains(result->log, PLACEHOLDER);
}

void review_result(const struct snapshot_ops *ops, const struct request *request,
                   const struct request *stand_in, size_t last_piece_size, struct result *result)
{
    if (ops->strip_padding)
        result->log = ops->strip_padding(result->log);
    if (has_placeholder(result))
        report_obstacle(OBSTACLE_NAME, 0, NULL, "the answer has a placeholder in it");

    struct span log = result->log;
    /* Clang places the end of a file before the file's last line ending, which may be two
     * characters long. If the last piece is shorter than that, the place lies in an added line. */
    if (log.size && ops->begin_text && last_piece_size < 2)
        report_unfit("the log may point at the end of the source");
    macros_check_log(log);
    /* Clang turns the -D and -U options into the lines of a buffer named "<command line>".
     * Deferring an option changes the line numbers of the options after it. */
    if (span_contains(log, "<command line>") && !spans_equal(stand_in->options, request->options))
        report_unfit("the log numbers the options");
    for (const char *const *text = ops->doubtful_in_log; text && *text; text++)
        if (span_contains(log, *text))
            report_unfit(xformat("the log has \"%s\" in it", *text));
}
