#include "server/cache/path_resolution.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/manifest/path_state.h"

/* Counts names and links together. The limit bounds the recursion, and ends a loop of links. */
enum { DEPTH_LIMIT = 128 };

enum node_kind {
    NODE_UNWATCHED,
    NODE_DIRECTORY,
    NODE_END, /* a file or nothing; longer paths share this node's resolution */
};

/* Where a path leads, and by which steps. */
struct node {
    struct table_entry entry;
    char *path; /* as spelled, with "" for the root */
    enum node_kind kind;
    ARRAY(uint32_t) slots;
    /* For a directory: */
    char *real; /* free of links and dots */
    int descriptor;
    dev_t device;
};

static const struct node *resolve(struct resolver *resolver, struct span path, unsigned depth);

static void add_step(struct node *node, int descriptor, struct span name)
{
    XARRAY_PUSH(&node->slots, watch_slot(descriptor, name));
}

static void add_steps(struct node *node, const struct node *other)
{
    size_t count =
        other->slots.count; /* a link that leads back to itself makes the two nodes one */
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = other->slots.items[i];
        XARRAY_PUSH(&node->slots, slot);
    }
}

/* Makes `node` lead to where `other` does, by the steps that `node` has so far and then the steps
 * of `other`. */
static void become(struct node *node, const struct node *other)
{
    node->kind = other->kind;
    if (other->real)
        node->real = xstring(span_of(other->real));
    node->descriptor = other->descriptor;
    node->device = other->device;
    add_steps(node, other);
}

/* Whether the file is a program, a script, a shared library or the loader's ld.so.cache. The mode
 * does not settle that: in a tree that has been copied from Windows, every header is executable. */
static bool is_code(const char *path, const struct stat *status)
{
    struct span name = path_base(span_of(path));
    if (span_is(path_extension(name), ".so") || span_contains(name, ".so."))
        return true;
    if (!S_ISREG(status->st_mode) || !(status->st_mode & S_IXUSR))
        return false;
    char start[SELFMAG + 1] = {0};
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool has_start = read(fd, start, SELFMAG) == SELFMAG;
    close(fd);
    return has_start && (strcmp(start, ELFMAG) == 0 || span_starts(span_of(start), span_of("#!")));
}

/* Chooses whether to watch a file's open() calls too; see open_files.h. Only a file's owner can
 * learn whether the file is mapped for writing. Programs and libraries are exempt, since every
 * caller holds them open all the time. */
static enum watch_kind choose_watch(const char *path, const struct stat *status)
{
    if (S_ISDIR(status->st_mode))
        return WATCH_DIRECTORY;
    if (status->st_uid != geteuid() || is_code(path, status))
        return WATCH_FILE;
    return WATCH_FILE_AND_OPENS;
}

/* Watches the file or directory at `real`, and takes ownership of that string. `known_local` spares
 * the statfs() call. If the watch cannot be set, the node stays unwatched. */
static void watch_node(struct node *node, char *real, const struct stat *status, bool known_local)
{
    const char *path = real;
    if (!*real)
        path = "/";
    bool directory = S_ISDIR(status->st_mode);
    struct statfs filesystem;
    node->real = real;
    node->device = status->st_dev;
    if (!known_local && (statfs(path, &filesystem) != 0 || !filesystem_is_local(filesystem.f_type)))
        return;
    node->descriptor = watch_add(path, choose_watch(path, status));
    if (node->descriptor < 0)
        return;
    node->kind = directory ? NODE_DIRECTORY : NODE_END;
    add_step(node, node->descriptor, span_of(STEP_SELF));
}

static void follow_link(struct resolver *resolver, struct node *node, const struct node *directory,
                        const char *link, unsigned depth)
{
    char *text = xcalloc(PATH_MAX, 1);
    if (readlink(link, text, PATH_MAX - 1) > 0) {
        const char *start = directory->real;
        if (text[0] == '/')
            start = "";
        char *target = xformat("%s/%s", start, text);
        become(node, resolve(resolver, span_of(target), depth));
        free(target);
    }
    free(text);
}

/* Fills in `node`, whose path is that of `directory` followed by `name`. */
static void step(struct resolver *resolver, struct node *node, const struct node *directory,
                 struct span name, unsigned depth)
{
    if (directory->kind != NODE_DIRECTORY || !name.size || span_is(name, ".")) {
        become(node, directory);
        return;
    }
    add_steps(node, directory);
    if (span_is(name, "..")) {
        become(node, resolve(resolver, path_parent(span_of(directory->real)), depth));
        return;
    }
    add_step(node, directory->descriptor, name);
    char *real = xformat("%s/%.*s", directory->real, SPAN_ARG(name));
    struct stat status;
    if (lstat(real, &status) != 0) {
        if (means_absent(real, errno))
            node->kind = NODE_END;
    } else if (S_ISLNK(status.st_mode)) {
        follow_link(resolver, node, directory, real, depth);
    } else {
        watch_node(node, real, &status, status.st_dev == directory->device);
        return;
    }
    free(real);
}

static const struct node *resolve(struct resolver *resolver, struct span path, unsigned depth)
{
    static const struct node unwatched = {.kind = NODE_UNWATCHED};
    struct node *node = table_find(&resolver->nodes, path);
    if (node)
        return node; /* still NODE_UNWATCHED if a link leads back to itself */
    if (depth == DEPTH_LIMIT)
        return &unwatched;
    node = NEW(struct node);
    node->path = xstring(path);
    table_add(&resolver->nodes, node, (struct span){node->path, path.size});
    struct stat root;
    if (path.size)
        step(resolver, node, resolve(resolver, path_parent(path), depth + 1), path_base(path),
             depth + 1);
    else if (stat("/", &root) == 0)
        watch_node(node, xstring(path), &root, false);
    return node;
}

struct path_resolution *resolver_resolve(struct resolver *resolver, const char *path, bool listing)
{
    if (!watch_is_open())
        return NULL;
    const struct node *node = resolve(resolver, span_of(path), 0);
    if (node->kind != NODE_DIRECTORY && node->kind != NODE_END)
        return NULL;
    struct path_resolution *resolution =
        xcalloc(sizeof *resolution + (node->slots.count + 1) * sizeof(uint32_t), 1);
    ARRAY_FOREACH (const uint32_t, slot, &node->slots)
        resolution->slots[resolution->count++] = *slot;
    if (listing && node->kind == NODE_DIRECTORY)
        resolution->slots[resolution->count++] =
            watch_slot(node->descriptor, span_of(STEP_LISTING));
    return resolution;
}

void resolver_free(struct resolver *resolver)
{
    TABLE_FOREACH (struct node, node, &resolver->nodes) {
        table_remove(&resolver->nodes, node);
        ARRAY_FREE(&node->slots);
        free(node->real);
        free(node->path);
        free(node);
    }
}
