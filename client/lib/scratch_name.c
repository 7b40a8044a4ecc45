#include "client/lib/scratch_name.h"

#include <dirent.h>
#include <stdlib.h>

#include "client/lib/result.h"
#include "common/files.h"

/* Returns whether `directory` is, or lies below, /tmp or another place for temporary files. */
static bool is_temporary(struct span directory)
{
    const char *const roots[] = {"/tmp",           "/var/tmp",     "/dev/shm",
                                 getenv("TMPDIR"), getenv("TEMP"), getenv("TMP")};
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        if (roots[i] && roots[i][0] == '/' && roots[i][1] &&
            path_is_under(directory, span_of(roots[i])))
            return true;
    return false;
}

/* Returns whether `directory` is missing, or has no entry other than `file`. Any other entry could
 * be a header that the source includes. */
static bool holds_nothing_but(struct span directory, struct span file)
{
    char path[PATH_MAX];
    if (!path_copy(path, directory))
        return false;
    DIR *listing = opendir(path);
    if (!listing)
        return errno == ENOENT;
    const struct dirent *entry;
    while ((entry = readdir(listing)) &&
           (span_is(file, entry->d_name) || !strcmp(entry->d_name, ".") ||
            !strcmp(entry->d_name, "..")))
        continue;
    bool empty = !entry;
    closedir(listing);
    return empty;
}

bool scratch_applies(const struct request *request)
{
    struct span directory = path_directory(request->name);
    if (request->view || !span_starts(directory, span_of("/")) ||
        !is_temporary(path_parent(path_parent(request->name))) || span_contains(directory, "/../"))
        return false;
    /* The directory must not end up in the code, through __FILE__ or line information. */
    if (span_contains(request->source, "__FILE__") ||
        (compiler_traits(request->toolchain.compiler, request->options,
                         request->toolchain.environment) &
         (TRAIT_LINES | TRAIT_BYPASS)))
        return false;
    for (size_t i = 0; i < request->header_names.count; i++)
        if (span_starts(request->header_names.items[i], directory))
            return false;
    return holds_nothing_but(directory, path_base(request->name));
}

static wj_result *restore_directory_in_log(const wj_result *result, struct span directory)
{
    struct result answer = *result_answer(result);
    struct buffer log = {0};
    buffer_append_replacing(&log, answer.log, SCRATCH_DIRECTORY, directory);
    answer.log = buffer_span(&log);
    wj_result *restored = result_of_no_memory();
    if (!log.failed)
        restored = result_of_answer(&answer, (enum outcome)wj_result_cache(result),
                                    result_compile_time(result), wj_result_warning(result));
    buffer_free(&log);
    return restored;
}

wj_result *scratch_conclude(wj_result *result, struct buffer *frame)
{
    const struct result *answer = result_answer(result);
    if (!answer || (!answer->withheld && !span_contains(answer->log, SCRATCH_DIRECTORY)))
        return result;
    struct frame parsed;
    struct request request;
    struct writer exact = {0};
    struct error error;
    wj_result *concluded = NULL;
    if (!frame_parse(&parsed, buffer_span(frame), &error) ||
        !request_get(&request, &parsed, &error)) {
        concluded = result_of_error(&error, NULL);
    } else if (!answer->withheld) {
        concluded = restore_directory_in_log(result, path_directory(request.callers_name));
    } else {
        request.scratch = false;
        request_put(&exact, parsed.id, &request);
        if (!frame_end(&exact, &error))
            concluded = result_of_error(&error, NULL);
    }
    document_free(&parsed.document);
    wj_result_free(result);
    buffer_free(frame);
    *frame = exact.bytes;
    return concluded;
}
