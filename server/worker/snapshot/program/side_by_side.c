#include "server/worker/snapshot/program/side_by_side.h"

#include <fcntl.h>
#include <sys/file.h>

#include "common/files.h"
#include "server/base/alloc.h"

struct lock {
    const char *path; /* of the file that the lock protects */
    int fd;
};

static struct beside {
    const struct step *step; /* NULL until a step runs beside others */
    ARRAY(struct lock) locks;
    struct span guess;
    size_t messages_place; /* the size of the driver's messages when the step started */
} beside;

void side_by_side_reset(void)
{
    beside = (struct beside){0};
}

static bool take_lock(const char *path)
{
    if (!path_is_under(span_of(path), span_of(TEMPORARY_ALIAS)))
        return false;
    int fd = open(xformat("%s" STEP_LOCK_ENDING, path), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    XARRAY_PUSH(&beside.locks, (struct lock){path, fd});
    return flock(fd, LOCK_EX | LOCK_NB) == 0;
}

static void release_locks(void)
{
    ARRAY_FOREACH (const struct lock, lock, &beside.locks) {
        unlink(xformat("%s" STEP_LOCK_ENDING, lock->path));
        close(lock->fd);
    }
    ARRAY_FREE(&beside.locks);
}

/* A driver that collects a step's messages itself, as `nvcc --threads` may, would need them before
 * the proxy exits. */
static bool find_messages_place(const struct step *step)
{
    struct stat own;
    struct stat drivers;
    if (!step_process_stat(step->proxy_pid, STDERR_FILENO, &own) ||
        stat(step->program->errors, &drivers) != 0)
        return false;
    beside.messages_place = (size_t)drivers.st_size;
    return own.st_dev == drivers.st_dev && own.st_ino == drivers.st_ino;
}

void side_by_side_begin(struct step *step)
{
    if (beside.step || !step->description.outputs.count || !find_messages_place(step))
        return;
    bool is_locked = take_lock(step->description.input);
    ARRAY_FOREACH (const char *, output, &step->description.outputs)
        is_locked = is_locked && take_lock(*output);
    if (!is_locked) {
        release_locks();
        return;
    }
    beside.step = step;
    step->runs_beside = true;
}

static const char *guess_path(void)
{
    return xformat("%s" STEP_GUESS_ENDING, beside.step->description.guessable_output);
}

void side_by_side_offer_guess(struct span contents)
{
    if (contents.size && beside.step->description.guessable_output &&
        file_replace(guess_path(), contents))
        beside.guess = contents;
}

enum guess_state side_by_side_judge_guess(const struct step *step)
{
    if (!beside.guess.data)
        return GUESS_HARMLESS;
    const char *path = guess_path();
    ARRAY_FOREACH (const struct used_file, file, &step->used_files) {
        if (strcmp(file->path, path) != 0)
            continue;
        if (beside.locks.count)
            return GUESS_UNDECIDED;
        struct buffer real = {0};
        if (file->is_written || !file_read(beside.step->description.guessable_output, &real) ||
            !span_equal(xspan(&real), beside.guess))
            return GUESS_WRONG;
    }
    return GUESS_HARMLESS;
}

bool side_by_side_is_unfinished(const char *path)
{
    ARRAY_FOREACH (const struct lock, lock, &beside.locks)
        if (strcmp(lock->path, path) == 0)
            return true;
    return false;
}

const char *side_by_side_end(int status)
{
    const struct step *step = beside.step;
    struct stat output;
    if (status)
        return "has failed";
    if (stat(step_own_file(step, STEP_OUTPUT_ENDING), &output) != 0 || output.st_size)
        return "has written to standard output";
    ARRAY_FOREACH (const struct used_file, file, &step->used_files)
        if (!side_by_side_is_unfinished(file->path))
            return xformat("has used %s", file->path);
    release_locks();
    return NULL;
}

bool side_by_side_merge_messages(void)
{
    if (!beside.step)
        return true;
    const char *path = beside.step->program->errors;
    struct buffer drivers = {0};
    struct buffer merged = {0};
    if (!file_read(path, &drivers) || drivers.size < beside.messages_place)
        return false;
    struct span later = span_from(xspan(&drivers), beside.messages_place);
    buffer_append(&merged, drivers.data, beside.messages_place);
    if (!file_read(step_own_file(beside.step, STEP_ERRORS_ENDING), &merged))
        return false;
    buffer_append(&merged, later.data, later.size);
    return file_replace(path, xspan(&merged));
}

bool side_by_side_is_running(void)
{
    return beside.locks.count;
}

bool side_by_side_was_used(void)
{
    return beside.step;
}
