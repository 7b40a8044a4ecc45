/* Hooks for the functions, other than open(), with which LLVM creates and removes temporary
 * files. The hooks add nothing to the trace. They only redirect comgr's directories, as the
 * hooks in files.c do; see comgr_directory.h. */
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
