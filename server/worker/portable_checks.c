#include "server/worker/portable_checks.h"

#include "protocol/content.h"
#include "server/base/alloc.h"
#include "server/worker/compilers/code_search.h"
#include "server/worker/reported_paths.h"

static bool outputs_hold_path(const struct portability *portability, const struct result *result)
{
    if (portability_find_mention(portability, result->printed) ||
        portability_find_mention(portability, result->message))
        return true;
    for (size_t kind = 0; kind < OUTPUT_COUNT; kind++)
        if (portability_find_mention(portability, result->outputs[kind]))
            return true;
    for (size_t i = 0; i < portability->bases.count; i++)
        if (ptx_holds_string(result->outputs[OUTPUT_PTX], portability->bases.items[i]))
            return true;
    for (size_t i = 0; i < result->files.count; i++)
        if (portability_find_mention(portability, result->files.items[i].bytes))
            return true;
    return false;
}

void portable_check_outputs(struct portability *portability, const struct result *result)
{
    if (outputs_hold_path(portability, result))
        portability_rule_out(portability, "its code holds a path");
}

/* nvcc names the symbols that are private to a source after a hash of the source's path. Nearly
 * every host object has such names. In a host object they matter only if a program can ask for a
 * type's name (_ZTS), or if a fixed seed makes the hash all that tells two objects apart. A
 * fatbin may be compressed, and so cannot be searched. */
void portable_check_private_names(struct portability *portability, const struct result *result)
{
    const struct request *request = portability->request;
    if (!request->toolchain.compiler->hashes_source_path ||
        !portability_moves(portability, request->real_name))
        return;
    for (size_t i = 0; i < result->files.count; i++) {
        struct span bytes = result->files.items[i].bytes;
        enum content content = content_of(bytes);
        if (content == CONTENT_FATBIN)
            portability_rule_out(portability, "a fatbin may hold a hash of the source's path");
        if (content == CONTENT_OBJECT && request->traits & TRAIT_SEEDED &&
            request->traits & TRAIT_RELOCATABLE)
            portability_rule_out(portability, "its module id holds a hash of the source's path");
        bool names_matter = content != CONTENT_OBJECT || span_contains(bytes, "_ZTS") ||
                            request->traits & TRAIT_SEEDED;
        if (names_matter &&
            (span_contains(bytes, "_INTERNAL_") || span_contains(bytes, "_GLOBAL__N_") ||
             span_contains(bytes, "__nv_static_")))
            portability_rule_out(portability, "its code holds a hash of the source's path");
    }
}

/* Returns whether __FILE__ in `text` could have another value once the base directories have
 * moved. */
static bool text_moves(const struct portability *portability, const struct compiled_text *text)
{
    switch (text->origin) {
    case TEXT_SOURCE:
        return portability_moves(portability, portability->request->name);
    case TEXT_IN_MEMORY:
        return true;
    case TEXT_OPTION:
        return false;
    case TEXT_FILE:
        break;
    }
    return portability_moves(portability, text->title);
}

void portable_check_texts(struct portability *portability, const struct request *portable_request,
                          const struct manifest *real, const struct result *result)
{
    if (portability->obstacle)
        return;
    struct compiled_texts texts = compiled_texts_gather(portable_request, real);
    if (texts.changed)
        portability_rule_out(portability, xformat("%s changed after the compile", texts.changed));
    for (size_t i = 0; i < texts.count; i++) {
        struct compiled_text *text = &texts.items[i];
        text->moves = text_moves(portability, text);
        if (portability_find_mention(portability, text->text))
            portability_rule_out(portability,
                                 xformat("%.*s names a base directory", SPAN_ARG(text->title)));
    }
    if (portability->obstacle)
        return;
    struct path_uses uses = file_macros_survey(portable_request->toolchain.compiler, &texts);
    portability->obstacle = uses.computing;
    if (!portability->obstacle)
        portability->obstacle = reported_paths_find(portability->request, result, &uses);
}
