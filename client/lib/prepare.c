#include "client/lib/prepare.h"

#include <assert.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/lib/builder.h"
#include "client/lib/connect.h"
#include "client/lib/record.h"
#include "client/lib/result.h"
#include "client/lib/scratch_name.h"
#include "common/files.h"
#include "common/path_list.h"
#include "common/remote_address.h"

enum { ARENA_CHUNK = 1024 - 64 };

struct preparation {
    msgpack_zone arena; /* holds, or frees, all that the request points to */
    struct found_library *found;
    struct span cwd;
    struct spans base_dirs;
    bool std_headers; /* for every source */
    bool exact_names; /* no name is a scratch name */
    wj_status status;
    struct error *error;
};

/* For a failure whose words are in the error already. */
static bool fail(struct preparation *preparation, wj_status status)
{
    preparation->status = status;
    return false;
}

static bool out_of_memory(struct preparation *preparation)
{
    error_set(preparation->error, ERROR_SERVICE, "out of memory");
    return fail(preparation, WJ_ERROR_MEMORY);
}

static void *allocate(struct preparation *preparation, size_t size)
{
    void *memory = msgpack_zone_malloc(&preparation->arena, size);
    if (!memory)
        out_of_memory(preparation);
    return memory;
}

static bool add(struct preparation *preparation, struct spans *list, struct span item)
{
    return arena_add(&preparation->arena, list, item) || out_of_memory(preparation);
}

static bool join(struct preparation *preparation, const struct span parts[JOINED_PARTS],
                 struct span *out)
{
    return arena_join(&preparation->arena, parts, out) || out_of_memory(preparation);
}

/* ---- The toolchain. ---- */

static int by_text(const void *a, const void *b)
{
    return strcmp(((const struct span *)a)->data, ((const struct span *)b)->data);
}

/* A search passes over a directory that the caller may not enter. The daemon could not tell that
 * from a directory that is closed to itself alone, so a path that holds nothing takes its place. */
static bool hide_closed_directories(struct preparation *preparation, struct span *variable)
{
    static const char *const lists[] = {"PATH", "LD_LIBRARY_PATH", "LIBRARY_PATH", "COMPILER_PATH"};
    struct span rest = *variable;
    struct span name = span_cut(&rest, '=');
    if (span_index(name, lists, COUNT_OF(lists)) == COUNT_OF(lists))
        return true;
    while (rest.size) {
        char path[PATH_MAX];
        struct span directory = span_cut(&rest, ':');
        if (!path_format(path, "%.*s/.", SPAN_ARG(directory)) || access(path, F_OK) == 0 ||
            (errno != EACCES && errno != ELOOP))
            continue;
        size_t start = (size_t)(directory.data - variable->data);
        struct span before = {variable->data, start};
        struct span after = span_from(*variable, start + directory.size);
        if (!join(preparation, JOINED(before, span_of("/dev/null"), after), variable))
            return false;
        rest = span_from(*variable, variable->size - rest.size);
    }
    return true;
}

static bool gather_variables(struct preparation *preparation, struct toolchain_spec *spec)
{
    struct spans *list = &spec->environment;
    struct spans callers_own = *list;
    *list = (struct spans){0};
    for (size_t i = 0; i < callers_own.count; i++)
        if (!add(preparation, list, callers_own.items[i]))
            return false;
    for (char **entry = environ; entry && *entry; entry++)
        if (compiler_reads_variable(spec->compiler, *entry) &&
            !add(preparation, list, span_of(*entry)))
            return false;
    for (size_t i = 0; i < list->count; i++)
        if (!hide_closed_directories(preparation, &list->items[i]))
            return false;
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, by_text);
    return true;
}

static bool find_toolchain(struct preparation *preparation, struct toolchain_spec *spec)
{
    struct found_library *found = &preparation->found[spec->compiler->id];
    if (!spec->compiler->runner->searches_for_library)
        return gather_variables(preparation, spec);
    if (!find_library(spec->compiler, spec->library.data, found, preparation->error)) {
        result_advise(spec->compiler, preparation->error);
        return fail(preparation, WJ_ERROR_TOOLCHAIN);
    }
    spec->loader_path = span_of(getenv("LD_LIBRARY_PATH"));
    return join(preparation, JOINED(span_of(found->path)), &spec->library) &&
           gather_variables(preparation, spec);
}

