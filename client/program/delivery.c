#include "client/program/delivery.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "protocol/program_reads.h"
#include "protocol/request.h"

/* The file is cut to length last, because ext4 flushes a file that is emptied and then rewritten.
 * A device such as /dev/null cannot be cut, and gives EINVAL. */
static bool overwrite(int fd, struct span bytes)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !file_write_fd(fd, bytes))
        return false;
    if (bytes.size && (size_t)status.st_size <= bytes.size)
        return true;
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

/* Other hard links to an old object keep its bytes. The assembler removes the old object first,
 * unless that is empty, and Clang always puts a new file in its place. */
static void remove_old_object(const struct program *program, const char *path)
{
    struct stat status;
    bool is_removed = program->replaces_output; /* even a link that leads nowhere */
    if (stat(path, &status) == 0)
        is_removed = S_ISREG(status.st_mode) && (status.st_size || program->replaces_output);
    if (is_removed)
        unlink(path);
}

/* Does what a linker does to its output. Reading the umask changes it for a moment, which is safe
 * before the compiler's main(). */
static bool make_executable(const char *path)
{
    struct stat status;
    mode_t mask = umask(0);
    umask(mask);
    if (stat(path, &status) != 0)
        return false;
    mode_t added = (S_IXUSR | S_IXGRP | S_IXOTH) & ~mask;
    return !S_ISREG(status.st_mode) || chmod(path, (status.st_mode | added) & ACCESSPERMS) == 0;
}

/* Whether a file at `path` would make no difference to what a program does. Programs refuse, or
 * treat in ways of their own, a file that they cannot write or cannot seek in. */
static bool is_ordinary_output(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || strcmp(path, "/dev/null") == 0)
        return true;
    return S_ISREG(status.st_mode) && access(path, W_OK) == 0;
}

static bool has_hard_links(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_nlink > 1;
}

static bool has_other_names(const char *path)
{
    struct stat status;
    return (lstat(path, &status) == 0 && S_ISLNK(status.st_mode)) || has_hard_links(path);
}

/* Sets `directory` to the directory that holds `path`, which is "." for a bare name. */
static bool directory_holding(char directory[PATH_MAX], struct span path)
{
    return path_format(directory, "%.*s.", SPAN_ARG(path_directory(path)));
}

/* Clang opens its output before it compiles, and so would have reported a missing directory. */
static bool has_writable_directory(struct span path)
{
    char directory[PATH_MAX];
    return directory_holding(directory, path) && access(directory, W_OK) == 0;
}

static bool is_empty_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && !status.st_size;
}

static bool chooses_linker(const struct program_command *command)
{
    for (size_t i = 0; i < command->options.count; i++)
        if (span_contains(command->options.items[i], "fuse-ld"))
            return true;
    return false;
}

/* Whether two outputs, which may be absent and need not exist yet, are the same file. */
static bool are_one_output(struct span a, struct span b)
{
    char directories[2][PATH_MAX];
    if (!a.data || !b.data)
        return false;
    return paths_are_one_file(a.data, b.data) ||
           (span_equal(path_base(a), path_base(b)) && directory_holding(directories[0], a) &&
            directory_holding(directories[1], b) &&
            paths_are_one_file(directories[0], directories[1]));
}

/* Sets `path` to where the caller wants `file`. */
static bool output_path(char path[PATH_MAX], const struct program_command *command,
                        const struct stand_ins *stand_ins, const struct named_file *file)
{
    if (command->side_output.data && span_is(file->name, SIDE_OUTPUT_NAME))
        return path_copy(path, command->side_output);
    if (command->output.data)
        return path_copy(path, command->output);
    struct buffer name = {0};
    stand_ins_restore(stand_ins, file->name, &name);
    bool ok = !name.failed && path_copy(path, buffer_span(&name));
    buffer_free(&name);
    return ok;
}

/* Some steps refuse to write over their input, and others read back what they have written. A
 * write to a link goes to the link's target. */
