#include "server/worker/trace/destination.h"

#include <linux/magic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/base/table.h"

enum { LINK_LIMIT = 40 }; /* the kernel's limit on links in a path */

/* The place that a walk along a path has reached. */
struct walk {
    const char *real; /* free of links and dots, with "" for the root */
    dev_t device;
    long filesystem; /* the f_type of statfs() */
    bool ended;      /* `real` is not a directory, so the rest of the path fails there */
    bool personal;   /* the walk has followed a link in /proc */
};

/* The walk to a prefix of a path. Most paths share their directories, so a new path usually
 * costs a single lstat(). */
struct known_walk {
    struct table_entry entry;
    struct walk walk;
    char *path;
    char *own_real; /* the storage of `walk.real`, unless another entry owns that */
};

static struct table known_walks;
static char *own_directory;

static struct walk walk_to(struct span path, unsigned links);

static struct walk arrive_at(const char *real, const struct stat *status, struct walk from)
{
    struct walk walk = {real, status->st_dev, from.filesystem, !S_ISDIR(status->st_mode),
                        from.personal};
    struct statfs filesystem;
    if (walk.device != from.device && statfs(*real ? real : "/", &filesystem) == 0)
        walk.filesystem = filesystem.f_type;
    return walk;
}

static struct walk follow_link(const char *link, struct walk from, unsigned links)
{
    struct walk walk = from;
    walk.ended = true;
    if (from.filesystem == PROC_SUPER_MAGIC)
        walk.personal = true;
    char *text = xcalloc(PATH_MAX, 1);
    if (!walk.personal && links < LINK_LIMIT && readlink(link, text, PATH_MAX - 1) > 0) {
        const char *start = from.real;
        if (text[0] == '/')
            start = "";
        char *target = xformat("%s/%s", start, text);
        walk = walk_to(span_of(target), links + 1);
        free(target);
    }
    free(text);
    return walk;
}

static struct walk walk_one_component(struct known_walk *known, struct walk from, struct span name,
                                      unsigned links)
{
    if (from.ended || !name.size || span_is(name, "."))
        return from;
    if (span_is(name, ".."))
        return walk_to(path_parent(span_of(from.real)), links);
    struct stat status;
    known->own_real = xformat("%s/%.*s", from.real, SPAN_ARG(name));
    if (lstat(known->own_real, &status) != 0) {
        from.real = known->own_real;
        from.ended = true;
        return from;
    }
    if (S_ISLNK(status.st_mode))
        return follow_link(known->own_real, from, links);
    return arrive_at(known->own_real, &status, from);
}

/* Walks to `path`, which is absolute, or empty for the root. `links` is the number of links that
 * are being followed. */
static struct walk walk_to(struct span path, unsigned links)
{
    struct known_walk *known = table_find(&known_walks, path);
    if (known)
        return known->walk;
    known = NEW(struct known_walk);
    known->path = xstring(path);
    known->walk = (struct walk){.real = "", .ended = true}; /* what a loop of links will find */
    table_add(&known_walks, known, (struct span){known->path, path.size});
    struct stat root;
    if (path.size)
        known->walk =
            walk_one_component(known, walk_to(path_parent(path), links), path_base(path), links);
    else if (stat("/", &root) == 0)
        known->walk = arrive_at("", &root, known->walk);
    return known->walk;
}

void destinations_begin(const char *own)
{
    TABLE_FOREACH (struct known_walk, known, &known_walks) {
        table_remove(&known_walks, known);
        free(known->path);
        free(known->own_real);
        free(known);
    }
    free(own_directory);
    own_directory = xstring(span_of(walk_to(span_of(own), 0).real));
}

enum destination destination_of(const char *path)
{
    char absolute[PATH_MAX];
    if (!path_absolute(absolute, path))
        return DESTINATION_ORDINARY; /* the daemon cannot find so long a path, so no request hits */
    struct walk walk = walk_to(span_of(absolute), 0);
    if (walk.personal)
        return DESTINATION_PERSONAL;
    if (walk.filesystem == PROC_SUPER_MAGIC || walk.filesystem == SYSFS_MAGIC)
        return DESTINATION_KERNEL;
    if (path_is_under(span_of(walk.real), span_of(own_directory)))
        return DESTINATION_OWN;
    return DESTINATION_ORDINARY;
}

const char *destination_real_path(const char *absolute)
{
    const char *real = walk_to(span_of(absolute), 0).real;
    if (!*real)
        return "/";
    return real;
}
