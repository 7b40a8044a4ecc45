#include "client/program/delivery.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "protocol/request.h"

/* The file is cut to length last, because ext4 flushes a file that is emptied and then rewritten.
 * A device such as /dev/null cannot be cut, and gives EINVAL. */
static bool overwrite(int fd, struct span bytes)
{
    if (!file_write_fd(fd, bytes))
        return false;
    return ftruncate(fd, (off_t)bytes.size) == 0 || errno == EINVAL;
}

/* Writes in place, as compilers do, because the caller may be holding the file open. */
static bool write_file(const char *path, struct span bytes, struct error *error)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0 || !file_close_after(fd, overwrite(fd, bytes)))
        return error_errno(error, ERROR_HANDBACK, "cannot write %s", path);
    return true;
}

/* The assembler removes an old object first, so other hard links to the object keep its bytes. */
static void remove_old_object(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size)
        unlink(path);
}

static const char *output_path(const struct program_command *command, const struct named_file *file)
{
    if (command->output.data)
        return command->output.data;
    return file->name.data;
}

static bool overwrites_source(const struct program_command *command, const struct result *result)
{
    const char *source = command->source.data;
    if (command->depfile.data && paths_are_one_file(command->depfile.data, source))
        return true;
    if (command->output.data)
        return paths_are_one_file(command->output.data, source);
    for (size_t i = 0; i < result->files.count; i++)
        if (paths_are_one_file(result->files.items[i].name.data, source))
            return true;
    return false;
}

static bool check_paths(const struct program_command *command, const struct result *result,
                        struct error *error)
{
    if (command->output.data && result->files.count > 1)
        return error_set(error, ERROR_HANDBACK, "it has several outputs, and one name for them");
    /* Some steps refuse to write over their input, and others read back what they have written. */
    if (overwrites_source(command, result))
        return error_set(error, ERROR_HANDBACK, "an output is its source");
    return true;
}

/* A result's texts, with the caller's own names in place of the worker's stand-ins. */
struct restored_texts {
    struct buffer depfile; /* empty if there is no depfile to write */
    struct buffer printed;
    struct buffer log;
};

static void append_restored(struct buffer *out, struct span text, const char *scratch)
{
    if (*scratch)
        buffer_append_replacing(out, text, SCRATCH_DIRECTORY, span_of(scratch));
    else
        buffer_append(out, text.data, text.size);
}

static bool restore_texts(const struct program_command *command, const char *scratch,
                          const struct result *result, struct restored_texts *texts)
{
    if (result->depfile.size) {
        if (!command->depfile.data || !span_starts(result->depfile, span_of(DEPFILE_TARGET)))
            return false;
        buffer_append(&texts->depfile, command->depfile_target.data, command->depfile_target.size);
        append_restored(&texts->depfile, span_from(result->depfile, strlen(DEPFILE_TARGET)),
                        scratch);
    }
    append_restored(&texts->printed, result->printed, scratch);
    append_restored(&texts->log, result->log, scratch);
    if (*scratch && span_contains(buffer_span(&texts->log), SCRATCH_ROOT))
        return false;
    return !texts->depfile.failed && !texts->printed.failed && !texts->log.failed;
}

static bool write_everything(const struct program_command *command, const struct result *result,
                             const struct restored_texts *texts, struct error *error)
{
    if (texts->depfile.size &&
        !write_file(command->depfile.data, buffer_span(&texts->depfile), error))
        return false;
    for (size_t i = 0; i < result->files.count; i++) {
        const struct named_file *file = &result->files.items[i];
        const char *path = output_path(command, file);
        if (command->makes_object)
            remove_old_object(path);
        if (!write_file(path, file->bytes, error))
            return false;
    }
    file_write_fd(STDOUT_FILENO, buffer_span(&texts->printed));
    file_write_fd(STDERR_FILENO, buffer_span(&texts->log));
    return true;
}

bool program_deliver(const struct program_command *command, const char *scratch,
                     const struct result *result, struct error *error)
{
    if (!check_paths(command, result, error))
        return false;
    struct restored_texts texts = {0};
    bool ok = restore_texts(command, scratch, result, &texts);
    if (ok)
        ok = write_everything(command, result, &texts, error);
    else
        error_set(error, ERROR_HANDBACK, "its depfile or its messages cannot be restored");
    buffer_free(&texts.depfile);
    buffer_free(&texts.printed);
    buffer_free(&texts.log);
    return ok;
}