static bool check_not_input(const struct program_command *command, const struct result *result,
                            const char *output, struct error *error)
{
    char real[PATH_MAX];
    if (paths_are_one_file(output, command->source.data))
        return error_set(error, ERROR_HANDBACK, "an output is its source");
    if (reads_include(result->probes, output) ||
        (has_other_names(output) && realpath(output, real) && reads_include(result->probes, real)))
        return error_set(error, ERROR_HANDBACK, "it may read its own output, %s", output);
    return true;
}

static bool check_no_output_is_input(const struct program_command *command,
                                     const struct stand_ins *stand_ins, const struct result *result,
                                     struct error *error)
{
    const struct span named[] = {command->output, command->depfile, command->side_output};
    for (size_t i = 0; i < COUNT_OF(named); i++)
        if (named[i].data && !check_not_input(command, result, named[i].data, error))
            return false;
    char path[PATH_MAX];
    for (size_t i = 0; i < result->files.count && !command->output.data; i++) {
        if (!output_path(path, command, stand_ins, &result->files.items[i]))
            return error_errno(error, ERROR_HANDBACK, "cannot name its output");
        if (!check_not_input(command, result, path, error))
            return false;
    }
    return true;
}

static bool check_paths(const struct program_command *command, const struct stand_ins *stand_ins,
                        const struct result *result, struct error *error)
{
    size_t name_count = 1;
    if (command->side_output.data)
        name_count++;
    if (command->output.data && result->files.count > name_count)
        return error_set(error, ERROR_HANDBACK, "it has several outputs, and one name for them");
    if (are_one_output(command->output, command->depfile))
        return error_set(error, ERROR_HANDBACK, "its depfile is its output");
    if (are_one_output(command->output, command->side_output))
        return error_set(error, ERROR_HANDBACK, "it has one name for two outputs");
    if (command->side_output.data && !(is_ordinary_output(command->side_output.data) &&
                                       has_writable_directory(command->side_output)))
        return error_set(error, ERROR_HANDBACK, "it cannot write its second output");
    /* A depfile is written in place, and a later step may read the file by its other name. */
    if (command->depfile.data &&
        (!is_ordinary_output(command->depfile.data) || has_hard_links(command->depfile.data)))
        return error_set(error, ERROR_HANDBACK, "its depfile is not a file that it can replace");
    bool writes_one_file = command->has_one_output && command->output.data;
    if (writes_one_file && !is_ordinary_output(command->output.data))
        return error_set(error, ERROR_HANDBACK, "its output is not a file that it can replace");
    if (writes_one_file && command->program->output_writer_varies &&
        has_other_names(command->output.data))
        return error_set(error, ERROR_HANDBACK, "its output is a link");
    if (writes_one_file && command->makes_library && chooses_linker(command) &&
        is_empty_file(command->output.data))
        return error_set(error, ERROR_HANDBACK,
                         "linkers differ in the mode that an empty file gets");
    if (writes_one_file && result->status && !has_writable_directory(command->output))
        return error_set(error, ERROR_HANDBACK, "it cannot write to its output's directory");
    return check_no_output_is_input(command, stand_ins, result, error);
}

/* A result's texts, with the caller's own names in place of the worker's stand-ins. */
struct restored_texts {
    struct buffer depfile; /* empty if there is no depfile to write */
    struct buffer printed;
    struct buffer log;
};

static bool restore_depfile(const struct program_command *command,
                            const struct stand_ins *stand_ins, struct span depfile,
                            struct buffer *out)
{
    if (!command->depfile.data)
        return false;
    if (stand_ins->has_real_outputs) {
        buffer_append(out, depfile.data, depfile.size);
        return true;
    }
    if (!span_starts(depfile, span_of(DEPFILE_TARGET)))
        return false;
    struct buffer restored = {0};
    buffer_append(&restored, command->depfile_target.data, command->depfile_target.size);
    stand_ins_restore(stand_ins, span_from(depfile, strlen(DEPFILE_TARGET)), &restored);
    bool ok = !restored.failed;
    enum depfile_layout layout = command->program->depfile_layout;
    if (layout == DEPFILE_PATH_PER_LINE)
        buffer_append(out, restored.data, restored.size);
    else
        depfile_lay_out(buffer_span(&restored), layout, out);
    buffer_free(&restored);
    return ok;
}

