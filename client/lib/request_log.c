#include "client/lib/request_log.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "client/lib/result.h"
#include "client/lib/summary_directory.h"
#include "common/clock.h"
#include "common/files.h"
#include "common/hash.h"
#include "common/scope.h"

void request_log_begin(struct logged_request *logged, const struct request *request)
{
    if (!setting_text(SETTING_REPORT))
        return;
    struct span name = request_own_name(request);
    *logged = (struct logged_request){.id = identity_of_kernel(request),
                                      .kernels = kernel_names_find(request, NULL)};
    if (name.size >= sizeof logged->name)
        name = path_base(name);
    snprintf(logged->name, sizeof logged->name, "%.*s", SPAN_ARG(name));
    logged->began = clock_now();
}

/* ---- Building a frame. ---- */

/* Returns `text`, or `otherwise` if `text` is empty. If both are empty, the span is nil. */
static struct span first_nonempty(struct span text, const char *otherwise)
{
    if (text.size)
        return text;
    if (*otherwise)
        return span_of(otherwise);
    return (struct span){0};
}

struct host_name {
    char text[HOST_NAME_MAX + 1];
};

static struct host_name host_name(void)
{
    struct host_name host = {""};
    gethostname(host.text, sizeof host.text - 1);
    return host;
}

/* Begins a "request" frame in `writer`. `result` may be NULL. */
static void put_request(struct writer *writer, const struct logged_request *logged,
                        const wj_result *result)
{
    static const struct result no_answer;
    const struct result *answer = &no_answer;
    enum outcome outcome = OUTCOME_BYPASS;
    if (result) {
        outcome = (enum outcome)wj_result_cache(result);
        if (result_answer(result))
            answer = result_answer(result);
    }
    struct span reason = first_nonempty(answer->miss_reason, logged->reason);
    if (result && outcome == OUTCOME_BYPASS) {
        reason = first_nonempty(reason, wj_result_warning(result));
        reason = first_nonempty(reason, wj_result_message(result));
    }
    int64_t waited = 0;
    if (logged->began)
        waited = clock_now() - logged->began;
    struct host_name host = host_name();
    frame_begin(writer, "request", 0);
    put_bytes(put_key(writer, "node"), span_of(host.text));
    put_int(put_key(writer, "pid"), getpid());
    put_bytes(put_key(writer, "rank"), span_of(scope_rank()));
    put_word(put_key(writer, "id"), logged->id.text);
    put_bytes(put_key(writer, "name"), first_nonempty(span_of(logged->name), ""));
    put_bytes(put_key(writer, "kernels"), first_nonempty(answer->kernels, logged->kernels.text));
    put_word(put_key(writer, "cache"), outcome_name(outcome));
    put_bytes(put_key(writer, "entry"), answer->entry);
    put_bytes(put_key(writer, "reason"), reason);
    put_int(put_key(writer, "began_ns"), clock_wall() - waited);
    put_int(put_key(writer, "waited_ns"), waited);
    put_int(put_key(writer, "compile_ns"), answer->saved_time);
    put_bool(put_key(writer, "framework_hit"), answer->is_framework_hit);
    put_bool(put_key(writer, "failed"), answer->verdict != VERDICT_OK);
    if (answer->ahead.size)
        put_bytes(put_key(writer, "ahead"), answer->ahead);
    if (outcome == OUTCOME_MISS) {
        put_int(put_key(writer, "took_ns"), result_time_taken(result));
        put_int(put_key(writer, "spared_ns"), answer->spared_time);
    }
}

/* ---- Writing a frame. ---- */

/* Sets `path` to the name of this process's log in `directory`. */
static bool name_log(char path[PATH_MAX], const char *directory)
{
    /* Two containers may have the same host name and process id. The 16 random bytes that the
     * kernel gives to each new program tell their logs apart. */
    struct span random = {(const char *)getauxval(AT_RANDOM), 0}; // NOLINT(*-no-int-to-ptr)
    if (random.data)
        random.size = 16;
    unsigned nonce = (unsigned)hash_bytes(HASH_SEED, random) & 0xffffff;
    struct host_name host = host_name();
    return path_format(path, "%s/%s.%d.%06x" REQUEST_LOG_SUFFIX, directory,
                       path_base(span_of(host.text)).data, getpid(), nonce);
}

/* Ends the frame in `writer`, and appends the frame to this process's log in `directory`. A failure
 * leaves the cause in errno. */
static bool append_frame(struct writer *writer, const char *directory)
{
    char path[PATH_MAX];
    if (!frame_end(writer, &(struct error){0})) {
        errno = ENOMEM;
        return false;
    }
    if (!name_log(path, directory))
        return false;
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (fd < 0)
        return false;
    return file_close_after(fd, file_write_fd(fd, buffer_span(&writer->bytes)));
}

/* Like append_frame(), but creates a missing `directory`, and warns of the first failure. */
static void append_to_report(struct writer *writer, const char *directory)
{
    static atomic_bool warned;
    if (append_frame(writer, directory))
        return;
    if (errno == ENOENT && directory_create(directory) && append_frame(writer, directory))
        return;
    if (!atomic_exchange(&warned, true))
        dprintf(STDERR_FILENO, "warmjit: the report will be incomplete: cannot write to %s: %s\n",
                directory, strerror(errno));
}

/* Appends the frame in `writer` to this process's log in the report and in the summary, whichever
 * are asked for. The summary has a copy of its own, since a job may move its report before it ends.
 * The summary's directory is never created here: nobody would read or remove a new directory. */
static void append_for_summary(struct writer *writer)
{
    const char *report = setting_text(SETTING_REPORT);
    const char *summary = setting_text(SETTING_SUMMARY_DIR);
    if (report)
        append_to_report(writer, report);
    if (summary && !append_frame(writer, summary))
        summary_directory_raise_alarm(summary);
}

void request_log_end(const struct logged_request *logged, const wj_result *result)
{
    if (!logged->began)
        return;
    const char *report = setting_text(SETTING_REPORT);
    if (!report)
        return;
    int saved = errno;
    struct writer writer = {0};
    put_request(&writer, logged, result);
    append_to_report(&writer, report);
    writer_free(&writer);
    errno = saved;
}

void request_log_served(const struct logged_request *logged, const wj_result *result)
{
    if (!logged->began && !setting_text(SETTING_SUMMARY_DIR))
        return;
    int saved = errno;
    struct writer writer = {0};
    put_request(&writer, logged, result);
    put_bool(put_key(&writer, "served"), true);
    put_bytes(put_key(&writer, "warning"), first_nonempty(span_of(wj_result_warning(result)), ""));
    append_for_summary(&writer);
    writer_free(&writer);
    errno = saved;
}

void request_log_bypass(struct logged_request *logged, const char *reason)
{
    snprintf(logged->reason, sizeof logged->reason, "%s", reason);
    if (!setting_text(SETTING_SUMMARY_DIR))
        return;
    int saved = errno;
    struct writer writer = {0};
    frame_begin(&writer, "bypass", 0);
    put_bytes(put_key(&writer, "reason"), span_of(reason));
    put_int(put_key(&writer, "began_ns"), clock_wall());
    append_for_summary(&writer);
    writer_free(&writer);
    errno = saved;
}
