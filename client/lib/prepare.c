#include "client/lib/prepare.h"

#include <stdlib.h>
#include <unistd.h>

#include "client/lib/prepare_options.h"
#include "client/lib/prepare_toolchain.h"
#include "client/lib/record.h"
#include "client/lib/scratch_name.h"
#include "common/files.h"

enum { ARENA_CHUNK = 1024 - 64 };

/* What complete() needs for a request, and for each unit of a link. */
struct completion {
    struct preparation *preparation;
    struct found_library *found; /* an element for each compiler */
    const struct client_settings *settings;
};

/* Sets the compiler in `out`: the compiler that the caller named, or else the compiler for the
 * target `arch`, or else the compiler that the options suggest. A link gets that compiler's
 * linker. */
static bool choose_compiler(struct span arch, struct request *out, struct error *error)
{
    const struct compiler *compiler = out->toolchain.compiler;
    if (!compiler && arch.data)
        compiler = compiler_for_target(arch.data); /* wj_request_set_arch() checked the target */
    if (!compiler)
        compiler = compiler_for_options(out->options);
    if (out->links) {
        if (!compiler->linker)
            return error_set(error, ERROR_INVALID, "%s has no linker", compiler->title);
        compiler = compiler->linker;
    }
    out->toolchain.compiler = compiler;
    return true;
}

/* Reads the file `input->name` into `input->data`, which the arena then owns. */
static bool read_input_file(struct preparation *preparation, struct link_input *input)
{
    struct buffer bytes = {0};
    if (file_read_within(input->name.data, FRAME_LIMIT, &bytes) &&
        msgpack_zone_push_finalizer(&preparation->arena, free, bytes.data)) {
        input->data = buffer_span(&bytes);
        return true;
    }
    preparation->out_of_memory = errno == ENOMEM;
    if (errno == EFBIG)
        error_set(preparation->error, ERROR_INVALID, "%s is over the limit of 1 GiB",
                  input->name.data);
    else
        error_errno(preparation->error, ERROR_INVALID, "cannot read %s", input->name.data);
    buffer_free(&bytes);
    return false;
}

static bool complete(const struct completion *completion, const wj_request *request,
                     const wj_request *link, struct request *out);

/* Fills in the inputs of `link`, reading each file and completing each unit. */
static bool complete_inputs(const struct completion *completion, const wj_request *link,
                            struct link_inputs *out)
{
    struct preparation *preparation = completion->preparation;
    if (!link->inputs.count)
        return error_set(preparation->error, ERROR_INVALID, "a link needs an input");
    if (!link->arch.data && !link->verbatim)
        return error_set(preparation->error, ERROR_INVALID, "a link needs a target");
    out->count = link->inputs.count;
    out->items = preparation_allocate(preparation, out->count * sizeof *out->items);
    if (!out->items)
        return false;
    for (size_t i = 0; i < out->count; i++) {
        const struct input *given = &link->inputs.items[i];
        struct link_input *input = &out->items[i];
        *input = (struct link_input){given->name, given->data, NULL};
        if (given->unit) {
            input->unit = preparation_allocate(preparation, sizeof *input->unit);
            if (!input->unit || !complete(completion, given->unit, link, input->unit))
                return false;
        } else if (!input->data.data && !read_input_file(preparation, input)) {
            return false;
        }
    }
    return true;
}

/* Copies to `out` the fields that the caller has set in `request`, and fills in the rest. `link` is
 * the link that `request` is a unit of, or NULL. */
static bool complete(const struct completion *completion, const wj_request *request,
                     const wj_request *link, struct request *out)
{
    struct preparation *preparation = completion->preparation;
    if (request->status != WJ_OK) {
        *preparation->error = request->error;
        preparation->out_of_memory = request->status == WJ_ERROR_MEMORY;
        return false;
    }
    struct span arch = request->arch;
    if (link && !arch.data)
        arch = link->arch;
    *out = request->fields;
    if (!out->cwd.data) {
        out->cwd = preparation->cwd;
        out->pwd = span_of(getenv("PWD"));
    }
    out->time_zone = span_of(getenv("TZ"));
    if (request->verbatim)
        out->outputs = OUTPUTS_ALL;
    if (!choose_compiler(arch, out, preparation->error))
        return false;
    const struct compiler *compiler = out->toolchain.compiler;
    if (completion->settings->std_headers && !out->links && compiler->takes_tools)
        out->tools |= 1U << TOOL_STD_HEADERS;
    if (out->links && !complete_inputs(completion, request, &out->inputs))
        return false;
    if (!prepare_toolchain(preparation, &completion->found[compiler->id], &out->toolchain))
        return false;
    return prepare_options(preparation, request, link, arch, out);
}