/* `arch` may be no span. */
static bool choose_compiler(struct preparation *preparation, struct span arch, struct request *out)
{
    const struct compiler *compiler = out->toolchain.compiler;
    if (!compiler)
        compiler = arch.data ? compiler_for_target(arch.data) : compiler_for_options(out->options);
    assert(compiler); /* wj_request_set_arch() refuses an unknown target */
    out->toolchain.compiler = out->links ? compiler->linker : compiler;
    if (out->toolchain.compiler)
        return true;
    error_set(preparation->error, ERROR_INVALID, "%s has no linker", compiler->title);
    return fail(preparation, WJ_ERROR_USAGE);
}

/* ---- Options and inputs. ---- */

static bool has_any(struct spans options, const char *const *spellings)
{
    for (; *spellings; spellings++)
        for (size_t i = 0; i < options.count; i++)
            if (span_is(options.items[i], *spellings))
                return true;
    return false;
}

/* Adds the first of `spellings`, unless one of them is there or to come. Accepts NULL. */
static bool imply(struct preparation *preparation, struct spans *options, struct spans own,
                  const char *const *spellings)
{
    if (!spellings || has_any(*options, spellings) || has_any(own, spellings))
        return true;
    return add(preparation, options, span_of(spellings[0]));
}

/* The target, then what the request implies, then the caller's own. */
static bool gather_options(struct preparation *preparation, const wj_request *request,
                           const wj_request *link, struct span arch, struct request *out)
{
    const struct compiler *compiler = out->toolchain.compiler;
    struct spans own = request->fields.options;
    struct spans options = {0};
    struct span target;
    bool ok =
        !arch.data || (join(preparation, JOINED(span_of(compiler->target_option), arch), &target) &&
                       add(preparation, &options, target));
    if (link)
        ok = ok && imply(preparation, &options, own, compiler->linkable_options[link->lto]);
    else if (request->lto)
        ok = ok && imply(preparation, &options, own, compiler->lto_option);
    for (unsigned kind = 0; kind < OUTPUT_COUNT && ok; kind++)
        if (request->fields.outputs & 1U << kind)
            ok = imply(preparation, &options, own, compiler->output_options[kind]);
    for (size_t i = 0; i < own.count && ok; i++)
        ok = add(preparation, &options, own.items[i]);
    out->options = options;
    return ok;
}

static bool read_input(struct preparation *preparation, struct link_input *input)
{
    struct buffer bytes = {0};
    bool read = file_read_within(input->name.data, FRAME_LIMIT, &bytes) &&
                msgpack_zone_push_finalizer(&preparation->arena, free, bytes.data);
    if (read) {
        input->data = buffer_span(&bytes);
        return true;
    }
    wj_status status = errno == ENOMEM ? WJ_ERROR_MEMORY : WJ_ERROR_USAGE;
    if (errno == EFBIG)
        error_set(preparation->error, ERROR_INVALID, "%s is over the limit of 1 GiB",
                  input->name.data);
    else
        error_errno(preparation->error, ERROR_INVALID, "cannot read %s", input->name.data);
    buffer_free(&bytes);
    return fail(preparation, status);
}

static bool complete(struct preparation *preparation, const wj_request *request,
                     const wj_request *link, struct request *out);

static bool gather_inputs(struct preparation *preparation, const wj_request *request,
                          struct link_inputs *out)
{
    const struct input *inputs = inputs_of(request, &out->count);
    if (!out->count || (!request->arch.data && !request->verbatim)) {
        error_set(preparation->error, ERROR_INVALID, "a link needs %s",
                  out->count ? "a target" : "an input");
        return fail(preparation, WJ_ERROR_USAGE);
    }
    out->items = allocate(preparation, out->count * sizeof *out->items);
    bool ok = out->items;
    for (size_t i = 0; i < out->count && ok; i++) {
        struct link_input *input = &out->items[i];
        *input = (struct link_input){inputs[i].name, inputs[i].data, NULL};
        if (inputs[i].unit) {
            input->unit = allocate(preparation, sizeof *input->unit);
            ok = input->unit && complete(preparation, inputs[i].unit, request, input->unit);
        } else if (!input->data.data) {
            ok = read_input(preparation, input);
        }
    }
    return ok;
}

