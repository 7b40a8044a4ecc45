#include "client/cli/cache/shared_state.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "common/home_store.h"
#include "common/s3_address.h"
#include "common/settings.h"
#include "common/units.h"

enum { HOME_TIMEOUT_SECONDS = 2 };

static void *examine(void *argument)
{
    struct home_report *report = argument;
    mode_t mode;
    report->may_exist = access(report->path, F_OK) == 0;
    if (home_store_is_local(report->path))
        report->state = HOME_NOT_USED;
    else if (!home_store_check(report->path, &mode, &report->trouble))
        report->state = HOME_UNUSABLE;
    else if (mode)
        report->state = HOME_PRESENT;
    else
        report->state = HOME_EMPTY;
    return NULL;
}

static void examine_in_time(struct home_report *report, bool (*find_path)(char path[PATH_MAX]))
{
    /* Static, because a thread that the file server holds up outlives this call. */
    static struct home_report findings;
    static bool is_held_up;
    *report = (struct home_report){.state = HOME_NOT_USED};
    if (!find_path(report->path))
        return;
    if (is_held_up) {
        report->state = HOME_UNUSABLE;
        return;
    }
    report->may_exist = true;
    findings = *report;
    report->state = HOME_UNUSABLE;
    pthread_t thread;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += HOME_TIMEOUT_SECONDS;
    if (pthread_create(&thread, NULL, examine, &findings) != 0) {
        error_set(&report->trouble, ERROR_SERVICE, "cannot start a thread");
        return;
    }
    is_held_up = pthread_timedjoin_np(thread, NULL, &deadline) != 0;
    if (is_held_up)
        error_set(&report->trouble, ERROR_SERVICE, "%s did not answer in time", report->path);
    else
        *report = findings;
}

void shared_examine_home(struct home_report *report)
{
    examine_in_time(report, home_store_path);
}

void shared_examine_home_for_histories(struct home_report *report)
{
    examine_in_time(report, home_store_place);
}

static void append(struct shared_description *description, const char *before, struct span text)
{
    size_t used = strlen(description->text);
    snprintf(description->text + used, sizeof description->text - used, "%s%.*s", before,
             SPAN_ARG(text));
}

/* Appends `url` without the user and password, which end at the last @ of a server's address. */
static void append_address(struct shared_description *description, const char *before,
                           struct span url)
{
    size_t kind = remote_address_kind(url);
    const char *at = memrchr(url.data, '@', url.size);
    struct s3_address bucket;
    if (kind == SHARED_STORE_COUNT) {
        append(description, before, span_of("an unknown kind of address"));
    } else if (kind == SHARED_STORE_s3 && !s3_address_parse(&bucket, url)) {
        append(description, before, bucket.url);
    } else if (kind == SHARED_STORE_file || !at) {
        append(description, before, url);
    } else {
        struct span host = span_from(url, (size_t)(at + 1 - url.data));
        append(description, before, span_cut(&url, ':'));
        append(description, "://", host);
    }
}

static void describe_home(struct shared_description *description)
{
    struct home_report home;
    shared_examine_home(&home);
    if (home.state == HOME_NOT_USED) {
        append(description, "none, as the home directory is not on a network file system",
               span_of(""));
    } else if (home.state == HOME_UNUSABLE) {
        description->has_trouble = true;
        append(description, "none: ", span_of(home.trouble.text));
    } else {
        append(description, home.path, span_of(""));
        append(description, ", by default, up to ", span_of(units_size(HOME_STORE_MAX_BYTES).text));
        description->has_trouble = home.state == HOME_PRESENT && access(home.path, W_OK) != 0;
        if (description->has_trouble)
            append(description, "; cannot write there: ", span_of(strerror(errno)));
    }
}

void shared_describe(struct shared_description *description)
{
    struct span remote = setting_address(SETTING_REMOTE);
    struct span upstream = setting_address(SETTING_UPSTREAM);
    *description = (struct shared_description){0};
    if (remote.size)
        append_address(description, "", remote);
    else if (setting_text(SETTING_REMOTE))
        append(description, "none, as WARMJIT_REMOTE says", span_of(""));
    else
        describe_home(description);
    if (upstream.size)
        append_address(description, "; upstream ", upstream);
}