static bool restore_texts(const struct program_command *command, const struct stand_ins *stand_ins,
                          const struct result *result, struct restored_texts *texts)
{
    if (result->depfile.size &&
        !restore_depfile(command, stand_ins, result->depfile, &texts->depfile))
        return false;
    stand_ins_restore(stand_ins, result->printed, &texts->printed);
    stand_ins_restore(stand_ins, result->log, &texts->log);
    if (stand_ins->are_used && span_contains(buffer_span(&texts->log), SCRATCH_STEM))
        return false;
    if (span_contains(result->printed, OUTPUT_STEM))
        return false;
    if (command->wrapper.driver && !wrapper_complete_log(&command->wrapper, result, &texts->log))
        return false;
    return !texts->depfile.failed && !texts->printed.failed && !texts->log.failed;
}

/* Under `ulimit -f`, a write that is too long would kill this process without a message. The real
 * program may report the failure. */
static bool check_size_limit(const struct result *result, const struct restored_texts *texts,
                             struct error *error)
{
    size_t largest = texts->depfile.size;
    for (size_t i = 0; i < result->files.count; i++)
        if (result->files.items[i].bytes.size > largest)
            largest = result->files.items[i].bytes.size;
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && largest > limit.rlim_cur)
        return error_set(error, ERROR_HANDBACK, "an output is larger than `ulimit -f` allows");
    return true;
}

static bool write_everything(const struct program_command *command,
                             const struct stand_ins *stand_ins, const struct result *result,
                             const struct restored_texts *texts, struct error *error)
{
    if (texts->depfile.size &&
        !write_file(command->depfile.data, buffer_span(&texts->depfile), error))
        return false;
    for (size_t i = 0; i < result->files.count; i++) {
        const struct named_file *file = &result->files.items[i];
        char path[PATH_MAX];
        if (!output_path(path, command, stand_ins, file))
            return error_errno(error, ERROR_HANDBACK, "cannot name its output");
        bool is_removed = span_is(file->name, REMOVED_OUTPUT_NAME);
        if (command->makes_object || is_removed)
            remove_old_object(command->program, path);
        if (!is_removed && !write_file(path, file->bytes, error))
            return false;
        if (command->makes_library && !make_executable(path))
            return error_errno(error, ERROR_HANDBACK, "cannot make %s executable", path);
    }
    file_write_fd(STDOUT_FILENO, buffer_span(&texts->printed));
    file_write_fd(STDERR_FILENO, buffer_span(&texts->log));
    return true;
}

bool program_deliver(const struct program_command *command, const struct stand_ins *stand_ins,
                     const struct result *result, struct error *error)
{
    if (command->program->styles_messages && result->log.size && isatty(STDERR_FILENO))
        return error_set(error, ERROR_HANDBACK, "it has messages for a terminal");
    if (result->status && command->host_wrapper.variable.data)
        return error_set(error, ERROR_HANDBACK,
                         "it fails, and the host compiler's wrapper may react");
    if (!check_paths(command, stand_ins, result, error))
        return false;
    struct restored_texts texts = {0};
    bool ok = restore_texts(command, stand_ins, result, &texts);
    if (ok)
        ok = check_size_limit(result, &texts, error) &&
             write_everything(command, stand_ins, result, &texts, error);
    else
        error_set(error, ERROR_HANDBACK, "its depfile or its messages cannot be restored");
    buffer_free(&texts.depfile);
    buffer_free(&texts.printed);
    buffer_free(&texts.log);
    return ok;
}
