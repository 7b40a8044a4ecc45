#include "protocol/program_rehearsal.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/paths.h"

void rehearsal_put(struct writer *writer, const struct rehearsal *rehearsal)
{
    put_list(put_key(writer, "driver"), rehearsal->driver);
    put_bytes(put_key(writer, "executable"), rehearsal->executable);
    put_list(put_key(writer, "changes"), rehearsal->changes);
    put_bytes(put_key(writer, "log"), rehearsal->log);
    put_list(put_key(writer, "prefixes"), rehearsal->prefixes);
    put_list(put_key(writer, "variables"), rehearsal->variables);
    put_list(put_key(writer, "paths"), rehearsal->paths);
    put_bytes(put_key(writer, "marks"), rehearsal->marks);
    put_bool(put_key(writer, "is_lasting"), rehearsal->is_lasting);
}

bool rehearsal_get(struct rehearsal *rehearsal, struct frame *frame)
{
    struct document *document = &frame->document;
    wire_value body = frame->body;
    *rehearsal = (struct rehearsal){.executable = get_bytes(get_field(body, "executable")),
                                    .log = get_bytes(get_field(body, "log")),
                                    .marks = get_bytes(get_field(body, "marks")),
                                    .is_lasting = get_bool(get_field(body, "is_lasting"))};
    return get_list(document, get_field(body, "driver"), &rehearsal->driver) &&
           get_list(document, get_field(body, "changes"), &rehearsal->changes) &&
           get_list(document, get_field(body, "prefixes"), &rehearsal->prefixes) &&
           get_list(document, get_field(body, "variables"), &rehearsal->variables) &&
           get_list(document, get_field(body, "paths"), &rehearsal->paths) &&
           rehearsal->marks.size == rehearsal->paths.count * sizeof(struct path_mark);
}

bool rehearsal_depends_on(const struct rehearsal *rehearsal, struct span variable)
{
    for (size_t i = 0; i < rehearsal->prefixes.count; i++)
        if (span_starts(variable, rehearsal->prefixes.items[i]))
            return true;
    return false;
}

static int64_t nanoseconds_of(struct statx_timestamp time)
{
    return clock_nanoseconds((struct timespec){time.tv_sec, time.tv_nsec});
}

bool path_mark_read(struct path_mark *mark, const char *path, bool is_listed)
{
    struct statx status;
    *mark = (struct path_mark){0};
    /* A network file system would answer a plain stat() from its cache. */
    if (statx(AT_FDCWD, path, AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &status) != 0)
        return errno == ENOENT || errno == ENOTDIR;
    mark->mode = status.stx_mode;
    mark->device = makedev(status.stx_dev_major, status.stx_dev_minor);
    mark->inode = status.stx_ino;
    if (S_ISDIR(status.stx_mode) && !is_listed)
        return true;
    mark->size = status.stx_size;
    mark->mtime = nanoseconds_of(status.stx_mtime);
    mark->ctime = nanoseconds_of(status.stx_ctime);
    return true;
}

static bool has_same_variables(const struct rehearsal *rehearsal)
{
    size_t count = 0;
    for (char **entry = environ; entry && *entry; entry++) {
        struct span variable = span_of(*entry);
        if (!rehearsal_depends_on(rehearsal, variable))
            continue;
        size_t i = 0;
        while (i < rehearsal->variables.count &&
               !span_equal(rehearsal->variables.items[i], variable))
            i++;
        if (i == rehearsal->variables.count)
            return false;
        count++;
    }
    return count == rehearsal->variables.count;
}

bool rehearsal_holds(const struct rehearsal *rehearsal)
{
    if (!has_same_variables(rehearsal))
        return false;
    for (size_t i = 0; i < rehearsal->paths.count; i++) {
        char path[PATH_MAX];
        struct path_mark then;
        struct path_mark now;
        memcpy(&then, rehearsal->marks.data + i * sizeof then, sizeof then);
        if (!path_copy(path, rehearsal->paths.items[i]) ||
            !path_mark_read(&now, path, then.mtime || then.ctime) ||
            memcmp(&now, &then, sizeof now) != 0)
            return false;
    }
    return true;
}
