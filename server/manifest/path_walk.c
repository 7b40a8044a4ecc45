#include "server/manifest/path_walk.h"

#include <linux/magic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/files.h"
#include "server/base/alloc.h"

enum { LINK_LIMIT = 40 }; /* the kernel's limit on links in a path */

/* The walk to a prefix of a path. */
struct known_walk {
    struct table_entry entry;
    struct path_walk walk;
    char *path;
    char *own_real; /* the storage of `walk.real`, unless another entry owns that */
};

static struct path_walk walk_to(struct path_walker *walker, struct span path, unsigned links);

static struct path_walk arrive_at(const char *real, const struct stat *status,
                                  struct path_walk from)
{
    struct path_walk walk = {real, status->st_dev, from.filesystem, !S_ISDIR(status->st_mode),
                             from.personal};
    struct statfs filesystem;
    if (walk.device != from.device && statfs(*real ? real : "/", &filesystem) == 0)
        walk.filesystem = filesystem.f_type;
    return walk;
}

static struct path_walk follow_link(struct path_walker *walker, const char *link,
                                    struct path_walk from, unsigned links)
{
    struct path_walk walk = from;
    walk.ended = true;
    if (from.filesystem == PROC_SUPER_MAGIC)
        walk.personal = true;
    char *text = xcalloc(PATH_MAX, 1);
    if (!walk.personal && links < LINK_LIMIT && readlink(link, text, PATH_MAX - 1) > 0) {
        const char *start = from.real;
        if (text[0] == '/')
            start = "";
        char *target = xformat("%s/%s", start, text);
        walk = walk_to(walker, span_of(target), links + 1);
        free(target);
    }
    free(text);
    return walk;
}

static struct path_walk walk_one_component(struct path_walker *walker, struct known_walk *known,
                                           struct path_walk from, struct span name, unsigned links)
{
    if (from.ended || !name.size || span_is(name, "."))
        return from;
    if (span_is(name, ".."))
        return walk_to(walker, path_parent(span_of(from.real)), links);
    struct stat status;
    known->own_real = xformat("%s/%.*s", from.real, SPAN_ARG(name));
    if (lstat(known->own_real, &status) != 0) {
        from.real = known->own_real;
        from.ended = true;
        return from;
    }
    if (S_ISLNK(status.st_mode))
        return follow_link(walker, known->own_real, from, links);
    return arrive_at(known->own_real, &status, from);
}

/* Walks to `path`, which is absolute, or empty for the root. `links` is the number of links that
 * are being followed. */
static struct path_walk walk_to(struct path_walker *walker, struct span path, unsigned links)
{
    struct known_walk *known = table_find(&walker->known_walks, path);
    if (known)
        return known->walk;
    known = NEW(struct known_walk);
    known->path = xstring(path);
    known->walk =
        (struct path_walk){.real = "", .ended = true}; /* what a loop of links will find */
    table_add(&walker->known_walks, known, (struct span){known->path, path.size});
    struct stat root;
    if (path.size)
        known->walk = walk_one_component(walker, known, walk_to(walker, path_parent(path), links),
                                         path_base(path), links);
    else if (stat("/", &root) == 0)
        known->walk = arrive_at("", &root, known->walk);
    return known->walk;
}

struct path_walk path_walk_to(struct path_walker *walker, struct span path)
{
    return walk_to(walker, path, 0);
}

void path_walker_clear(struct path_walker *walker)
{
    TABLE_FOREACH (struct known_walk, known, &walker->known_walks) {
        table_remove(&walker->known_walks, known);
        free(known->path);
        free(known->own_real);
        free(known);
    }
}