/* Fills in `request`, except for `sharing`, from either kind of origin. */
static bool build_request(const struct completion *completion, struct request_origin origin,
                          struct spans base_dirs, struct request *request)
{
    if (!origin.own) {
        *request = *origin.recorded;
        /* Recorded base directories take priority, since the recorded paths go with that list. */
        if (!request->base_dirs.count)
            request->base_dirs = base_dirs;
        return true;
    }
    if (!complete(completion, origin.own, NULL, request))
        return false;
    const struct runner *runner = request->toolchain.compiler->runner;
    if (runner->takes_base_dirs)
        request->base_dirs = base_dirs;
    request->scratch = runner->takes_scratch_names && !completion->settings->exact_names &&
                       scratch_applies(request);
    return true;
}

static bool write_frame(struct preparation *preparation, uint64_t id, const struct request *request,
                        struct buffer *frame)
{
    struct writer writer = {0};
    request_put(&writer, id, request);
    bool written = frame_end(&writer, preparation->error);
    *frame = writer.bytes;
    preparation->out_of_memory = writer.bytes.failed;
    return written;
}

static bool run_steps(struct preparation *preparation, struct request_origin origin, uint64_t id,
                      bool background, struct found_library *found,
                      struct prepared_request *prepared)
{
    struct completion completion = {preparation, found, &prepared->settings};
    struct sharing sharing = {.background = background};
    struct spans base_dirs = {0};
    struct request request;
    if (!prepare_settings(preparation, &prepared->settings, &sharing, &base_dirs) ||
        !build_request(&completion, origin, base_dirs, &request))
        return false;

    bool verbatim = origin.own && origin.own->verbatim;
    bool can_repeat = request.toolchain.compiler->runner->can_repeat_compile;
    prepared->no_fallback = background || verbatim;
    prepared->has_bundles = sharing.bundles.count && !background;
    prepared->scratch = request.scratch;
    if (background || !can_repeat)
        prepared->settings.verify = false;
    if (!background && !prepared->why_no_cwd && (can_repeat || request.uploaded_files.size))
        prepared->recorded = record_request(&request);
    if (sharing.describe) {
        struct logged_request *logged = &prepared->logged;
        if (verbatim)
            logged = origin.own->logged;
        request_log_begin(logged, &request);
    }
    request.sharing = sharing;
    return write_frame(preparation, id, &request, &prepared->frame);
}

/* Sets `cwd` and returns NULL, or returns the reason why no path leads to the working directory. */
static const char *find_cwd(char cwd[PATH_MAX])
{
    if (!getcwd(cwd, PATH_MAX) || cwd[0] != '/')
        return "the working directory has been removed";
    /* EACCES needs no handling here: the daemon hands back a request whose directory is closed. */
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
    *prepared = (struct prepared_request){0};
    prepared->why_no_cwd = find_cwd(cwd);
    struct preparation preparation = {.cwd = span_of("/proc/self/cwd"), .error = error};
    if (!prepared->why_no_cwd)
        preparation.cwd = span_of(cwd);
    if (!msgpack_zone_init(&preparation.arena, ARENA_CHUNK)) {
        preparation_out_of_memory(&preparation);
        return WJ_ERROR_MEMORY;
    }
    bool ok = run_steps(&preparation, origin, id, background, found, prepared);
    msgpack_zone_destroy(&preparation.arena);
    if (ok)
        return WJ_OK;
    if (preparation.out_of_memory)
        return WJ_ERROR_MEMORY;
    if (error->kind == ERROR_TOOLCHAIN)
        return WJ_ERROR_TOOLCHAIN;
    return WJ_ERROR_USAGE;
}
