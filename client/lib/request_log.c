#include "client/lib/request_log.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "client/lib/result.h"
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
    if (request->scratch || name.size >= sizeof logged->name)
        name = path_base(name);
    snprintf(logged->name, sizeof logged->name, "%.*s", SPAN_ARG(name));
    logged->began = clock_now();
}

static struct span or_else(struct span text, const char *otherwise)
{
    return text.size ? text : span_of(*otherwise ? otherwise : NULL);
}

static void put_request(struct writer *writer, const struct logged_request *logged,
                        const wj_result *result, const char *host)
{
    static const struct result no_answer;
    const struct result *answer =
        result && result_answer(result) ? result_answer(result) : &no_answer;
    enum outcome outcome = result ? (enum outcome)wj_result_cache(result) : OUTCOME_BYPASS;
    int64_t waited = clock_now() - logged->began;
    struct span reason = or_else(answer->miss_reason, logged->reason);
    if (result && outcome == OUTCOME_BYPASS)
        reason = or_else(or_else(reason, wj_result_warning(result)), wj_result_message(result));
    frame_begin(writer, "request", 0);
    put_bytes(put_key(writer, "node"), span_of(host));
    put_int(put_key(writer, "pid"), getpid());
    put_bytes(put_key(writer, "rank"), span_of(scope_rank()));
    put_word(put_key(writer, "id"), logged->id.text);
    put_bytes(put_key(writer, "name"), or_else(span_of(logged->name), ""));
    put_bytes(put_key(writer, "kernels"), or_else(answer->kernels, logged->kernels.text));
    put_word(put_key(writer, "cache"), outcome_name(outcome));
    put_bytes(put_key(writer, "entry"), answer->entry);
    put_bytes(put_key(writer, "reason"), reason);
    put_int(put_key(writer, "began_ns"), clock_wall() - waited);
    put_int(put_key(writer, "waited_ns"), waited);
    put_int(put_key(writer, "compile_ns"), result ? result_spared_time(result) : 0);
}

static bool append(const char *directory, const char *host, struct span frame)
{
    /* Containers may agree in host name and process id, but not in what the kernel drew for them.
     */
    const char *drawn = (const char *)getauxval(AT_RANDOM); // NOLINT(performance-no-int-to-ptr)
    unsigned nonce =
        (unsigned)hash_bytes(HASH_SEED, (struct span){drawn, drawn ? 16 : 0}) & 0xffffff;
    char path[PATH_MAX];
    if (!path_format(path, "%s/%s.%d.%06x" REQUEST_LOG_SUFFIX, directory,
                     path_base(span_of(host)).data, getpid(), nonce))
        return false;
    int flags = O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC;
    int fd = open(path, flags, 0666);
    if (fd < 0 && errno == ENOENT && directory_create(directory))
        fd = open(path, flags, 0666);
    return fd >= 0 && file_close_after(fd, file_write_fd(fd, frame));
}

void request_log_end(const struct logged_request *logged, const wj_result *result)
{
    static atomic_bool warned;
    const char *directory = logged->began ? setting_text(SETTING_REPORT) : NULL;
    if (!directory)
        return;
    char host[HOST_NAME_MAX + 1] = "";
    struct writer writer = {0};
    struct error error;
    int saved = errno;
    gethostname(host, sizeof host - 1);
    put_request(&writer, logged, result, host);
    bool noted = frame_end(&writer, &error) &&
                 (append(directory, host, buffer_span(&writer.bytes)) ||
                  error_errno(&error, ERROR_SERVICE, "cannot write to %s", directory));
    if (!noted && !atomic_exchange(&warned, true))
        dprintf(STDERR_FILENO, "warmjit: the report will be incomplete: %s\n", error.text);
    writer_free(&writer);
    errno = saved;
}
