#include "server/worker/portable.h"

#include <ctype.h>

#include "common/files.h"
#include "protocol/content.h"
#include "server/base/alloc.h"
#include "server/manifest/base_dirs.h"
#include "server/worker/compilers/code_search.h"
#include "server/worker/file_macros.h"

/* A directory that the request has the compiler look in. */
struct root {
    struct span path;
    size_t base;
};

struct inquiry {
    const struct request *request;
    struct spans bases;
    struct buffer roots;
    base_dir_set named;   /* by the request, and so portable in its key */
    base_dir_set used;    /* by that, or by the manifest */
    const char *obstacle; /* the first, in words */
};

static void note_obstacle(struct inquiry *inquiry, const char *words)
{
    if (!inquiry->obstacle)
        inquiry->obstacle = words;
}

static bool moves(const struct inquiry *inquiry, struct span path)
{
    return base_dir_of(inquiry->bases, path) < inquiry->bases.count;
}

/* ---- Paths. ---- */

static void add_root(void *context, struct span path, enum path_site site, struct buffer *out)
{
    struct inquiry *inquiry = context;
    struct root root = {site == SITE_DIRECTORY ? path : path_directory(path),
                        base_dir_of(inquiry->bases, path)};
    buffer_append(&inquiry->roots, &root, sizeof root);
    buffer_append(out, path.data, path.size);
}

static bool moves_with_its_root(const struct inquiry *inquiry, struct span path, size_t base)
{
    struct span all = xspan(&inquiry->roots);
    const struct root *roots = (const void *)all.data;
    bool rooted = false;
    for (size_t i = 0; i < all.size / sizeof *roots; i++) {
        if (!path_is_under(path, roots[i].path))
            continue;
        if (roots[i].base != base)
            return false;
        rooted = true;
    }
    return rooted;
}

/* NVRTC compares directories by their identity, and takes any ".." out of their names first. */
static bool needs_root(const struct dependency *dependency)
{
    return dependency->state.kind != PATH_DIRECTORY || dependency->state.hashed;
}

static const char *portable_path(struct inquiry *inquiry, const char *path, bool rooted)
{
    struct buffer portable = {0};
    size_t base = base_dir_of(inquiry->bases, span_of(path));
    if (span_contains(span_of(path), BASE_DIR_ROOT))
        note_obstacle(inquiry, xformat("%s looks portable as it is", path));
    if (base == inquiry->bases.count)
        return path;
    if (rooted && !moves_with_its_root(inquiry, span_of(path), base))
        note_obstacle(inquiry, xformat("%s might not move with its base directory", path));
    inquiry->used |= (base_dir_set)1 << base;
    base_dir_append_portable(inquiry->bases, base, span_of(path), &portable);
    return xspan(&portable).data;
}

/* Under a key that they can make too, releases that know no portable paths must find it stale. They
 * would, but for a manifest of nothing but absences. */
static void add_guards(struct inquiry *inquiry, struct manifest *portable)
{
    for (size_t base = 0; base < inquiry->bases.count; base++) {
        if (!(inquiry->used & (base_dir_set)1 << base))
            continue;
        char *path = xstring(inquiry->bases.items[base]);
        portable->dependencies[portable->count++] = (struct dependency){
            xformat(BASE_DIR_ROOT "%zu", base + 1), .state = path_state_of_path(path, false, NULL)};
    }
    manifest_link(portable);
}

static struct manifest portable_manifest(struct inquiry *inquiry, const struct manifest *real)
{
    struct manifest portable = *real;
    portable.portable = true;
    portable.dependencies = xcalloc(real->count + BASE_DIR_LIMIT, sizeof(struct dependency));
    for (size_t i = 0; i < real->count; i++) {
        portable.dependencies[i] = real->dependencies[i];
        portable.dependencies[i].path =
            portable_path(inquiry, real->dependencies[i].path, needs_root(&real->dependencies[i]));
    }
    if (real->directory)
        portable.directory = portable_path(inquiry, real->directory, true);
    if (!inquiry->named)
        add_guards(inquiry, &portable);
    return portable;
}

/* ---- Texts. ---- */

static bool continues_name(struct span rest)
{
    return rest.size &&
           (isalnum((unsigned char)rest.data[0]) || rest.data[0] == '_' || rest.data[0] == '-');
}

