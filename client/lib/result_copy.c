#include "client/lib/result_copy.h"

#include "client/lib/first_touch.h"

/* Reserves `size` bytes of the block. Returns the room, or NULL in the measuring pass. */
static void *reserve(struct packing *packing, size_t size)
{
    enum { ALIGNMENT = _Alignof(max_align_t) };
    size_t start = (packing->size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    packing->size = start + size;
    if (!packing->block)
        return NULL;
    return packing->block + start;
}

void pack_span(struct packing *packing, struct span *bytes)
{
    char *room = NULL;
    if (bytes->size)
        room = reserve(packing, bytes->size + 1);
    if (!packing->block)
        return;
    first_touch(room, bytes->size);
    if (room) {
        memmove(room, bytes->data, bytes->size);
        room[bytes->size] = '\0';
    }
    bytes->data = room;
}

/* Copies an array of `size` bytes into the block, and returns the copy. The measuring pass returns
 * the original. */
static void *pack_array(struct packing *packing, void *items, size_t size)
{
    void *room = reserve(packing, size);
    if (!room)
        return items;
    if (size)
        memcpy(room, items, size);
    return room;
}

/* Unlike other spans, an empty item of a list stays a valid C string. */
static void pack_list(struct packing *packing, struct spans *list)
{
    list->items = pack_array(packing, list->items, list->count * sizeof *list->items);
    for (size_t i = 0; i < list->count; i++) {
        pack_span(packing, &list->items[i]);
        if (packing->block && !list->items[i].size)
            list->items[i].data = "";
    }
}

static void pack_files(struct packing *packing, struct named_files *files)
{
    files->items = pack_array(packing, files->items, files->count * sizeof *files->items);
    for (size_t i = 0; i < files->count; i++) {
        pack_span(packing, &files->items[i].name);
        pack_span(packing, &files->items[i].bytes);
    }
}

void pack_outputs(struct packing *packing, struct span outputs[OUTPUT_COUNT])
{
    for (size_t kind = 0; kind < OUTPUT_COUNT; kind++)
        pack_span(packing, &outputs[kind]);
}

bool can_pack_outputs_in_place(struct span block, const struct span outputs[OUTPUT_COUNT])
{
    struct packing packing = {(char *)block.data, 0};
    for (size_t kind = 0; kind < OUTPUT_COUNT; kind++)
        if (outputs[kind].size &&
            (char *)reserve(&packing, outputs[kind].size + 1) > outputs[kind].data)
            return false;
    return true;
}

void pack_result(struct packing *packing, struct result *result)
{
    pack_span(packing, &result->message);
    pack_span(packing, &result->log);
    pack_span(packing, &result->info_log);
    pack_span(packing, &result->printed);
    pack_span(packing, &result->depfile);
    pack_span(packing, &result->kernels);
    pack_span(packing, &result->entry);
    pack_span(packing, &result->miss_reason);
    pack_span(packing, &result->ahead);
    pack_span(packing, &result->receipt);
    pack_outputs(packing, result->outputs);
    pack_list(packing, &result->lowered);
    pack_list(packing, &result->variables);
    pack_list(packing, &result->probes);
    pack_files(packing, &result->files);
}