/* Takes the fields that the caller has set, and fills in the rest. `link` is the one that this is
 * a unit of, if any. */
static bool complete(struct preparation *preparation, const wj_request *request,
                     const wj_request *link, struct request *out)
{
    if (request->status != WJ_OK) {
        *preparation->error = request->error;
        return fail(preparation, request->status);
    }
    struct span arch = request->arch.data || !link ? request->arch : link->arch;
    *out = request->fields;
    if (!out->cwd.data) {
        out->cwd = preparation->cwd;
        out->pwd = span_of(getenv("PWD"));
    }
    out->time_zone = span_of(getenv("TZ"));
    if (request->verbatim)
        out->outputs = OUTPUTS_ALL;
    if (!choose_compiler(preparation, arch, out))
        return false;
    if (preparation->std_headers && !out->links && out->toolchain.compiler->takes_tools)
        out->tools |= 1U << TOOL_STD_HEADERS;
    return (!out->links || gather_inputs(preparation, request, &out->inputs)) &&
           find_toolchain(preparation, &out->toolchain) &&
           gather_options(preparation, request, link, arch, out);
}

/* ---- Settings. ---- */

static bool cannot_use(struct preparation *preparation, enum setting setting)
{
    error_errno(preparation->error, ERROR_INVALID, "cannot use %s", setting_name(setting));
    return fail(preparation, WJ_ERROR_USAGE);
}

static bool gather_bundles(struct preparation *preparation, struct spans *bundles)
{
    char given[PATH_MAX];
    for (struct span rest = span_of(setting_text(SETTING_BUNDLES)), path; rest.size;) {
        if (!path_list_next(&rest, given))
            return cannot_use(preparation, SETTING_BUNDLES);
        struct span start = given[0] == '/' ? span_of("") : preparation->cwd;
        if (given[0] &&
            !(join(preparation, JOINED(start, span_of(start.size ? "/" : ""), span_of(given)),
                   &path) &&
              add(preparation, bundles, path)))
            return false;
    }
    return true;
}

/* Paths are matched by their spelling, so a plain absolute one is left as the user has it. */
static struct span tidy_base_dir(const char *given, char real[PATH_MAX])
{
    struct span path = span_of(given);
    struct span last = path_base(path);
    if (path.size && (given[0] != '/' || strstr(given, "/./") || strstr(given, "/../") ||
                      span_is(last, ".") || span_is(last, "..")))
        path = span_of(realpath(given, real) ? real : "");
    while (path.size && path.data[path.size - 1] == '/')
        path.size--;
    return path;
}

static bool gather_base_dirs(struct preparation *preparation)
{
    char given[PATH_MAX];
    char real[PATH_MAX];
    for (struct span rest = span_of(setting_text(SETTING_BASE_DIRS)), path; rest.size;) {
        if (!path_list_next(&rest, given))
            return cannot_use(preparation, SETTING_BASE_DIRS);
        if (preparation->base_dirs.count == BASE_DIR_LIMIT) {
            error_set(preparation->error, ERROR_INVALID,
                      "WARMJIT_BASE_DIRS has more than the limit of %d directories",
                      BASE_DIR_LIMIT);
            return fail(preparation, WJ_ERROR_USAGE);
        }
        if (!join(preparation, JOINED(tidy_base_dir(given, real)), &path) ||
            !add(preparation, &preparation->base_dirs, path))
            return false;
    }
    return true;
}

