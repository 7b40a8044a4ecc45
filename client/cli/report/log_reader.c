#include "client/cli/report/log_reader.h"

#include <dirent.h>
#include <stdlib.h>

#include "client/lib/request_log.h"
#include "common/clock.h"
#include "common/files.h"

#define LONGEST_DURATION (SECOND * 60 * 60 * 24 * 7)

int64_t log_duration(wire_value body, const char *field)
{
    uint64_t duration = get_uint(get_field(body, field));
    if (duration > LONGEST_DURATION)
        return LONGEST_DURATION;
    return (int64_t)duration;
}

int64_t log_began(wire_value body)
{
    return (int64_t)(get_uint(get_field(body, "began_ns")) & INT64_MAX / 2);
}

void log_ahead(wire_value body, struct document *ahead)
{
    struct span bytes = log_text(body, "ahead");
    if (!bytes.size || !document_parse(ahead, bytes, &(struct error){0}))
        *ahead = (struct document){0};
}

/* Visits the frames in `bytes`. Returns false if anything other than whole frames is left over. */
static bool visit_frames(const char *file, struct span bytes, log_visitor *visit, void *context)
{
    while (bytes.size) {
        struct frame frame;
        struct error error;
        size_t size;
        if (!frame_measure(bytes, &size, &error) || !size ||
            !frame_parse(&frame, (struct span){bytes.data, size}, &error))
            return false;
        visit(file, &frame, context);
        document_free(&frame.document);
        bytes = span_from(bytes, size);
    }
    return true;
}

static int is_log(const struct dirent *entry)
{
    return span_is(path_extension(span_of(entry->d_name)), REQUEST_LOG_SUFFIX);
}

bool logs_read(const char *directory, log_visitor *visit, void *context, size_t *damaged_files,
               struct error *error)
{
    *damaged_files = 0;
    struct dirent **names;
    int count = scandir(directory, &names, is_log, versionsort);
    if (count < 0)
        return error_errno(error, ERROR_INVALID, "cannot read %s", directory);
    struct buffer bytes = {0};
    bool read_all = true;
    for (int i = 0; i < count; i++) {
        const char *name = names[i]->d_name;
        char path[PATH_MAX];
        bytes.size = 0;
        if (!path_format(path, "%s/%s", directory, name) || !file_read(path, &bytes)) {
            if (read_all)
                error_errno(error, ERROR_INVALID, "cannot read %s", path);
            read_all = false;
        } else if (!visit_frames(name, buffer_span(&bytes), visit, context)) {
            ++*damaged_files;
        }
        free(names[i]);
    }
    free(names);
    buffer_free(&bytes);
    return read_all;
}
