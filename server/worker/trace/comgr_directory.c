#include "server/worker/trace/comgr_directory.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/files.h"

#define NAME_START "/comgr-"

/* comgr makes a directory for each step and removes it before the next step, so only the latest
 * few names are kept. */
enum { CLAIM_LIMIT = 8, CLAIM_SIZE = 64 };

static const char *root_link;                 /* NULL until comgr is in use */
static char claimed[CLAIM_LIMIT][CLAIM_SIZE]; /* a ring of names such as "/comgr-1a2b3c" */
static size_t claim_count;

void comgr_directories_begin(const char *job_link)
{
    root_link = job_link;
    setenv("TMPDIR", COMGR_ROOT, 1);
}

bool comgr_directories_have_begun(void)
{
    return root_link;
}

static bool may_be_comgrs(const char *path)
{
    return root_link && path && span_starts(span_of(path), span_of(COMGR_ROOT NAME_START));
}

void comgr_directory_claim(const char *path)
{
    if (!may_be_comgrs(path))
        return;
    const char *name = path + strlen(COMGR_ROOT);
    if (!strchr(name + 1, '/') && strlen(name) < CLAIM_SIZE)
        strcpy(claimed[claim_count++ % CLAIM_LIMIT], name);
}

/* `rest` is the part of a path that follows COMGR_ROOT or the job's directory. */
static bool is_claimed(const char *rest)
{
    for (size_t i = 0; i < CLAIM_LIMIT && i < claim_count; i++)
        if (path_is_under(span_of(rest), span_of(claimed[i])))
            return true;
    return false;
}

const char *comgr_directory_redirect(const char *path)
{
    static _Thread_local char redirected[2 * PATH_MAX];
    if (!may_be_comgrs(path))
        return path;
    const char *rest = path + strlen(COMGR_ROOT);
    if (!is_claimed(rest) || strlen(rest) >= PATH_MAX)
        return path;
    strcpy(stpcpy(redirected, root_link), rest);
    return redirected;
}

void comgr_directory_disguise(char *path)
{
    if (!root_link || !path || !strstr(path, NAME_START))
        return;
    int cause = errno;
    char real_root[PATH_MAX] = "";
    bool is_in_job = readlink(root_link, real_root, sizeof real_root - 1) > 0 &&
                     path_is_under(span_of(path), span_of(real_root));
    errno = cause;
    if (!is_in_job || !is_claimed(path + strlen(real_root)))
        return;
    const char *rest = path + strlen(real_root);
    memmove(stpcpy(path, COMGR_ROOT), rest, strlen(rest) + 1);
}
