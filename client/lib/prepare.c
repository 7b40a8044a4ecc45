#include "client/lib/prepare.h"

#include <stdlib.h>
#include <unistd.h>

#include "client/lib/builder.h"
#include "client/lib/record.h"
#include "client/lib/result.h"
#include "client/lib/scratch_name.h"
#include "common/address.h"
#include "common/environment.h"
#include "common/files.h"

enum { ARENA_CHUNK = 1024 - 64, IMPLIED_OPTIONS = 2 + OUTPUT_COUNT };

struct encoder {
    msgpack_zone arena; /* holds, or frees, all that the request points to */
    struct found_library *found;
    struct span cwd;
    unsigned tools;
    wj_status status;
    struct error *error;
};

static void *allocate(struct encoder *encoder, size_t size)
{
    void *memory = msgpack_zone_malloc(&encoder->arena, size);
    if (!memory) {
        encoder->status = WJ_ERROR_MEMORY;
        error_set(encoder->error, ERROR_SERVICE, "out of memory");
    }
    return memory;
}

static bool join(struct encoder *encoder, const char *head, const char *tail, struct span *out)
{
    char *text = allocate(encoder, strlen(head) + strlen(tail) + 1);
    if (text)
        *out = (struct span){text, (size_t)(stpcpy(stpcpy(text, head), tail) - text)};
    return text;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(((const struct span *)a)->data, ((const struct span *)b)->data);
}

/* Counts them, and also lists them if there is `room`. */
static size_t list_variables(const struct compiler *compiler, struct spans room)
{
    size_t count = 0;
    for (const char *const *prefix = compiler->variables; *prefix; prefix++) {
        size_t place = 0;
        for (const char *entry; (entry = environment_next(span_of(*prefix), &place)); count++)
            if (count < room.count)
                room.items[count] = span_of(entry);
    }
    return count;
}

static bool gather_variables(struct encoder *encoder, struct toolchain_spec *spec)
{
    struct spans *list = &spec->environment;
    list->count = list_variables(spec->compiler, (struct spans){0});
    if (!list->count)
        return true;
    list->items = allocate(encoder, list->count * sizeof *list->items);
    if (!list->items)
        return false;
    list_variables(spec->compiler, *list);
    qsort(list->items, list->count, sizeof *list->items, by_text);
    return true;
}

static bool find_toolchain(struct encoder *encoder, const wj_request *request,
                           struct toolchain_spec *spec)
{
    struct found_library *found = &encoder->found[spec->compiler->id];
    if (!find_library(spec->compiler, request->library.data, found, encoder->error)) {
        result_advise(spec->compiler, encoder->error);
        encoder->status = WJ_ERROR_TOOLCHAIN;
        return false;
    }
    spec->companions = request->companions;
    spec->loader_path = span_of(environment_get("LD_LIBRARY_PATH"));
    return join(encoder, found->path, "", &spec->library) && gather_variables(encoder, spec);
}

static bool has_any(struct spans options, const char *const *spellings)
{
    for (; *spellings; spellings++)
        for (size_t i = 0; i < options.count; i++)
            if (span_is(options.items[i], *spellings))
                return true;
    return false;
}

/* Adds the first of `spellings`, unless one of them is there or to come. Accepts NULL. */
static void imply(struct spans *options, struct spans own, const char *const *spellings)
{
    if (spellings && !has_any(*options, spellings) && !has_any(own, spellings))
        options->items[options->count++] = span_of(spellings[0]);
}

/* The target, then what the request implies, then the caller's own. `link` is the one that this is
 * a unit of, if any. */
static bool gather_options(struct encoder *encoder, const wj_request *request,
                           const wj_request *link, struct span arch, struct request *out)
{
    const struct compiler *compiler = out->toolchain.compiler;
    struct spans own = list_of(&request->options);
    struct spans *options = &out->options;
    options->items = allocate(encoder, (IMPLIED_OPTIONS + own.count) * sizeof *options->items);
    if (!options->items || (arch.data && !join(encoder, compiler->target_option, arch.data,
                                               &options->items[options->count++])))
        return false;
    if (link)
        imply(options, own, compiler->linkable_options[link->lto]);
    else if (request->lto)
        imply(options, own, compiler->lto_option);
    for (unsigned kind = 0; kind < OUTPUT_COUNT; kind++)
        if (request->outputs & 1U << kind)
            imply(options, own, compiler->output_options[kind]);
    for (size_t i = 0; i < own.count; i++)
        options->items[options->count++] = own.items[i];
    return true;
}

static bool read_input(struct encoder *encoder, struct link_input *input)
{
    struct buffer bytes = {0};
    bool read = file_read(input->name.data, &bytes) &&
                msgpack_zone_push_finalizer(&encoder->arena, free, bytes.data);
    if (read) {
        input->data = buffer_span(&bytes);
        return true;
    }
    encoder->status = errno == ENOMEM ? WJ_ERROR_MEMORY : WJ_ERROR_USAGE;
    error_errno(encoder->error, ERROR_INVALID, "cannot read %s", input->name.data);
    buffer_free(&bytes);
    return false;
}

static const struct compiler *compiler_for_options(struct spans options)
{
    const struct compiler *hiprtc = &compilers[COMPILER_HIPRTC];
    for (size_t i = 0; i < options.count; i++)
        if (span_starts(options.items[i], span_of(hiprtc->target_option)))
            return hiprtc;
    return &compilers[COMPILER_NVRTC];
}

