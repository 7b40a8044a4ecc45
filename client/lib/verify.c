#include "client/lib/verify.h"

#include "client/lib/result.h"

/* nvcc's objects and debug information name its temporary files, and so never repeat. */
static bool differ(struct span a, struct span b)
{
    return !span_equal(a, b) && !(span_contains(a, "tmpxft_") && span_contains(b, "tmpxft_"));
}

/* The logs are left out: ptxas times itself in them. */
static const char *difference(const struct result *a, const struct result *b)
{
    if (a->status != b->status)
        return "status";
    for (enum output_kind kind = 0; kind < OUTPUT_COUNT; kind++)
        if (!span_equal(a->outputs[kind], b->outputs[kind]))
            return output_name(kind);
    for (size_t i = 0; i < a->lowered.count || i < b->lowered.count; i++)
        if (a->lowered.count != b->lowered.count ||
            !span_equal(a->lowered.items[i], b->lowered.items[i]))
            return "lowered name";
    for (size_t i = 0; i < a->files.count || i < b->files.count; i++)
        if (a->files.count != b->files.count ||
            differ(a->files.items[i].bytes, b->files.items[i].bytes))
            return "file";
    return NULL;
}

wj_result *verify_conclude(wj_result *hit, wj_result *fresh)
{
    const struct result *cached = result_answer(hit);
    const struct result *compiled = result_answer(fresh);
    const char *what = compiled ? difference(cached, compiled) : NULL;
    wj_result *result = hit;
    struct error warning;
    result_note_recompiled(hit);
    if (what) {
        error_set(&warning, ERROR_SERVICE,
                  VERIFY_FAILED
                  ": the cached %s differs from a fresh compile's, which is used instead",
                  what);
        result =
            result_of_answer(compiled, OUTCOME_BYPASS, result_compile_time(fresh), warning.text);
    } else if (!compiled) {
        error_set(&warning, ERROR_SERVICE, VERIFY_FAILED ": %s", wj_result_message(fresh));
        result = result_of_answer(cached, OUTCOME_HIT, result_compile_time(hit), warning.text);
    }
    if (result != hit)
        wj_result_free(hit);
    wj_result_free(fresh);
    return result;
}
