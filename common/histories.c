#include "common/histories.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"

bool histories_remove(const char *parent)
{
    char path[PATH_MAX];
    struct stat status;
    if (!path_format(path, "%s/" HISTORY_DIRECTORY, parent))
        return true;
    directory_remove(path);
    return lstat(path, &status) != 0 || rmdir(path) == 0;
}
