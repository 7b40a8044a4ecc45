#include "server/worker/portable_manifest.h"

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/base/table.h"

#define SEVERAL_BASES SIZE_MAX

struct root {
    struct table_entry entry;
    size_t
        base; /* the index of the root's base directory, as from base_dir_of(); or SEVERAL_BASES */
};

struct rewriter {
    struct portability *portability;
    struct table roots; /* by path, without a final slash */
};

/* A callback for request_respell(), which notes a root for `path` and leaves `path` unchanged. */
static void add_root(void *context, struct span path, enum path_site site, struct buffer *out)
{
    struct rewriter *rewriter = context;
    size_t base = base_dir_of(rewriter->portability->bases, path);
    struct span directory = path;
    if (site != SITE_DIRECTORY)
        directory = path_directory(path);
    while (directory.size && directory.data[directory.size - 1] == '/')
        directory.size--;
    struct root *root = table_find(&rewriter->roots, directory);
    if (!root) {
        root = NEW(struct root);
        root->base = base;
        table_add(&rewriter->roots, root, directory);
    } else if (root->base != base) {
        root->base = SEVERAL_BASES;
    }
    buffer_append(out, path.data, path.size);
}

static void find_roots(struct rewriter *rewriter, bool makes_paths_absolute, msgpack_zone *arena)
{
    const struct request *request = rewriter->portability->request;
    struct request copy = *request;
    if (rewriter->portability->named)
        request_respell(&copy, arena, add_root, rewriter);
    /* The working directory is a root too, unless the compiler is installed below it. The files
     * that a compiler finds beside itself do not move with the caller. */
    if (makes_paths_absolute && portability_moves(rewriter->portability, request->cwd) &&
        !path_is_under(request->toolchain.library, request->cwd))
        add_root(rewriter, request->cwd, SITE_DIRECTORY, &(struct buffer){0});
}

/* Returns whether `path` is below at least one root, and every such root is in the base
 * directory `base`. */
static bool moves_with_its_root(const struct rewriter *rewriter, struct span path, size_t base)
{
    bool has_root = false;
    for (size_t end = 0; end <= path.size; end++) {
        if (end < path.size && path.data[end] != '/')
            continue;
        const struct root *root = table_find(&rewriter->roots, (struct span){path.data, end});
        if (!root)
            continue;
        if (root->base != base)
            return false;
        has_root = true;
    }
    return has_root;
}

/* A directory that the compiler has only examined needs no root. NVRTC examines directories to
 * compare their identities, and first takes any ".." out of their names. */
static bool needs_root(const struct dependency *dependency)
{
    return dependency->state.kind != PATH_DIRECTORY || dependency->state.hashed;
}

/* Returns the portable form of `path`, or `path` itself if that is in no base directory. */
static const char *portable_path(struct rewriter *rewriter, const char *path, bool must_have_root)
{
    struct portability *portability = rewriter->portability;
    struct buffer portable = {0};
    size_t base = base_dir_of(portability->bases, span_of(path));
    if (span_contains(span_of(path), BASE_DIR_ROOT))
        portability_rule_out(portability, xformat("%s looks portable as it is", path));
    if (base == portability->bases.count)
        return path;
    if (must_have_root && !moves_with_its_root(rewriter, span_of(path), base))
        portability_rule_out(portability,
                             xformat("%s might not move with its base directory", path));
    portability->used |= (base_dir_set)1 << base;
    base_dir_append_portable(portability->bases, base, span_of(path), &portable);
    return xspan(&portable).data;
}

/* Adds each used base directory to the manifest as a dependency.
 *
 * If the request names no base directory, then a release that knows no portable paths computes
 * the same key, and must find the entry stale. Such a release finds every portable path absent.
 * So it would accept a manifest whose portable paths are all absences, but not a manifest that
 * needs a base directory to exist. */
static void add_guards(const struct portability *portability, struct manifest *portable)
{
    for (size_t base = 0; base < portability->bases.count; base++) {
        if (!(portability->used & (base_dir_set)1 << base))
            continue;
        char *path = xstring(portability->bases.items[base]);
        portable->dependencies[portable->count++] = (struct dependency){
            xformat(BASE_DIR_ROOT "%zu", base + 1), .state = path_state_of_path(path, false, NULL)};
    }
    manifest_link(portable);
}

struct manifest portable_manifest(struct portability *portability, const struct manifest *real,
                                  bool makes_paths_absolute, msgpack_zone *arena)
{
    struct rewriter rewriter = {.portability = portability};
    find_roots(&rewriter, makes_paths_absolute, arena);
    struct manifest portable = *real;
    portable.portable = true;
    portable.dependencies = xcalloc(real->count + BASE_DIR_LIMIT, sizeof(struct dependency));
    for (size_t i = 0; i < real->count; i++) {
        portable.dependencies[i] = real->dependencies[i];
        portable.dependencies[i].path = portable_path(&rewriter, real->dependencies[i].path,
                                                      needs_root(&real->dependencies[i]));
    }
    if (real->directory)
        portable.directory = portable_path(&rewriter, real->directory, true);
    if (!portability->named)
        add_guards(portability, &portable);
    TABLE_FOREACH (struct root, root, &rewriter.roots) {
        table_remove(&rewriter.roots, root);
        free(root);
    }
    return portable;
}
