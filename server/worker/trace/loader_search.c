#include "server/worker/trace/loader_search.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "common/files.h"
#include "server/manifest/loader_cache.h"

/* From glibc 2.33, the loader tries builds for newer processors, in glibc-hwcaps, before the
 * library in the directory. */
static void search_processor_builds(const char *directory, const char *name,
                                    bool (*exists)(const char *path))
{
    static const char *const levels[] = {"x86-64-v4", "x86-64-v3", "x86-64-v2"};
    char path[PATH_MAX];
    if (!path_format(path, "%s/glibc-hwcaps", directory) || !exists(path))
        return;
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        if (path_format(path, "%s/glibc-hwcaps/%s/%s", directory, levels[i], name))
            exists(path);
}

/* The loader consults its cache just before the system's directories. They come last in the
 * search list, but the list does not mark them. */
static bool is_system_directory(const char *directory)
{
    return span_starts(span_of(directory), span_of("/lib")) ||
           span_starts(span_of(directory), span_of("/usr/lib"));
}

static void search_list(const Dl_serinfo *search, const char *name,
                        bool (*exists)(const char *path))
{
    char in_cache[PATH_MAX];
    bool cache_is_due = path_format(in_cache, LOADER_CACHE "/%s", name);
    for (unsigned i = 0; i < search->dls_cnt; i++) {
        char path[PATH_MAX];
        const char *directory = search->dls_serpath[i].dls_name;
        if (cache_is_due && is_system_directory(directory)) {
            cache_is_due = false;
            exists(in_cache);
        }
        search_processor_builds(directory, name, exists);
        if (path_format(path, "%s/%s", directory, name) && exists(path))
            return;
    }
    if (cache_is_due)
        exists(in_cache);
}

bool loader_search(void *opener, const char *name, bool (*exists)(const char *path))
{
    Dl_serinfo head;
    if (dlinfo(opener, RTLD_DI_SERINFOSIZE, &head) != 0)
        return false;
    Dl_serinfo *search = malloc(head.dls_size);
    if (!search)
        return false;
    *search = head;
    bool listed = dlinfo(opener, RTLD_DI_SERINFO, search) == 0;
    if (listed)
        search_list(search, name, exists);
    free(search);
    return listed;
}
