#include "server/worker/trace/destination.h"

#include <linux/magic.h>
#include <stdlib.h>

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/manifest/path_walk.h"

static struct path_walker walker;
static char *own_directory;

void destinations_begin(const char *own)
{
    path_walker_clear(&walker);
    free(own_directory);
    own_directory = xstring(span_of(path_walk_to(&walker, span_of(own)).real));
}

enum destination destination_of(const char *path)
{
    char absolute[PATH_MAX];
    if (!path_absolute(absolute, path))
        return DESTINATION_ORDINARY; /* the daemon cannot find so long a path, so no request hits */
    struct path_walk walk = path_walk_to(&walker, span_of(absolute));
    if (walk.personal)
        return DESTINATION_PERSONAL;
    if (walk.filesystem == PROC_SUPER_MAGIC || walk.filesystem == SYSFS_MAGIC)
        return DESTINATION_KERNEL;
    if (path_is_under(span_of(walk.real), span_of(own_directory)))
        return DESTINATION_OWN;
    return DESTINATION_ORDINARY;
}

const char *destination_real_path(const char *absolute)
{
    const char *real = path_walk_to(&walker, span_of(absolute)).real;
    if (!*real)
        return "/";
    return real;
}
