#include "server/worker/snapshot/late_name.h"

#include <assert.h>
#include <unistd.h>

#include "common/files.h"
#include "server/worker/snapshot/inherited_trace.h"
#include "server/worker/snapshot/ops.h"
#include "server/worker/snapshot/report.h"

#define STEM_START PLACEHOLDER "name"

static struct {
    const struct backend *backend;
    const struct snapshot_ops *ops;
    const struct request *request;
    struct span given; /* the name that the compiler has, once the name is no longer waiting */
    struct naming naming;
    bool is_waiting;
} name;

static _Noreturn void decline_for_file(void)
{
    report_obstacle(OBSTACLE_NAME, 0, NULL, "a file has the program's name");
}

/* Returns whether a file with the program's name could change the result. NVRTC looks for such a
 * file, and may use the file's modification time or inode. */
static bool file_matters(void)
{
    return name.backend->is_in_memory &&
           (name.request->traits & TRAIT_TIMES ||
            !name.backend->is_in_memory(name.request, name.request->name, (struct span){0}));
}

static bool can_wait(void)
{
    return name.naming.parts.stem.size &&
           !(file_matters() && access(xstring(name.request->name), F_OK) == 0);
}

static char *base_name_with(struct span stem)
{
    return xformat("%.*s%.*s", SPAN_ARG(stem), SPAN_ARG(name.naming.parts.extension));
}

struct span name_begin(const struct backend *backend, const struct request *request, bool may_wait)
{
    name.backend = backend;
    name.ops = snapshot_ops_for(request->toolchain.compiler);
    name.request = request;
    name.naming.parts = name_split(request->name);
    name.naming.placeholder =
        span_of(xformat(STEM_START "%0*d", (int)(STEM_LIMIT - strlen(STEM_START)), 0));
    name.is_waiting = may_wait && can_wait();
    if (!name.is_waiting) {
        name.given = request->name;
        return name.given;
    }
    return span_of(xformat("%.*s%s", SPAN_ARG(name.naming.parts.directory),
                           base_name_with(name.naming.placeholder)));
}

void name_adopt(const struct request *request)
{
    name.request = request;
    name.naming.parts = name_split(request->name);
    if (!name.is_waiting && !span_equal(name.given, request->name))
        report_unfit("the snapshot has another name");
    if (name.is_waiting && !can_wait())
        decline_for_file();
}

bool name_is_waiting(void)
{
    return name.is_waiting;
}

/* Returns whether the base name `base` is `stem` followed by the program's extension. */
static bool has_stem(struct span base, struct span stem)
{
    return stem.size && span_starts(base, stem) &&
           span_equal(span_from(base, stem.size), name.naming.parts.extension);
}

/* A header may include the program by its real name. The compiler knows the program only by the
 * placeholder, and so would look on the disk instead. */
void name_observe(const char *path)
{
    struct span base = path_base(span_of(path));
    if (has_stem(base, name.naming.placeholder))
        name.naming.path = xstring(span_of(path));
    else if (name.naming.path && has_stem(base, name.naming.parts.stem))
        report_obstacle(OBSTACLE_NAME, 0, NULL, "the compiler looks for the program's file");
}

void name_check_unused(int line)
{
    if (name.is_waiting && !name.ops->can_rename(&name.naming))
        report_obstacle(OBSTACLE_NAME, line, NULL, "the text so far uses the name");
}

/* Corrects the trace, as if the compiler had looked for the real name wherever it has looked for
 * the placeholder. */
static void stop_waiting(void)
{
    assert(name.is_waiting);
    bool has_file;
    if (!trace_rename(base_name_with(name.naming.placeholder),
                      base_name_with(name.naming.parts.stem), &has_file) ||
        (has_file && file_matters()))
        decline_for_file();
    name.is_waiting = false;
    name.given = name.request->name;
}

char *name_give(char *end)
{
    stop_waiting();
    return name.ops->rename(&name.naming, end);
}

void name_conclude(struct result *result)
{
    struct buffer log = {0};
    if (name.is_waiting)
        stop_waiting();
    buffer_append_replacing(&log, result->log, name.naming.placeholder.data,
                            name.naming.parts.stem);
    result->log = xspan(&log);
}
