/* What a job learns about the process of a step from /proc. Every path in the job's directory is
 * returned as a path below TEMPORARY_ALIAS, and so means the same in a later job. `directory` is
 * the real path of the job's directory. The trace must be paused. Nothing is ever freed. */
#ifndef SERVER_WORKER_SNAPSHOT_PROGRAM_STEP_PROCESS_H
#define SERVER_WORKER_SNAPSHOT_PROGRAM_STEP_PROCESS_H

#include <sys/stat.h>

#include "common/array.h"
#include "server/base/digest.h"
#include "server/worker/trace/program/process_group.h"

/* How a process was started. */
struct step_command {
    struct span program;    /* the file name of the executable */
    struct spans arguments; /* each is followed by a NUL */
    const char *cwd;
    /* Of the arguments, the environment and the working directory. */
    struct digest digest;
};

/* Returns false if the process cannot be looked at. */
bool step_process_command(pid_t pid, const char *directory, struct step_command *command);
/* As step_process_command(), for a program that the process is about to start. Takes the arguments
 * and the environment from `link`; see STEP_PLANNED. */
bool step_process_planned_command(pid_t pid, int link, const char *executable,
                                  const char *directory, struct step_command *command);
/* Lists the libraries of a process whose file names start with any of `starts`, which ends with
 * NULL.
 */
bool step_process_libraries(pid_t pid, const char *const *starts, struct string_list *paths);

/* Returns the index of `word` among the arguments, or 0. */
size_t step_command_find(const struct step_command *command, struct span word);
/* Whether an argument starts with any of `options`, a list that ends with NULL. */
bool step_command_has_option(const struct step_command *command, const char *const *options);

struct open_file {
    int fd;
    int flags;
    off_t offset;
    const char *path;
};

struct open_files ARRAY_OF(struct open_file);

/* Lists the open files of a process, apart from the descriptors that the job has given the process.
 * Returns false if the process has anything that a fork, followed by opening each file again, would
 * not reproduce: another thread, shared memory, a pipe or a file that has been removed. */
bool step_process_files(pid_t pid, const char *directory, struct open_files *files);

/* Returns the bytes of memory that the process has written, or 0 if that is not known. */
uint64_t step_process_written_size(pid_t pid);

/* Gets the status of the file that the process has open as `fd`. */
bool step_process_stat(pid_t pid, int fd, struct stat *status);

#endif
