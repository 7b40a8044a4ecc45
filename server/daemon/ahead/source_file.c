#include "server/daemon/ahead/source_file.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "common/files.h"
#include "server/base/packet.h"
#include "server/base/task.h"
#include "server/base/waitlist.h"
#include "server/daemon/config.h"

struct source_file {
    struct task task;
    struct packet *packet; /* holds the text of `request`; NULL once the task is done */
    struct request request;
    source_file_callback *callback; /* NULL once the owner has freed the file */
    void *owner;
    bool is_ready;
    char *directory; /* of the copy, or NULL */
    char *copy;
};

bool source_file_is_needed(const struct request *request)
{
    return request->toolchain.compiler->runner->takes_command_line &&
           !request_is_in_scratch(request);
}

static bool has_source(const struct request *request)
{
    char path[PATH_MAX];
    struct stat status;
    struct buffer text = {0};
    bool has = path_copy(path, request->real_name) && stat(path, &status) == 0 &&
               S_ISREG(status.st_mode) && file_read_within(path, request->source.size, &text) &&
               span_equal(xspan(&text), request->source);
    buffer_free(&text);
    return has;
}

static void check_or_copy(struct task *task)
{
    struct source_file *file = (struct source_file *)task;
    const struct request *request = &file->request;
    char scratch[PATH_MAX];
    file->is_ready = has_source(request);
    if (file->is_ready || !request->movable_source || !realpath(config.places.scratch, scratch))
        return;
    file->directory = xformat("%s/ahead.%" PRIu64, scratch, moment_next());
    file->copy = xformat("%s/%.*s", file->directory, SPAN_ARG(path_base(request->name)));
    file->is_ready = directory_create(file->directory) && file_replace(file->copy, request->source);
}

static void on_checked(struct task *task)
{
    struct source_file *file = (struct source_file *)task;
    release(file->packet);
    file->packet = NULL;
    if (file->callback)
        file->callback(file->owner, file->is_ready, file->copy);
    else
        source_file_free(file);
}

struct source_file *source_file_prepare(const struct keyed_request *keyed,
                                        source_file_callback *callback, void *owner)
{
    struct source_file *file = NEW(struct source_file);
    file->packet = retain(keyed->packet);
    file->request = keyed->request;
    file->callback = callback;
    file->owner = owner;
    task_on_pool(&file->task, check_or_copy, on_checked);
    return file;
}

void source_file_free(struct source_file *file)
{
    if (!file)
        return;
    file->callback = NULL;
    if (file->packet)
        return;
    if (file->directory)
        task_remove_directory(file->directory);
    free(file->copy);
    free(file);
}
