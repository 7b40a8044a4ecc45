#include "server/worker/trace/temporary.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/worker/trace/comgr_directory.h"

static size_t levels_above; /* between the alias and the job's directory */

bool temporary_set_alias(const char *directory)
{
    int fd = open(directory, O_PATH | O_DIRECTORY);
    if (fd < 0)
        return false;
    if (fd == TEMPORARY_ALIAS_FD)
        return true;
    return file_close_after(fd, dup2(fd, TEMPORARY_ALIAS_FD) >= 0);
}

bool temporary_enter(const char *job_directory, size_t depth, struct error *error)
{
    struct buffer path = {0};
    buffer_printf(&path, "%s", job_directory);
    for (size_t i = 0; i < depth; i++)
        buffer_printf(&path, "/d");
    if (!directory_create(xspan(&path).data) || !temporary_set_alias(path.data))
        return error_errno(error, ERROR_SERVICE, "cannot create %s", path.data);
    buffer_free(&path);
    levels_above = depth;
    setenv("TMPDIR", TEMPORARY_ALIAS, 1);
    return true;
}

/* Returns the position in `path` of the ".." that leaves the job's directory, or NULL. */
static const char *find_way_out(const char *path)
{
    struct span rest = span_of(path);
    if (path_is_under(rest, span_of(TEMPORARY_ALIAS)))
        rest = span_from(rest, strlen(TEMPORARY_ALIAS));
    else if (path_is_under(rest, span_of(TEMPORARY_ALIAS_TRACED)))
        rest = span_from(rest, strlen(TEMPORARY_ALIAS_TRACED));
    else
        return NULL;
    for (size_t levels = levels_above; rest.size;) {
        struct span name = span_cut(&rest, '/');
        if (span_is(name, "..")) {
            if (levels == 0)
                return name.data;
            levels--;
        } else if (name.size && !span_is(name, ".")) {
            levels++;
        }
    }
    return NULL;
}

const char *temporary_redirect(const char *path)
{
    path = comgr_directory_redirect(path);
    if (!path)
        return NULL;
    const char *way_out = find_way_out(path);
    if (!way_out)
        return path;
    /* If the path fails before the "..", then the call must fail too. */
    int cause = errno;
    char inside[PATH_MAX];
    bool gets_there = path_copy(inside, (struct span){path, (size_t)(way_out - path)}) &&
                      access(inside, F_OK) == 0;
    errno = cause;
    if (!gets_there)
        return path;
    const char *from_root = way_out + strlen("..");
    if (!*from_root)
        return "/";
    return from_root;
}

char *temporary_disguise(char *path)
{
    comgr_directory_disguise(path);
    return path;
}
