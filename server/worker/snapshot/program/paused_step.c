#include "server/worker/snapshot/program/paused_step.h"

#include <fcntl.h>

#include "common/descriptor.h"
#include "common/files.h"
#include "server/base/alloc.h"

/* ---- Keeping. ---- */

/* Sets `contents` to no span if there is no file. Fails if anything else is at `path`. */
static bool read_if_present(const char *path, struct span *contents)
{
    struct buffer bytes = {0};
    *contents = (struct span){0};
    if (!file_read(path, &bytes))
        return errno == ENOENT;
    *contents = xspan(&bytes);
    return true;
}

static bool keep_file(struct kept_files *files, const char *path)
{
    struct kept_file file = {.path = path};
    if (!read_if_present(path, &file.contents))
        return false;
    XARRAY_PUSH(files, file);
    return true;
}

static bool is_listed(const struct string_list *paths, const char *path)
{
    ARRAY_FOREACH (const char *, listed, paths)
        if (strcmp(*listed, path) == 0)
            return true;
    return false;
}

/* The streams that stop at the cut are not reported, so an input that is reported as opened has
 * been read in another way. What a step writes must be a new file, whose contents are all its own.
 */
static bool keep_used_file(struct paused_step *paused, const struct step *step,
                           const struct used_file *file)
{
    if (span_is(span_of(step->description.input), file->path))
        return !file->is_opened;
    if (!file->is_written)
        return keep_file(&paused->read_files, file->path);
    return !is_listed(&step->earlier_files, file->path) &&
           keep_file(&paused->written_files, file->path);
}

static bool keep_files(struct paused_step *paused, const struct step *step)
{
    ARRAY_FOREACH (const struct used_file, file, &step->used_files)
        if (!keep_used_file(paused, step, file))
            return false;
    return keep_file(&paused->written_files, step_own_file(step, STEP_OUTPUT_ENDING)) &&
           keep_file(&paused->written_files, step_own_file(step, STEP_ERRORS_ENDING)) &&
           step_process_files(step->child_pid, step->program->directory, &paused->open_files);
}

/* A step that reads the source opens it once. If the step has opened the source again, to include
 * it or to quote it in a message, then the step holds a copy that goes on past the cut. */
static bool has_seen_whole_source(const struct step *step)
{
    if (step_reads_source(step))
        return step->source_uses != 1;
    return step->source_uses != 0;
}

struct paused_step *paused_step_keep(const struct step *step)
{
    struct paused_step *paused = NEW(struct paused_step);
    int pair[2];
    if (step->knows_job || has_seen_whole_source(step) || !keep_files(paused, step) ||
        !step_link_open(pair))
        return NULL;
    if (step_link_send(step->child, &(struct step_message){.kind = ORDER_KEEP}))
        descriptor_send(step->child, pair[1]);
    close(pair[1]);
    struct buffer prefix = {0};
    buffer_append(&prefix, step->input.data, step->cut);
    paused->key = step->key;
    paused->code = step->code;
    paused->is_at_start = step->description.method == PAUSE_AT_START;
    paused->prefix = xspan(&prefix);
    paused->unset_variables = step->unset_variables;
    paused->control = pair[0];
    paused->spare = -1;
    return paused;
}

/* ---- Resuming. ---- */

bool paused_step_has_prefix_of(const struct paused_step *paused, const struct step *step)
{
    return span_starts(step->input, paused->prefix);
}

bool paused_step_has_same_files(const struct paused_step *paused,
                                bool (*is_unfinished)(const char *path))
{
    ARRAY_FOREACH (const struct kept_file, file, &paused->read_files) {
        struct span contents;
        if (is_unfinished(file->path))
            continue;
        if (!read_if_present(file->path, &contents) || !contents.data != !file->contents.data ||
            !span_equal(contents, file->contents))
            return false;
    }
    return true;
}

void paused_step_fork_spare(struct paused_step *paused)
{
    int pair[2];
    if (paused->spare >= 0 || !step_link_open(pair))
        return;
    descriptor_send(paused->control, pair[1]); /* if this fails, the link ends at once */
    close(pair[1]);
    paused->spare = pair[0];
}

static bool restore_file(const struct kept_file *file)
{
    if (!file->contents.data)
        return access(file->path, F_OK) != 0;
    int fd = open(file->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return fd >= 0 && file_close_after(fd, file_write_fd(fd, file->contents));
}

void paused_step_remove_files(const struct paused_step *paused)
{
    ARRAY_FOREACH (const struct kept_file, file, &paused->written_files)
        unlink(file->path);
}

bool paused_step_resume(struct paused_step *paused, struct step *step)
{
    paused_step_fork_spare(paused);
    step->child = paused->spare;
    paused->spare = -1;
    ARRAY_FOREACH (const struct kept_file, file, &paused->written_files)
        if (!restore_file(file))
            return false;
    ARRAY_FOREACH (const char *, name, &paused->unset_variables)
        event_reader_note_variable(step->program->reader, *name);
    return step_start_child(step, &paused->open_files);
}
