/* Translates names and headers by the tables in table.c. untranslated.c gets the names that are in
 * no table. */
#include <ctype.h>

#include "rewrite/hipify/pass.h"
#include "rewrite/hipify/table.h"

/* Returns the length of `stem` if `name` starts with `stem`, and otherwise 0. */
static size_t match_stem(struct span name, const char *stem)
{
    size_t size = 0;
    while (size < name.size && stem[size] && stem[size] == name.data[size])
        size++;
    if (stem[size])
        return 0;
    return size;
}

/* Looks up CUDA's `ending` in `family`. If found, sets `*hip` to HIP's ending and returns true. */
static bool find_ending(const struct family *family, struct span ending, struct span *hip)
{
    struct span wanted = ending;
    if (!ending.size)
        wanted = span_of("-");
    for (struct span rest = span_of(family->endings); rest.size;) {
        struct span word = span_cut(&rest, ' ');
        if (!span_starts(word, wanted))
            continue;
        struct span after = span_from(word, wanted.size);
        if (!after.size) {
            *hip = (struct span){word.data, ending.size};
            return true;
        }
        if (*after.data == '=') {
            *hip = span_from(after, 1);
            return true;
        }
    }
    return false;
}

/* Translates the left side of a paste such as cuda##name, and returns whether `name` is a known
 * stem. The right side is unknown, so only the stem changes. */
static bool visit_pasted_stem(struct pass *pass, const struct token *name)
{
    for (const struct family *family = hipify_families; family->cuda; family++) {
        if (token_is(name, family->cuda) && islower((unsigned char)*family->cuda) &&
            !token_is(name, "cu")) {
            pass_change(pass, name)->instead = family->hip;
            pass_warn(pass, TOPIC_NAME, name,
                      "starts a pasted name; only that start is translated, so check the rest");
            return true;
        }
    }
    return false;
}

/* Whether a name that starts with `stem` is probably NVIDIA's. Programs have their own cudaThis and
 * CUDA_THAT, so short stems prove little. */
static bool is_distinctive_stem(const char *stem)
{
    return strlen(stem) > strlen("cuda") && strcmp(stem, "CUDA_") != 0 &&
           strcmp(stem, "NVRTC_") != 0;
}

void names_visit(struct pass *pass, const struct token *name)
{
    struct span text = pass_spelling(pass, name), ending;
    if (!name_may_be_nvidias(text) || pass_is_settled(pass, name))
        return;
    /* The right side of a ## is only part of a name. */
    if (token_is(name - 1, "##") || (token_is(name + 1, "##") && visit_pasted_stem(pass, name)))
        return;
    bool has_cuda_stem = false;
    for (const struct family *family = hipify_families; family->cuda; family++) {
        size_t size = match_stem(text, family->cuda);
        if (size && find_ending(family, span_from(text, size), &ending)) {
            struct change *change = pass_change(pass, name);
            change->instead = family->hip;
            change->ending = ending;
            calls_visit(pass, name);
            return;
        }
        if (size && is_distinctive_stem(family->cuda))
            has_cuda_stem = true;
    }
    untranslated_visit(pass, name, has_cuda_stem);
}

void names_visit_header(struct pass *pass, const struct token *header)
{
    struct span text = pass_spelling(pass, header);
    struct span name = {text.data + 1, text.size - 2};
    bool in_angle_brackets = *text.data == '<';
    for (const struct header_name *row = hipify_headers; row->cuda; row++) {
        if (span_is(name, row->cuda) && (in_angle_brackets || !row->is_common)) {
            pass_change(pass, header)->instead = row->hip;
            return;
        }
    }
    untranslated_visit_header(pass, header, name, in_angle_brackets);
}