static bool read_settings(struct preparation *preparation, struct prepared_request *prepared,
                          struct sharing *sharing)
{
    struct error *error = preparation->error;
    sharing->remote = span_of(setting_text(SETTING_REMOTE));
    bool sound = setting_flag(SETTING_STD_HEADERS, &preparation->std_headers, error) &&
                 setting_flag(SETTING_DISABLE, &prepared->skips_daemon, error) &&
                 setting_flag(SETTING_VERIFY, &prepared->verify, error) &&
                 setting_flag(SETTING_EXACT_NAMES, &preparation->exact_names, error) &&
                 setting_flag(SETTING_STRICT, &prepared->strict, error) &&
                 connect_patience(&prepared->patience, error);
    if (sound && sharing->remote.size)
        sound = remote_address_check(sharing->remote, error) &&
                setting_flag(SETTING_REMOTE_READ_ONLY, &sharing->remote_read_only, error);
    if (!sound)
        return fail(preparation, WJ_ERROR_USAGE);
    sharing->describe = !sharing->background && setting_text(SETTING_REPORT);
    return gather_bundles(preparation, &sharing->bundles) && gather_base_dirs(preparation);
}

/* ---- The whole. ---- */

static bool write_frame(struct preparation *preparation, uint64_t id, const struct request *request,
                        struct prepared_request *prepared)
{
    struct writer writer = {0};
    request_put(&writer, id, request);
    bool written = frame_end(&writer, preparation->error);
    prepared->frame = writer.bytes;
    prepared->scratch = request->scratch;
    return written || fail(preparation, writer.bytes.failed ? WJ_ERROR_MEMORY : WJ_ERROR_USAGE);
}

static bool take_request(struct preparation *preparation, struct request_origin origin,
                         struct request *request)
{
    if (!origin.own) {
        *request = *origin.recorded;
        if (!request->base_dirs.count) /* its own go with the paths in it */
            request->base_dirs = preparation->base_dirs;
        return true;
    }
    if (!complete(preparation, origin.own, NULL, request))
        return false;
    const struct runner *runner = request->toolchain.compiler->runner;
    if (runner->takes_base_dirs)
        request->base_dirs = preparation->base_dirs;
    request->scratch =
        runner->takes_scratch_names && !preparation->exact_names && scratch_applies(request);
    return true;
}

/* Returns why no path leads to the working directory, or NULL. */
static const char *find_cwd(char cwd[PATH_MAX])
{
    if (!getcwd(cwd, PATH_MAX) || cwd[0] != '/')
        return "the working directory has been removed";
    /* The daemon hands back a request whose directory it cannot enter. */
    errno = 0;
    if (!paths_are_one_file(cwd, ".") && errno != EACCES)
        return "a mount hides the working directory";
    return NULL;
}

wj_status prepare_request(struct request_origin origin, uint64_t id, bool background,
                          struct found_library *found, struct prepared_request *prepared,
                          struct error *error)
{
    char cwd[PATH_MAX];
    const char *why_no_cwd = find_cwd(cwd);
    bool has_cwd = !why_no_cwd;
    struct preparation preparation = {
        .found = found, .cwd = span_of(has_cwd ? cwd : "/proc/self/cwd"), .error = error};
    bool verbatim = origin.own && origin.own->verbatim;
    *prepared = (struct prepared_request){.no_fallback = background || verbatim};
    if (!msgpack_zone_init(&preparation.arena, ARENA_CHUNK)) {
        out_of_memory(&preparation);
        return preparation.status;
    }
    struct request request;
    struct sharing sharing = {.background = background};
    if (read_settings(&preparation, prepared, &sharing) &&
        take_request(&preparation, origin, &request)) {
        bool can_repeat = request.toolchain.compiler->runner->can_repeat_compile;
        sharing.verifies = prepared->verify;
        prepared->verify = prepared->verify && can_repeat;
        if (!background && has_cwd && (can_repeat || request.uploaded_files.size))
            prepared->recorded = record_request(&request);
        if (sharing.describe)
            request_log_begin(verbatim ? origin.own->logged : &prepared->logged, &request);
        request.sharing = sharing;
        prepared->has_bundles = sharing.bundles.count && !background;
        write_frame(&preparation, id, &request, prepared);
    }
    msgpack_zone_destroy(&preparation.arena);

    prepared->verify &= !background;
    /* Only a child of this process can share a directory that has no path. */
    if (!has_cwd && !prepared->skips_daemon)
        prepared->why_skips = why_no_cwd;
    prepared->skips_daemon |= !has_cwd;
    return preparation.status;
}
