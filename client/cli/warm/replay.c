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

/* Sets `text` to a new string in `arena` that joins `head` and `tail`. If memory runs out, returns
 * false and leaves `text` alone. */
static bool set_joined(struct span *text, struct span head, const char *tail, msgpack_zone *arena)
{
    size_t size = head.size + strlen(tail);
    char *joined = msgpack_zone_malloc(arena, size + 1);
    if (!joined)
        return false;
    stpcpy(mempcpy(joined, head.data, head.size), tail);
    *text = (struct span){joined, size};
    return true;
}

void replay_relocate(struct request *request, msgpack_zone *arena)
{
    static struct found_library located[COMPILER_COUNT];
    struct toolchain_spec *spec = &request->toolchain;
    struct found_library *here = &located[spec->compiler->id];
    struct error ignored; /* if none is found, the daemon's error names the recorded library */
    if (!exists(request->cwd) && !(request->traits & TRAIT_DIRECTORY) &&
        !span_is(request->cwd, SCRATCH_ROOT))
        request->cwd = span_of("/");
    if (!spec->compiler->runner->searches_for_library)
        return; /* the path of a program such as nvcc is part of the key */
    bool all_exist = exists(spec->library);
    for (size_t i = 0; i < spec->companions.count; i++)
        if (!exists(spec->companions.items[i]))
            all_exist = false;
    if (!all_exist)
        spec->companions.count = 0;
    if (!exists(spec->library) && find_library(spec->compiler, NULL, here, &ignored))
        set_joined(&spec->library, span_of(""), here->path, arena);
    for (size_t i = 0; i < request->inputs.count; i++)
        if (request->inputs.items[i].unit)
            replay_relocate(request->inputs.items[i].unit, arena);
}

static bool names_target(struct span option)
{
    static const char *const names[] = {"-arch", "--gpu-architecture", "--offload-arch"};
    return span_index(span_cut(&option, '='), names, COUNT_OF(names)) < COUNT_OF(names);
}

/* Replaces the target that `option` has from offset `start` on. If both targets have the form
 * KIND_NUMBER, only the number changes. Fails if memory runs out. */
static bool replace_target(struct span *option, size_t start, const char *arch, msgpack_zone *arena)
{
    const char *number = strchr(arch, '_');
    const char *old_number = memchr(option->data + start, '_', option->size - start);
    if (number && old_number) {
        struct span kept = {option->data, (size_t)(old_number - option->data)};
        return set_joined(option, kept, number, arena);
    }
    return set_joined(option, (struct span){option->data, start}, arch, arena);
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
        /* The target follows the equals sign, or else is the whole of the next option. */
        struct span *holder = option + 1;
        size_t start = 0;
        if (equals) {
            holder = option;
            start = (size_t)(equals + 1 - option->data);
        }
        struct span before = *holder;
        if (!replace_target(holder, start, arch, arena))
            return "memory ran out";
        if (!span_equal(before, *holder))
            changed = true;
    }
    if (!changed)
        return NULL;
    return retarget_inputs(request, arch, arena);
}
