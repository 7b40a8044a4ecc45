#include "client/program/stand_ins.h"

#include <ctype.h>
#include <unistd.h>

#include "common/files.h"
#include "protocol/request.h"

bool stand_ins_can_restore(const struct program_command *command, struct span name)
{
    /* The names of temporary files hold the source's, and fail if that is very long. */
    enum { LONGEST_FILE_NAME = 160 };
    const char *punctuation = "/._-+ :=";
    if (command->depfile.data)
        punctuation = "/._-+";
    for (size_t i = 0; i < name.size; i++)
        if (!isalnum((unsigned char)name.data[i]) && !strchr(punctuation, name.data[i]))
            return false;
    struct span base = path_base(name);
    return base.size <= LONGEST_FILE_NAME && !span_starts(base, span_of(".")) &&
           !span_contains(name, SCRATCH_STEM);
}

void stand_ins_restore(const struct stand_ins *stand_ins, struct span text, struct buffer *out)
{
    if (!stand_ins->are_used) {
        buffer_append(out, text.data, text.size);
        return;
    }
    if (stand_ins->whole_name.data) {
        buffer_append_replacing(out, text, SELF_CONTAINED_SOURCE, stand_ins->whole_name);
        return;
    }
    char stem[PATH_MAX];
    struct buffer with_stem = {0};
    path_format(stem, "%.*s.", SPAN_ARG(stand_ins->stem));
    buffer_append_replacing(&with_stem, text, SCRATCH_STEM ".", span_of(stem));
    buffer_append_replacing(out, buffer_span(&with_stem), SCRATCH_DIRECTORY,
                            span_of(stand_ins->directory));
    if (with_stem.failed)
        out->failed = true;
    buffer_free(&with_stem);
}

bool stand_ins_hide_a_file(const struct stand_ins *stand_ins, struct spans probes)
{
    bool found = false;
    for (size_t i = 0; i < probes.count && !found && stand_ins->are_used; i++) {
        if (!span_starts(probes.items[i], span_of(SCRATCH_DIRECTORY)))
            continue;
        struct buffer path = {0};
        stand_ins_restore(stand_ins, probes.items[i], &path);
        found = path.failed || access(buffer_span(&path).data, F_OK) == 0 ||
                (errno != ENOENT && errno != ENOTDIR);
        buffer_free(&path);
    }
    return found;
}