/* Where a base directory is first named in `text`; or NULL. */
static const char *find_mention(const struct inquiry *inquiry, struct span text)
{
    const char *first = NULL;
    for (size_t i = 0; i < inquiry->bases.count; i++) {
        struct span base = inquiry->bases.items[i];
        struct span rest = inquiry->used & (base_dir_set)1 << i ? text : span_of("");
        const char *found = NULL;
        while (rest.size && (found = memmem(rest.data, rest.size, base.data, base.size)) &&
               continues_name(span_from(rest, (size_t)(found - rest.data) + base.size)))
            rest = span_from(rest, (size_t)(found - rest.data) + 1);
        if (found && (!first || found < first))
            first = found;
    }
    return first;
}

static bool text_moves(const struct inquiry *inquiry, const struct compiled_text *text)
{
    switch (text->origin) {
    case TEXT_SOURCE:
        return moves(inquiry, inquiry->request->name);
    case TEXT_IN_MEMORY:
        return true;
    case TEXT_OPTION:
        return false;
    case TEXT_FILE:
        break;
    }
    return moves(inquiry, text->title);
}

static void examine_texts(struct inquiry *inquiry, const struct request *portable,
                          const struct manifest *real)
{
    if (inquiry->obstacle)
        return;
    struct compiled_texts texts = compiled_texts_gather(portable, real);
    if (texts.changed)
        note_obstacle(inquiry, xformat("%s changed after the compile", texts.changed));
    for (size_t i = 0; i < texts.count; i++) {
        struct compiled_text *text = &texts.items[i];
        text->moves = text_moves(inquiry, text);
        if (find_mention(inquiry, text->text))
            note_obstacle(inquiry, xformat("%.*s names a base directory", SPAN_ARG(text->title)));
    }
    if (!inquiry->obstacle)
        inquiry->obstacle = file_macros_find_use(portable->toolchain.compiler, &texts);
}

/* ---- The result. ---- */

static void examine_outputs(struct inquiry *inquiry, const struct result *result)
{
    bool found = find_mention(inquiry, result->printed) || find_mention(inquiry, result->message);
    for (size_t kind = 0; kind < OUTPUT_COUNT; kind++)
        found |= find_mention(inquiry, result->outputs[kind]) != NULL;
    for (size_t i = 0; i < inquiry->bases.count; i++)
        found |= ptx_holds_string(result->outputs[OUTPUT_PTX], inquiry->bases.items[i]);
    for (size_t i = 0; i < result->files.count; i++)
        found |= find_mention(inquiry, result->files.items[i].bytes) != NULL;
    if (found)
        note_obstacle(inquiry, "its code holds a path");
}

/* nvcc names what is private to a source after a hash of its path. A host object has such names as
 * a rule. They matter there if a program can ask for a type's name, or if a seed makes the hash all
 * that tells two objects apart. A fatbin may be compressed. */
static void examine_private_names(struct inquiry *inquiry, const struct result *result)
{
    for (size_t i = 0; i < result->files.count && moves(inquiry, inquiry->request->real_name);
         i++) {
        struct span bytes = result->files.items[i].bytes;
        enum content content = content_of(bytes);
        if (content == CONTENT_FATBIN)
            note_obstacle(inquiry, "a fatbin may hold a hash of the source's path");
        bool names_matter = content != CONTENT_OBJECT || span_contains(bytes, "_ZTS") ||
                            inquiry->request->traits & TRAIT_SEEDED;
        if (content == CONTENT_OBJECT && inquiry->request->traits & TRAIT_SEEDED &&
            inquiry->request->traits & TRAIT_RELOCATABLE)
            note_obstacle(inquiry, "its module id holds a hash of the source's path");
        if (names_matter &&
            (span_contains(bytes, "_INTERNAL_") || span_contains(bytes, "_GLOBAL__N_") ||
             span_contains(bytes, "__nv_static_")))
            note_obstacle(inquiry, "its code holds a hash of the source's path");
    }
}

