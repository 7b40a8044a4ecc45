#include "server/worker/snapshot/program/step_process.h"

#include <dirent.h>
#include <sys/param.h>

#include "common/descriptor.h"
#include "common/files.h"
#include "common/process.h"
#include "server/base/alloc.h"
#include "server/worker/trace/program/step_link.h"

/* Returns the contents of the process's file `name`, or no span. */
static struct span read_entry(pid_t pid, const char *name)
{
    struct buffer text = {0};
    if (!file_read(xformat("/proc/%d/%s", pid, name), &text))
        return (struct span){0};
    return xspan(&text);
}

/* Returns where the process's link `name` leads, or NULL. */
static const char *read_link(pid_t pid, const char *name, const char *directory)
{
    char path[PATH_MAX];
    ssize_t size = readlink(xformat("/proc/%d/%s", pid, name), path, sizeof path);
    if (size <= 0 || size == sizeof path)
        return NULL;
    struct span target = {path, (size_t)size};
    if (path_is_under(target, span_of(directory)))
        return xformat(TEMPORARY_ALIAS "%.*s", SPAN_ARG(span_from(target, strlen(directory))));
    return xstring(target);
}

/* The tracer's own variables are replaced in a resumed step, and the tracer hides the real PWD. */
static bool belongs_to_job(struct span variable)
{
    static const char *const names[] = {TRACED_DIRECTORY_VARIABLE, TRACED_SCRATCH_VARIABLE, "PWD"};
    return span_index(span_cut(&variable, '='), names, COUNT_OF(names)) < COUNT_OF(names);
}

/* A container may have process ids of its own, and yet the host's /proc. */
static bool proc_has_own_ids(void)
{
    char own[32] = "";
    return readlink("/proc/self", own, sizeof own - 1) > 0 && strtol(own, NULL, 10) == getpid();
}

static bool describe_command(pid_t pid, const char *executable, struct span words,
                             struct span environment, const char *directory,
                             struct step_command *command)
{
    command->cwd = read_link(pid, "cwd", directory);
    if (!proc_has_own_ids() || !words.size || !environment.size || !executable || !command->cwd)
        return false;
    command->program = path_base(span_of(executable));

    struct hasher hasher;
    hasher_begin(&hasher);
    hasher_field(&hasher, 'a', words);
    hasher_field(&hasher, 'd', span_of(command->cwd));
    while (environment.size) {
        struct span variable = span_cut(&environment, '\0');
        if (!belongs_to_job(variable))
            hasher_field(&hasher, 'e', variable);
    }
    command->digest = hasher_end(&hasher);

    ARRAY(struct span) arguments = {0};
    while (words.size)
        XARRAY_PUSH(&arguments, span_cut(&words, '\0'));
    command->arguments = (struct spans){arguments.items, arguments.count};
    return true;
}

bool step_process_command(pid_t pid, const char *directory, struct step_command *command)
{
    return describe_command(pid, read_link(pid, "exe", directory), read_entry(pid, "cmdline"),
                            read_entry(pid, "environ"), directory, command);
}

/* Returns the contents of the file that arrives on `link`, or no span. */
static struct span receive_file(int link)
{
    struct buffer text = {0};
    int fd = descriptor_receive(link);
    if (fd < 0 || !file_close_after(fd, file_read_fd(fd, &text)))
        return (struct span){0};
    return xspan(&text);
}

bool step_process_planned_command(pid_t pid, int link, const char *executable,
                                  const char *directory, struct step_command *command)
{
    struct span words = receive_file(link);
    struct span environment = receive_file(link);
    return describe_command(pid, realpath(executable, NULL), words, environment, directory,
                            command);
}

static bool starts_with_any(struct span text, const char *const *starts)
{
    for (; *starts; starts++)
        if (span_starts(text, span_of(*starts)))
            return true;
    return false;
}

bool step_process_libraries(pid_t pid, const char *const *starts, struct string_list *paths)
{
    if (!*starts)
        return true;
    struct span mappings = read_entry(pid, "maps");
    for (struct span rest = mappings; rest.size;) {
        struct span line = span_cut(&rest, '\n'); /* "START-END PERMISSIONS ... PATH" */
        const char *path = memchr(line.data, '/', line.size);
        if (path && span_contains(line, " r-xp ") && starts_with_any(path_base(line), starts))
            XARRAY_PUSH(paths, xstring(span_from(line, (size_t)(path - line.data))));
    }
    return mappings.size;
}

size_t step_command_find(const struct step_command *command, struct span word)
{
    for (size_t i = 1; i < command->arguments.count; i++)
        if (span_equal(command->arguments.items[i], word))
            return i;
    return 0;
}

bool step_command_has_option(const struct step_command *command, const char *const *options)
{
    for (size_t i = 1; i < command->arguments.count; i++)
        if (starts_with_any(command->arguments.items[i], options))
            return true;
    return false;
}

bool step_process_stat(pid_t pid, int fd, struct stat *status)
{
    return stat(xformat("/proc/%d/fd/%d", pid, fd), status) == 0;
}

static long long number_after(struct span text, const char *label, int base)
{
    const char *found = strstr(text.data, label);
    if (!found)
        return -1;
    return strtoll(found + strlen(label), NULL, base);
}

uint64_t step_process_written_size(pid_t pid)
{
    struct span status = read_entry(pid, "status");
    if (!status.data)
        return 0;
    return (uint64_t)MAX(number_after(status, "RssAnon:", 10), 0) << 10;
}

static bool describe_file(pid_t pid, const char *directory, struct open_file *file)
{
    struct stat status;
    struct span details = read_entry(pid, xformat("fdinfo/%d", file->fd));
    file->path = read_link(pid, xformat("fd/%d", file->fd), directory);
    if (!details.data || !file->path || !step_process_stat(pid, file->fd, &status))
        return false;
    file->offset = number_after(details, "pos:", 10);
    file->flags = (int)number_after(details, "flags:", 8);
    bool is_named_file = S_ISREG(status.st_mode) && status.st_nlink;
    return file->offset >= 0 && file->flags >= 0 &&
           (is_named_file || strcmp(file->path, "/dev/null") == 0);
}

static bool is_given_by_job(int fd)
{
    return fd == STDOUT_FILENO || fd == STDERR_FILENO || fd == STEPS_FD || fd == EVENTS_FD ||
           fd == TEMPORARY_ALIAS_FD;
}

bool step_process_files(pid_t pid, const char *directory, struct open_files *files)
{
    struct span mappings = read_entry(pid, "maps");
    if (!process_has_single_thread(xformat("%d", pid)) || !mappings.size ||
        span_contains(mappings, " rw-s "))
        return false;
    DIR *listing = opendir(xformat("/proc/%d/fd", pid));
    if (!listing)
        return false;
    bool is_whole = true;
    for (const struct dirent *entry; is_whole && (entry = readdir(listing));) {
        struct open_file file = {.fd = (int)strtol(entry->d_name, NULL, 10)};
        if (entry->d_name[0] == '.' || is_given_by_job(file.fd))
            continue;
        is_whole = describe_file(pid, directory, &file);
        XARRAY_PUSH(files, file);
    }
    closedir(listing);
    return is_whole;
}
