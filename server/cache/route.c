#include "server/cache/route.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/cache/sighting.h"

/* Names and links together; it bounds the recursion, and ends a loop of links. */
enum { DEPTH_LIMIT = 128 };

enum spot_kind {
    SPOT_UNWATCHED,
    SPOT_DIRECTORY,
    SPOT_END, /* a file or nothing: all paths below it share its route */
};

/* Where a path leads, and by which steps. */
struct spot {
    struct table_entry entry;
    char *path; /* as spelled, with "" for the root */
    enum spot_kind kind;
    struct buffer slots;
    /* For a directory: */
    char *real; /* free of links and dots */
    int descriptor;
    dev_t device;
};

static const struct spot *resolve(struct router *router, struct span path, unsigned depth);

static void add_step(struct spot *spot, int descriptor, struct span name)
{
    uint32_t slot = watch_slot(descriptor, name);
    buffer_append(&spot->slots, &slot, sizeof slot);
}

static void add_route(struct spot *spot, const struct spot *other)
{
    buffer_append(&spot->slots, other->slots.data, other->slots.size);
}

static void become(struct spot *spot, const struct spot *other)
{
    spot->kind = other->kind;
    spot->real = other->real ? xstring(span_of(other->real)) : NULL;
    spot->descriptor = other->descriptor;
    spot->device = other->device;
    add_route(spot, other);
}

static struct span parent_of(struct span path)
{
    struct span directory = path_directory(path);
    directory.size -= directory.size > 0;
    return directory;
}

/* Takes `real`. */
static void settle(struct spot *spot, char *real, const struct stat *status, bool known_local)
{
    const char *path = *real ? real : "/";
    bool directory = S_ISDIR(status->st_mode);
    struct statfs filesystem;
    spot->real = real;
    spot->device = status->st_dev;
    if (!known_local && (statfs(path, &filesystem) != 0 || !filesystem_is_local(filesystem.f_type)))
        return;
    spot->descriptor = watch_add(path, directory);
    if (spot->descriptor < 0)
        return;
    spot->kind = directory ? SPOT_DIRECTORY : SPOT_END;
    add_step(spot, spot->descriptor, span_of(STEP_SELF));
}

static void follow(struct router *router, struct spot *spot, const struct spot *directory,
                   const char *link, unsigned depth)
{
    char *text = xcalloc(PATH_MAX, 1);
    if (readlink(link, text, PATH_MAX - 1) > 0) {
        char *target = xformat("%s/%s", text[0] == '/' ? "" : directory->real, text);
        become(spot, resolve(router, span_of(target), depth));
        free(target);
    }
    free(text);
}

static void step(struct router *router, struct spot *spot, const struct spot *directory,
                 struct span name, unsigned depth)
{
    if (directory->kind != SPOT_DIRECTORY || !name.size || span_is(name, ".")) {
        become(spot, directory);
        return;
    }
    add_route(spot, directory);
    if (span_is(name, "..")) {
        become(spot, resolve(router, parent_of(span_of(directory->real)), depth));
        return;
    }
    add_step(spot, directory->descriptor, name);
    char *real = xformat("%s/%.*s", directory->real, SPAN_ARG(name));
    struct stat status;
    if (lstat(real, &status) != 0) {
        spot->kind = means_absent(real, errno) ? SPOT_END : SPOT_UNWATCHED;
    } else if (S_ISLNK(status.st_mode)) {
        follow(router, spot, directory, real, depth);
    } else {
        settle(spot, real, &status, status.st_dev == directory->device);
        return;
    }
    free(real);
}

static const struct spot *resolve(struct router *router, struct span path, unsigned depth)
{
    static const struct spot unwatched = {.kind = SPOT_UNWATCHED};
    struct spot *spot = table_find(&router->spots, path);
    if (spot)
        return spot; /* still SPOT_UNWATCHED if a link leads back to itself */
    if (depth == DEPTH_LIMIT)
        return &unwatched;
    spot = NEW(struct spot);
    spot->path = xstring(path);
    table_add(&router->spots, spot, (struct span){spot->path, path.size});
    struct stat root;
    if (path.size)
        step(router, spot, resolve(router, parent_of(path), depth + 1), path_base(path), depth + 1);
    else if (stat("/", &root) == 0)
        settle(spot, xstring(path), &root, false);
    return spot;
}

struct route *router_find(struct router *router, const char *path, bool listing)
{
    if (!watch_is_open())
        return NULL;
    const struct spot *spot = resolve(router, span_of(path), 0);
    if (spot->kind == SPOT_UNWATCHED)
        return NULL;
    struct span slots = xspan(&spot->slots);
    struct route *route = xcalloc(sizeof *route + slots.size + sizeof(uint32_t), 1);
    memcpy(route->slots, slots.data, slots.size);
    route->count = (uint32_t)(slots.size / sizeof(uint32_t));
    if (listing && spot->kind == SPOT_DIRECTORY)
        route->slots[route->count++] = watch_slot(spot->descriptor, span_of(STEP_LISTING));
    return route;
}

void router_free(struct router *router)
{
    TABLE_FOREACH (struct spot, spot, &router->spots) {
        table_remove(&router->spots, spot);
        buffer_free(&spot->slots);
        free(spot->real);
        free(spot->path);
        free(spot);
    }
}