static struct span portable_depfile(struct inquiry *inquiry, struct span text)
{
    struct buffer depfile = {0};
    if (span_contains(text, BASE_DIR_ROOT))
        note_obstacle(inquiry, "its depfile looks portable as it is");
    /* A line is an indented path; or the target, a path and a colon between; or a path and a colon.
     */
    while (text.size) {
        size_t before = text.size;
        struct span line = span_cut(&text, '\n');
        line.size = before - text.size;
        const char *slash = memchr(line.data, '/', line.size);
        size_t start = slash ? (size_t)(slash - line.data) : 0;
        struct buffer path = {0};
        buffer_append_replacing(&path, span_from(line, start), "\\ ", span_of(" "));
        bool is_absolute = slash && (!start || line.data[start - 1] == ' ');
        size_t base =
            is_absolute ? base_dir_of(inquiry->bases, xspan(&path)) : inquiry->bases.count;
        if (base < inquiry->bases.count) {
            struct buffer escaped = {0};
            buffer_append_replacing(&escaped, inquiry->bases.items[base], " ", span_of("\\ "));
            buffer_append(&depfile, line.data, start);
            base_dir_append_portable(inquiry->bases, base, inquiry->bases.items[base], &depfile);
            line = span_from(line, start + escaped.size);
        }
        buffer_append(&depfile, line.data, line.size);
    }
    return xspan(&depfile);
}

/* Whether what follows this start of a line is the name of a file. It is not in a directive that
 * the log quotes, where the place of the caret below would depend on the path's length. */
static bool leads_to_name(struct span before)
{
    if (!before.size)
        return true;
    size_t indent = 0;
    while (indent < before.size && strchr(" \t|0123456789", before.data[indent]))
        indent++;
    return strchr(" \"'", before.data[before.size - 1]) && indent + 1 < before.size &&
           !span_contains(before, "#") && !span_contains(before, "__has_include");
}

static void append_portable_line(struct inquiry *inquiry, struct span line, struct buffer *log)
{
    for (const char *found; (found = find_mention(inquiry, line));) {
        struct span before = {line.data, (size_t)(found - line.data)};
        line = span_from(line, before.size);
        size_t base = base_dir_of(inquiry->bases, line);
        if (base == inquiry->bases.count || !leads_to_name(before)) {
            note_obstacle(inquiry, "its log quotes a path");
            return;
        }
        buffer_append(log, before.data, before.size);
        base_dir_append_portable(inquiry->bases, base, inquiry->bases.items[base], log);
        line = span_from(line, inquiry->bases.items[base].size);
    }
    buffer_append(log, line.data, line.size);
}

static struct span portable_log(struct inquiry *inquiry, struct span real)
{
    struct buffer log = {0};
    if (span_contains(real, BASE_DIR_ROOT))
        note_obstacle(inquiry, "its log looks portable as it is");
    while (real.size) {
        size_t before = real.size;
        struct span line = span_cut(&real, '\n');
        line.size = before - real.size;
        append_portable_line(inquiry, line, &log);
    }
    return xspan(&log);
}

void portable_conclude(const struct worker *worker, const struct request *request,
                       struct result *result, struct manifest *manifest)
{
    if (!request->base_dirs.count || !request_can_move(request))
        return;
    struct inquiry inquiry = {.request = request, .bases = request->base_dirs};
    struct request portable = *request;
    msgpack_zone *arena = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    if (!arena)
        out_of_memory();
    inquiry.used = inquiry.named = request_make_portable(&portable, arena);
    struct request searched = *request;
    if (inquiry.named)
        request_respell(&searched, arena, add_root, &inquiry);
    /* What a compiler finds beside itself stays with it, wherever the caller stands. */
    if (worker->makes_paths_absolute && moves(&inquiry, request->cwd) &&
        !path_is_under(request->toolchain.library, request->cwd))
        add_root(&inquiry, request->cwd, SITE_DIRECTORY, &(struct buffer){0});

    struct manifest moved = portable_manifest(&inquiry, manifest);
    if (!inquiry.used)
        return;
    examine_outputs(&inquiry, result);
    examine_private_names(&inquiry, result);
    struct span log = portable_log(&inquiry, result->log);
    struct span depfile = portable_depfile(&inquiry, result->depfile);
    examine_texts(&inquiry, &portable, manifest);
    if (!inquiry.obstacle) {
        *manifest = moved;
        result->log = log;
        result->depfile = depfile;
    } else if (inquiry.named) {
        manifest->pin = (struct pin){inquiry.named, base_dirs_digest(inquiry.bases, inquiry.named),
                                     inquiry.obstacle};
    }
}
