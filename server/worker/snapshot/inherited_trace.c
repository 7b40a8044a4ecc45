#include "server/worker/snapshot/inherited_trace.h"

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/manifest/real_path.h"
#include "server/worker/snapshot/report.h"
#include "server/worker/trace/destination.h"

/* Returns the trace's dependency at `index`, or NULL past the end. The pointer lasts only until
 * the next trace_add(), which may move the array. */
static struct dependency *dependency_at(size_t index)
{
    struct manifest manifest = trace_manifest(trace_so_far());
    if (index >= manifest.count)
        return NULL;
    return &manifest.dependencies[index];
}

static bool is_outside_snapshot(const struct dependency *dependency, const char *name)
{
    (void)name;
    return !dependency->is_staged;
}

static bool has_base_name(const struct dependency *dependency, const char *name)
{
    return span_is(path_base(span_of(dependency->path)), name);
}

/* Returns whether the stopped compiler's knowledge of a path agrees with the path's state `now`.
 * This is stricter than the check of a cached result. A file must still be the same inode,
 * because the compiler remembers #pragma once by inode. A file that the compiler has examined
 * but not read must be wholly unchanged, because the compiler may have kept the file's size. */
static bool still_holds(const struct dependency *dependency, const struct path_state *now,
                        bool timed)
{
    const struct path_state *then = &dependency->state;
    if (path_is_under(span_of(dependency->path), span_of(TEMPORARY_ALIAS_TRACED)))
        return true; /* each job has its own copy of the temporary files */
    if (now->kind == PATH_ABSENT && destination_of(dependency->path) == DESTINATION_PERSONAL)
        return false; /* the path may exist for the caller, though not for the worker */
    if (dependency_mismatch(dependency, now, timed))
        return false;
    if (then->kind == PATH_FILE && !then->hashed)
        return stamp_equal(&now->stamp, &then->stamp);
    return stamp_same_file(&now->stamp, &then->stamp);
}

/* GCC puts the real paths of headers in its output, and a search of PATH needs execute bits. */
static bool has_same_details(const struct dependency *dependency, const struct path_state *now)
{
    if (now->executable != dependency->state.executable)
        return false;
    if (dependency->details.real_path == REAL_PATH_UNKNOWN)
        return true;
    char absolute[PATH_MAX];
    return path_absolute(absolute, dependency->path) &&
           real_path_digest(span_of(absolute), span_of(destination_real_path(absolute))) ==
               dependency->details.real_path;
}

void trace_keep_staged(const char *scratch)
{
    trace_forget(is_outside_snapshot, NULL);
    destinations_begin(scratch);
    struct dependency *dependency;
    for (size_t i = 0; (dependency = dependency_at(i)); i++)
        dependency->is_inherited = true;
}

static const char *find_change(enum trace_strictness strictness, bool rehash)
{
    bool timed = strictness != CHECK_CONTENTS;
    struct dependency *dependency;
    for (size_t i = 0; (dependency = dependency_at(i)); i++) {
        if (!dependency->is_staged)
            continue;
        const struct path_state *known = &dependency->state;
        /* A plain compile goes by the stamps of programs and libraries too, which are large. */
        if (rehash && !dependency->is_code)
            known = NULL;
        struct path_state now =
            path_state_of_path(dependency->path, dependency->state.hashed, known);
        if (!still_holds(dependency, &now, timed) ||
            (strictness == CHECK_DETAILS && !has_same_details(dependency, &now)))
            return dependency->path;
        dependency->state = now;
    }
    return trace_so_far()->changed_path;
}

void trace_require_same_files(enum trace_strictness strictness, bool rehash)
{
    const char *changed = find_change(strictness, rehash);
    if (changed)
        report_obstacle(OBSTACLE_STALE, 0, NULL, xformat("%s has changed", changed));
}

bool trace_has_found_in(struct span directory)
{
    const struct dependency *dependency;
    for (size_t i = 0; (dependency = dependency_at(i)); i++)
        if (dependency->is_staged && dependency->state.kind != PATH_ABSENT &&
            (dependency->path[0] != '/' || path_is_under(span_of(dependency->path), directory)))
            return true;
    return false;
}

bool trace_move(struct span from, struct span to)
{
    for (size_t i = 0, count = trace_manifest(trace_so_far()).count; i < count; i++) {
        struct dependency moved = *dependency_at(i);
        if (!moved.is_staged || !path_is_under(span_of(moved.path), from))
            continue;
        const char *rest = moved.path + from.size;
        moved.path = xformat("%.*s/%s", SPAN_ARG(to), rest + strspn(rest, "/"));
        if (moved.state.kind != PATH_ABSENT ||
            path_state_of_path(moved.path, false, NULL).kind != PATH_ABSENT)
            return false;
        trace_add(&moved);
    }
    return true;
}

bool trace_rename(const char *from, const char *to, bool *has_file)
{
    size_t count = trace_manifest(trace_so_far()).count;
    *has_file = false;
    for (size_t i = 0; i < count; i++)
        if (dependency_at(i)->is_staged && has_base_name(dependency_at(i), to))
            return false;
    for (size_t i = 0; i < count; i++) {
        struct dependency real = *dependency_at(i);
        if (!has_base_name(&real, from))
            continue;
        real.path = xformat("%.*s%s", SPAN_ARG(path_directory(span_of(real.path))), to);
        real.state = path_state_of_path(real.path, false, NULL);
        if (real.state.kind == PATH_OTHER || destination_of(real.path) != DESTINATION_ORDINARY)
            return false;
        if (real.state.kind != PATH_ABSENT)
            *has_file = true;
        trace_add(&real);
    }
    trace_forget(has_base_name, from);
    return true;
}
