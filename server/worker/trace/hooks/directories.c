/* The functions by which LLVM creates and removes its temporary files, other than open(). They add
 * nothing to the trace, and are hooked only so that they act where the other hooks look. */
#include <sys/stat.h>

#include "server/worker/trace/comgr_directory.h"
#include "server/worker/trace/hooks/hook.h"

HOOK(int, mkdir, (const char *path, mode_t mode))
{
    comgr_directory_claim(path);
    return NEXT(mkdir)(comgr_directory_redirect(path), mode);
}

HOOK(int, remove, (const char *path))
{
    return NEXT(remove)(comgr_directory_redirect(path));
}

HOOK(int, unlink, (const char *path))
{
    return NEXT(unlink)(comgr_directory_redirect(path));
}
