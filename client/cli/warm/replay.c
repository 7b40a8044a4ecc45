#include "client/cli/warm/replay.h"

#include <unistd.h>

#include "client/lib/find_library.h"
#include "common/files.h"
#include "protocol/content.h"

static bool exists(struct span path)
{
    char text[PATH_MAX];
    return path_copy(text, path) && access(text, F_OK) == 0;
}

/* Leaves `text` alone if memory has run out. */
static bool replace(struct span *text, struct span head, const char *tail, msgpack_zone *arena)
{
    char *room = msgpack_zone_malloc(arena, head.size + strlen(tail) + 1);
    if (room)
        *text =
            (struct span){room, (size_t)(stpcpy(mempcpy(room, head.data, head.size), tail) - room)};
    return room;
}

void replay_relocate(struct request *request, msgpack_zone *arena)
{
    static struct found_library located[COMPILER_COUNT];
    struct toolchain_spec *spec = &request->toolchain;
    struct found_library *here = &located[spec->compiler->id];
    struct error ignored; /* the daemon will name the recorded library */
    if (!exists(request->cwd) && !(request->traits & TRAIT_DIRECTORY) &&
        !span_is(request->cwd, SCRATCH_ROOT))
        request->cwd = span_of("/");
    if (!spec->compiler->runner->searches_for_library)
        return; /* a program's place is in the key */
    bool all_exist = exists(spec->library);
    for (size_t i = 0; i < spec->companions.count; i++)
        all_exist &= exists(spec->companions.items[i]);
    if (!all_exist)
        spec->companions.count = 0;
    if (!exists(spec->library) && find_library(spec->compiler, NULL, here, &ignored))
        replace(&spec->library, span_of(""), here->path, arena);
    for (size_t i = 0; i < request->inputs.count; i++)
        if (request->inputs.items[i].unit)
            replay_relocate(request->inputs.items[i].unit, arena);
}

static bool names_target(struct span option)
{
    static const char *const names[] = {"-arch", "--gpu-architecture", "--offload-arch"};
    return span_index(span_cut(&option, '='), names, COUNT_OF(names)) < COUNT_OF(names);
}

/* `option` ends with the old target, from `start` on. */
static bool replace_target(struct span *option, size_t start, const char *arch, msgpack_zone *arena)
{
    const char *number = strchr(arch, '_');
    const char *old_number = memchr(option->data + start, '_', option->size - start);
    bool numbered = number && old_number;
    struct span kept = {option->data, numbered ? (size_t)(old_number - option->data) : start};
    return replace(option, kept, numbered ? number : arch, arena);
}

static const char *retarget_inputs(struct request *request, const char *arch, msgpack_zone *arena)
{
    const char *fault = NULL;
    for (size_t i = 0; i < request->inputs.count && !fault; i++) {
        struct link_input *input = &request->inputs.items[i];
        enum content content = content_of(input->data);
        if (input->unit)
            fault = replay_retarget(input->unit, arch, arena);
        else if (content == CONTENT_CUBIN || content == CONTENT_BITCODE)
            fault = "it links code that was compiled for the recorded target";
    }
    return fault;
}

const char *replay_retarget(struct request *request, const char *arch, msgpack_zone *arena)
{
    if (!request->toolchain.compiler->runner->can_retarget)
        return "nvcc and Triton are replayed only for the targets that were recorded";
    if (compiler_for_target(arch)->linker != request->toolchain.compiler->linker)
        return "it was recorded for another vendor's GPUs";
    bool changed = false;
    for (size_t i = 0; i < request->options.count; i++) {
        struct span *option = &request->options.items[i];
        if (!names_target(*option))
            continue;
        const char *equals = memchr(option->data, '=', option->size);
        if (!equals && i + 1 == request->options.count)
            break;
        struct span *holder = equals ? option : option + 1;
        struct span before = *holder;
        if (!replace_target(holder, equals ? (size_t)(equals + 1 - option->data) : 0, arch, arena))
            return "memory ran out";
        changed |= !span_equal(before, *holder);
    }
    return changed ? retarget_inputs(request, arch, arena) : NULL;
}
