#include "server/cache/old_releases/first_release.h"

#include <stdlib.h>

#include "server/base/table.h"
#include "server/base/task.h"
#include "server/cache/old_releases/library_imports.h"
#include "server/cache/old_releases/source_signs.h"
#include "server/manifest/loader_cache.h"

/* One reading of a set of files, and what the files showed. */
struct scan {
    struct table_entry entry;
    struct digest id; /* stands for the contents of the files */
    struct task task;
    bool is_done;
    struct waitlist waiters;

    /* Of an entry's headers. */
    struct checked_manifest *checked;
    char *cwd;
    unsigned signs; /* see enum sign */

    /* Of a compiler's libraries. */
    ARRAY(struct dependency) libraries; /* each owns its path */
    bool has_unhooked_call;
};

static struct table header_scans;
static struct table library_scans;

static struct scan *add_scan(struct table *scans, const struct digest *id)
{
    struct scan *scan = NEW(struct scan);
    scan->id = *id;
    TAILQ_INIT(&scan->waiters);
    table_add(scans, scan, digest_span(&scan->id));
    return scan;
}

/* Frees all of the scan but its findings. */
static void on_scanned(struct task *task)
{
    struct scan *scan = CONTAINER_OF(task, struct scan, task);
    release(scan->checked);
    free(scan->cwd);
    ARRAY_FOREACH (struct dependency, library, &scan->libraries)
        free((char *)library->path);
    ARRAY_FREE(&scan->libraries);
    scan->is_done = true;
    waitlist_wake(&scan->waiters);
}

static void read_headers(struct task *task)
{
    struct scan *scan = CONTAINER_OF(task, struct scan, task);
    scan->signs = signs_in_headers(checked_manifest_contents(scan->checked), scan->cwd);
}

/* Returns the scan of the manifest's headers, which is started if there is none. */
static struct scan *scan_headers(struct checked_manifest *checked, struct span cwd)
{
    struct scan *scan = table_find(&header_scans, digest_span(checked_manifest_id(checked)));
    if (scan)
        return scan;
    scan = add_scan(&header_scans, checked_manifest_id(checked));
    scan->checked = retain(checked);
    scan->cwd = xstring(cwd);
    task_on_pool(&scan->task, read_headers, on_scanned);
    return scan;
}

static void read_libraries(struct task *task)
{
    struct scan *scan = CONTAINER_OF(task, struct scan, task);
    ARRAY_FOREACH (const struct dependency, library, &scan->libraries)
        if (library_may_escape_first_hooks(library))
            scan->has_unhooked_call = true;
}

/* A toolchain's files also include the paths at which the loader found nothing, and rows of the
 * loader's cache. */
static bool is_library(const struct dependency *file)
{
    return file->state.kind == PATH_FILE && !loader_cache_library(file->path).data;
}

/* Returns the scan of the compiler's libraries, which is started if there is none. `files` is NULL
 * for a compiler that runs in the caller. */
static struct scan *scan_libraries(const struct manifest *files)
{
    static const struct manifest no_files;
    if (!files)
        files = &no_files;
    struct hasher hasher;
    hasher_begin(&hasher);
    for (size_t i = 0; i < files->count; i++)
        if (is_library(&files->dependencies[i]))
            hasher_add(&hasher, digest_span(&files->dependencies[i].state.digest));
    struct digest id = hasher_end(&hasher);
    struct scan *scan = table_find(&library_scans, digest_span(&id));
    if (scan)
        return scan;

    scan = add_scan(&library_scans, &id);
    for (size_t i = 0; i < files->count; i++) {
        struct dependency library = files->dependencies[i];
        if (!is_library(&library))
            continue;
        library.path = xstring(span_of(library.path));
        XARRAY_PUSH(&scan->libraries, library);
    }
    task_on_pool(&scan->task, read_libraries, on_scanned);
    return scan;
}

/* Returns 1208 for the title "NVRTC 12.8", and 0 for any other compiler than NVRTC. */
static long nvrtc_release(const char *title)
{
    struct span prefix = span_of("NVRTC ");
    if (!span_starts(span_of(title), prefix))
        return 0;
    char *end;
    long release = strtol(title + prefix.size, &end, 10) * 100;
    if (*end == '.')
        release += strtol(end + 1, NULL, 10);
    return release;
}

static bool any_contains(struct spans list, const char *text)
{
    for (size_t i = 0; i < list.count; i++)
        if (span_contains(list.items[i], text))
            return true;
    return false;
}

static bool asks_for_lto(const struct request *request)
{
    return any_contains(request->options, "-dlto") ||
           any_contains(request->options, "-dlink-time-opt");
}

static const char *fault_for(const struct requester *requester, bool has_unhooked_call,
                             unsigned signs)
{
    enum {
        FIRST_WITH_GET_LTOIR = 1200, /* before this, the function had another name */
        FIRST_WITH_PCH = 1208,
        FIRST_TO_LOSE_PACKING = 1301, /* in a precompiled header */
    };
    const struct request *request = requester->request;
    long nvrtc = nvrtc_release(requester->toolchain->title);
    if (has_unhooked_call)
        return "did not see all of this compiler's file calls";
    if (signs & (SIGN_SYSTEM_PATH | SIGN_UNREAD))
        return "did not track paths that start with /dev, /proc or /sys";
    if (signs & SIGN_ALIAS && nvrtc >= FIRST_WITH_PCH)
        return "could read a header twice in spite of #pragma once";
    if (signs & SIGN_PACKING && nvrtc >= FIRST_TO_LOSE_PACKING)
        return "could lose a #pragma pack";
    if (nvrtc && nvrtc < FIRST_WITH_GET_LTOIR && asks_for_lto(request))
        return "did not collect this NVRTC's LTO IR";
    if (request->links && request->toolchain.compiler->id == COMPILER_HIPRTC &&
        any_contains(request->toolchain.environment, "HIPRTC_LINK_OPTIONS_APPEND="))
        return "gave HIPRTC_LINK_OPTIONS_APPEND to the wrong step";
    return NULL;
}

bool first_release_fault(struct checked_manifest *checked, const struct requester *requester,
                         struct waiter *waiter, const char **fault)
{
    struct scan *headers = scan_headers(checked, requester->cwd);
    struct scan *libraries = scan_libraries(requester->toolchain->files);
    if (!headers->is_done) {
        waitlist_park(&headers->waiters, waiter, "a file system with its headers");
        return false;
    }
    if (!libraries->is_done) {
        waitlist_park(&libraries->waiters, waiter, "a file system with its compiler");
        return false;
    }
    *fault = fault_for(requester, libraries->has_unhooked_call,
                       headers->signs | signs_in_request(requester->request));
    return true;
}