static bool describe(struct encoder *encoder, const wj_request *request, const wj_request *link,
                     struct request *out);

static bool gather_inputs(struct encoder *encoder, const wj_request *request, struct request *out)
{
    const struct input *inputs = inputs_of(request, &out->input_count);
    if (!out->input_count || (!request->arch.data && !request->compiler)) {
        encoder->status = WJ_ERROR_USAGE;
        return error_set(encoder->error, ERROR_INVALID, "a link needs %s",
                         out->input_count ? "a target" : "an input");
    }
    out->inputs = allocate(encoder, out->input_count * sizeof *out->inputs);
    bool ok = out->inputs;
    for (size_t i = 0; i < out->input_count && ok; i++) {
        struct link_input *input = &out->inputs[i];
        *input = (struct link_input){inputs[i].name, inputs[i].data, NULL};
        if (inputs[i].unit)
            ok = (input->unit = allocate(encoder, sizeof *input->unit)) &&
                 describe(encoder, inputs[i].unit, request, input->unit);
        else if (!input->data.data)
            ok = read_input(encoder, input);
    }
    return ok;
}

static bool describe(struct encoder *encoder, const wj_request *request, const wj_request *link,
                     struct request *out)
{
    if (request->status != WJ_OK) {
        encoder->status = request->status;
        *encoder->error = request->error;
        return false;
    }
    struct span arch = request->arch.data || !link ? request->arch : link->arch;
    const struct compiler *compiler = arch.data ? compiler_for_target(arch.data)
                                                : compiler_for_options(list_of(&request->options));
    if (request->compiler)
        compiler = request->compiler;
    *out = (struct request){
        .toolchain.compiler = request->links ? &compilers[compiler->linker] : compiler,
        .cwd = encoder->cwd,
        .pwd = span_of(environment_get("PWD")),
        .time_zone = span_of(environment_get("TZ")),
        .name = request->name,
        .source = request->source,
        .header_names = list_of(&request->header_names),
        .header_texts = list_of(&request->header_texts),
        .name_expressions = list_of(&request->name_expressions),
        .tools = request->links ? 0 : request->tools | encoder->tools,
        .view = request->view,
        .links = request->links,
        .outputs = request->compiler ? OUTPUTS_ALL : request->outputs,
    };
    return (!request->links || gather_inputs(encoder, request, out)) &&
           find_toolchain(encoder, request, &out->toolchain) &&
           gather_options(encoder, request, link, arch, out);
}

static bool gather_bundles(struct encoder *encoder, struct spans *bundles)
{
    struct span rest = span_of(setting_text(SETTING_BUNDLES));
    if (rest.size && !(bundles->items = allocate(encoder, (rest.size / 2 + 1) * sizeof rest)))
        return false;
    while (rest.size) {
        struct span path = span_cut(&rest, ':');
        if (!path.size)
            continue;
        struct span base = path.data[0] == '/' ? span_of("") : encoder->cwd;
        char *text = allocate(encoder, base.size + 1 + path.size);
        if (!text)
            return false;
        char *end = mempcpy(mempcpy(text, base.data, base.size), "/", base.size ? 1 : 0);
        end = mempcpy(end, path.data, path.size);
        bundles->items[bundles->count++] = (struct span){text, (size_t)(end - text)};
    }
    return true;
}

static bool gather_sharing(struct encoder *encoder, struct sharing *sharing)
{
    sharing->remote = span_of(setting_text(SETTING_REMOTE));
    if (sharing->remote.size &&
        (!address_parse(&(struct address){0}, sharing->remote, encoder->error) ||
         !setting_flag(SETTING_REMOTE_READ_ONLY, &sharing->read_only, encoder->error))) {
        encoder->status = WJ_ERROR_USAGE;
        return false;
    }
    return gather_bundles(encoder, &sharing->bundles);
}

static bool describe_own(struct encoder *encoder, const wj_request *request,
                         const struct encoding *encoding, struct request *out)
{
    if (!describe(encoder, request, NULL, out))
        return false;
    if (!encoding->exact_names && scratch_applies(out))
        out->scratch_name = out->name;
    if (!encoding->background && !encoding->homeless)
        record_request(out);
    return true;
}

wj_status encode_request(struct original original, uint64_t id, struct found_library *found,
                         struct writer *writer, struct encoding *encoding, struct error *error)
{
    char cwd[PATH_MAX];
    encoding->homeless = !getcwd(cwd, sizeof cwd) || cwd[0] != '/';
    struct encoder encoder = {.found = found,
                              .cwd = span_of(encoding->homeless ? "/proc/self/cwd" : cwd),
                              .tools = encoding->tools,
                              .error = error};
    if (!msgpack_zone_init(&encoder.arena, ARENA_CHUNK)) {
        error_set(error, ERROR_SERVICE, "out of memory");
        return WJ_ERROR_MEMORY;
    }
    struct request described;
    struct sharing sharing = {.background = encoding->background};
    if (!original.own)
        described = *original.recorded;
    if (gather_sharing(&encoder, &sharing) &&
        (!original.own || describe_own(&encoder, original.own, encoding, &described))) {
        described.sharing = sharing;
        encoding->scratch = described.scratch_name.data;
        request_put(writer, id, &described);
        if (!frame_end(writer, error))
            encoder.status = writer->bytes.failed ? WJ_ERROR_MEMORY : WJ_ERROR_USAGE;
    }
    msgpack_zone_destroy(&encoder.arena);
    return encoder.status;
}
