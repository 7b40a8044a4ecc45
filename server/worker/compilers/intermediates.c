#include "server/worker/compilers/intermediates.h"

#include <glob.h>

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/worker/compilers/backend.h"
#include "server/worker/trace/trace.h"

struct spans intermediates_read(const char *ending)
{
    glob_t found = {0};
    glob(xformat(TEMPORARY_ALIAS "/tmpxft_*%s", ending), 0, NULL, &found);
    struct spans files = {xcalloc(found.gl_pathc, sizeof(struct span)), found.gl_pathc};
    for (size_t i = 0; i < files.count; i++) {
        struct buffer bytes = {0};
        file_read(found.gl_pathv[i], &bytes);
        files.items[i] = xspan(&bytes);
    }
    globfree(&found);
    return files;
}
