#include "client/lib/verify.h"

#include "client/lib/admin_call.h"
#include "client/lib/result.h"
#include "common/home_store.h"
#include "common/settings.h"
#include "protocol/request.h"

/* Returns the module id in nvcc's output, or an absent span. nvcc builds the names of file-local
 * symbols from a module id, which starts with a hash of the source's path. In a name that holds a
 * process id, a hash of the source's mtime comes before the process id, and is returned too. */
static struct span find_module_id(const struct result *result)
{
    enum { HASH_DIGITS = 8 };
    static const char *const prefixes[] = {"__fatbinwrap_", "_GLOBAL__N__", "_INTERNAL_"};
    for (size_t i = 0; i < COUNT_OF(prefixes) && result->files.count; i++) {
        struct span bytes = result->files.items[0].bytes;
        const char *found = memmem(bytes.data, bytes.size, prefixes[i], strlen(prefixes[i]));
        if (!found)
            continue;
        struct span rest = span_from(bytes, (size_t)(found - bytes.data) + strlen(prefixes[i]));
        struct span name = span_cut(&rest, '\0');
        const char *pid = memmem(name.data, name.size, STAND_IN_PID, strlen(STAND_IN_PID));
        if (pid)
            return (struct span){name.data, (size_t)(pid - name.data)};
        if (name.size >= HASH_DIGITS)
            return (struct span){name.data, HASH_DIGITS};
    }
    return (struct span){0};
}

/* Returns whether both results have module ids, and the ids differ. That happens after a source is
 * moved or touched. The symbols' names then differ, and so does compressed code, although the hit
 * is not wrong. */
static bool have_other_module_ids(const struct result *a, const struct result *b)
{
    struct span first = find_module_id(a);
    struct span second = find_module_id(b);
    return first.data && second.data && !span_equal(first, second);
}

/* Returns the name of the first part in which the results differ, or NULL. Logs are not compared,
 * since ptxas prints timings there. Nor is a side output, which tileiras writes in any order. */
static const char *find_difference(const struct result *a, const struct result *b)
{
    if (a->status != b->status || a->withheld != b->withheld)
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
            (!span_is(a->files.items[i].name, SIDE_OUTPUT_NAME) &&
             !span_equal(a->files.items[i].bytes, b->files.items[i].bytes)))
            return "file";
    if (!span_equal(a->depfile, b->depfile))
        return "depfile";
    return NULL;
}

bool verify_condemn(const wj_result *hit, struct error *error)
{
    struct span receipt = result_answer(hit)->receipt;
    if (!receipt.size)
        return error_set(error, ERROR_SERVICE, "this daemon cannot remove it; run 'warmjit clear'");
    char home_store[PATH_MAX];
    bool read_only = false;
    struct buffer remote = {0};
    if (!setting_flag(SETTING_REMOTE_READ_ONLY, &read_only, error) ||
        !setting_complete_address(SETTING_REMOTE, &remote, error)) {
        buffer_free(&remote);
        return false;
    }
    struct writer question = {0};
    frame_begin(&question, "condemn", 1);
    put_bytes(put_key(&question, "receipt"), receipt);
    if (!read_only)
        put_bytes(put_key(&question, "remote"), buffer_span(&remote));
    buffer_free(&remote);
    if (!read_only && home_store_path(home_store))
        put_bytes(put_key(&question, "home_store"), span_of(home_store));
    struct admin_call call;
    bool removed = admin_call_make(&call, &question, true, error);
    struct span warning = get_bytes(reply_field(&call, "warning"));
    if (warning.size)
        removed = error_set(error, ERROR_SERVICE, "%.*s", SPAN_ARG(warning));
    admin_call_end(&call);
    return removed;
}

wj_result *verify_conclude(wj_result *hit, wj_result *fresh)
{
    const struct result *cached = result_answer(hit);
    const struct result *compiled = result_answer(fresh);
    const char *what = NULL;
    struct result replacement;
    if (compiled) {
        what = find_difference(cached, compiled);
        replacement = *compiled;
        replacement.probes = cached->probes; /* a client's own worker keeps no trace */
        compiled = &replacement;
    }
    wj_result *result = hit;
    struct error warning;
    result_note_recompiled(hit);
    if (what && have_other_module_ids(cached, compiled)) {
        result = result_of_answer(compiled, OUTCOME_BYPASS, result_compile_time(fresh), "");
    } else if (what) {
        error_set(&warning, ERROR_SERVICE,
                  VERIFY_FAILED
                  ": the cached %s differs from a fresh compile's, which is used instead",
                  what);
        struct error failure;
        if (!verify_condemn(hit, &failure))
            error_set(&warning, ERROR_SERVICE, "%s; the entry may remain: %s", warning.text,
                      failure.text);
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
