#include "client/program/delivery.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "protocol/request.h"

/* In place, as nvcc does: the caller may be holding the file open. It is cut to length last, since
 * ext4 flushes a file that has been emptied and written again. */
static bool write_file(const char *path, struct span bytes, struct error *error)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    bool written =
        fd >= 0 &&
        file_close_after(fd, file_write_fd(fd, bytes) &&
                                 (ftruncate(fd, (off_t)bytes.size) == 0 || errno == EINVAL));
    return written || error_errno(error, ERROR_HANDBACK, "cannot write %s", path);
}

/* As the assembler does, which spares the other names of a file that has several. */
static void remove_object(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size)
        unlink(path);
}

static const char *output_path(const struct nvcc_command *command, const struct named_file *file)
{
    if (command->output.data)
        return command->output.data;
    return file->name.data;
}

/* Some steps refuse to write over their input, and others then read what they have written. */
static bool check_paths(const struct nvcc_command *command, const struct result *result,
                        struct error *error)
{
    const char *source = command->source.data;
    if (command->output.data && result->files.count > 1)
        return error_set(error, ERROR_HANDBACK, "it has several outputs, and one name for them");
    bool overwrites =
        (command->depfile.data && paths_are_one_file(command->depfile.data, source)) ||
        (command->output.data && paths_are_one_file(command->output.data, source));
    for (size_t i = 0; i < result->files.count && !command->output.data; i++)
        overwrites |= paths_are_one_file(result->files.items[i].name.data, source);
    if (overwrites)
        return error_set(error, ERROR_HANDBACK, "an output is its source");
    return true;
}

static bool write_outputs(const struct nvcc_command *command, const struct result *result,
                          struct error *error)
{
    for (size_t i = 0; i < result->files.count; i++) {
        const struct named_file *file = &result->files.items[i];
        const char *path = output_path(command, file);
        if (command->makes_object)
            remove_object(path);
        if (!write_file(path, file->bytes, error))
            return false;
    }
    return true;
}

static void append_respelled(struct buffer *out, struct span text, const char *scratch)
{
    buffer_append_replacing(out, text, SCRATCH_DIRECTORY,
                            span_of(*scratch ? scratch : SCRATCH_DIRECTORY));
}

bool nvcc_deliver(const struct nvcc_command *command, const char *scratch,
                  const struct result *result, struct error *error)
{
    if (!check_paths(command, result, error))
        return false;
    struct buffer depfile = {0};
    struct buffer printed = {0};
    struct buffer log = {0};
    bool has_depfile =
        command->depfile.data && span_starts(result->depfile, span_of(DEPFILE_TARGET));
    if (has_depfile) {
        buffer_append(&depfile, command->depfile_target.data, command->depfile_target.size);
        append_respelled(&depfile, span_from(result->depfile, strlen(DEPFILE_TARGET)), scratch);
    }
    append_respelled(&printed, result->printed, scratch);
    append_respelled(&log, result->log, scratch);
    bool ok = !depfile.failed && !printed.failed && !log.failed &&
              has_depfile == (result->depfile.size > 0) &&
              !(*scratch && span_contains(buffer_span(&log), SCRATCH_ROOT));
    ok = (ok ||
          error_set(error, ERROR_HANDBACK, "its depfile or its messages cannot be restored")) &&
         (!has_depfile || write_file(command->depfile.data, buffer_span(&depfile), error)) &&
         write_outputs(command, result, error);
    if (ok) {
        file_write_fd(STDOUT_FILENO, buffer_span(&printed));
        file_write_fd(STDERR_FILENO, buffer_span(&log));
    }
    buffer_free(&depfile);
    buffer_free(&printed);
    buffer_free(&log);
    return ok;
}
