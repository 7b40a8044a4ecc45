/* Counts the outcomes of the items that `warmjit warm` compiles. Shows a progress line while the
 * work runs, if standard error is a terminal, and prints the failures and totals at the end. */
#ifndef CLIENT_CLI_WARM_PROGRESS_H
#define CLIENT_CLI_WARM_PROGRESS_H

#include "client/cli/warm/work_item.h"
#include "common/array.h"
#include "common/clock.h"

/* How often the progress line is redrawn. */
#define PROGRESS_INTERVAL (200 * MILLISECOND)

/* How the totals are printed. Failures are listed on standard error in every case. */
enum totals_format { TOTALS_TEXT, TOTALS_JSON, TOTALS_NONE };

struct failure {
    const char *label; /* borrowed from the work item */
    char *message;
    char *log;
};

struct progress {
    size_t total, compiled, cached, skipped, failed;
    /* Items that fail now, and also failed when recorded. These count as compiled or cached. */
    size_t failed_as_recorded;
    ARRAY(struct failure) failures;
    struct error last_warning; /* so that a repeated warning is printed only once */
    bool service_failed;       /* some item found no daemon or no compiler */
    bool on_terminal;
    int64_t began;
    int64_t last_shown; /* when the progress line was drawn; 0 if the line is not on the screen */
};

void progress_begin(struct progress *progress, size_t total);
/* Returns how many items have been counted. */
size_t progress_finished(const struct progress *progress);
/* Counts an item that could not be submitted. ERROR_REFUSED skips the item, and any other error
 * is a failure. Both this function and the next borrow the item's label until progress_end(). */
void progress_count_error(struct progress *progress, const struct work_item *item,
                          const struct error *error);
void progress_count_result(struct progress *progress, const struct work_item *item,
                           const wj_result *result);
/* Redraws the progress line, if that is due. */
void progress_show(struct progress *progress);
/* Prints the failures and the totals, frees `progress`, and returns the command's exit status. */
int progress_end(struct progress *progress, enum totals_format format);

#endif
