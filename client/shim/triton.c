/* The calls by which client/triton/warmjit_triton.py reaches the daemon. They are in the shim, so
 * that it has no library to find, and are no part of the API: both are of one installation.
 *
 *     ask, wait until that says yes, and then: take each file; or add each file, and supply; end */
#include <stdlib.h>

#include "client/lib/batch.h"
#include "client/lib/builder.h"
#include "client/lib/result.h"
#include "client/shim/account.h"

#define EXPORT __attribute__((visibility("default")))

/* The module has these too. */
enum progress { WAITING, FOUND, TO_COMPILE, REFUSED };

struct kernel {
    wj_request *request;
    wj_batch *batch; /* a claim lasts as long as its connection */
    wj_job *job;
    wj_result *result;
    struct logged_request logged;
    struct buffer files; /* an array of struct named_file, which point into the caller's memory */
};

EXPORT struct kernel *warmjitTritonAsk(const char *name, const char *key);
EXPORT int warmjitTritonWait(struct kernel *kernel, int milliseconds);
EXPORT const char *warmjitTritonFile(const struct kernel *kernel, size_t index, const char **bytes,
                                     size_t *size);
EXPORT void warmjitTritonAdd(struct kernel *kernel, const char *name, const char *bytes,
                             size_t size);
EXPORT void warmjitTritonSupply(struct kernel *kernel, int64_t cpu);
EXPORT void warmjitTritonEnd(struct kernel *kernel);

struct kernel *warmjitTritonAsk(const char *name, const char *key)
{
    struct kernel *kernel = calloc(1, sizeof *kernel);
    wj_request *request = kernel ? wj_request_new(name, key) : NULL;
    if (!request) {
        free(kernel);
        return NULL;
    }
    request->fields.toolchain =
        (struct toolchain_spec){.compiler = &triton_compiler, .library = span_of("/")};
    request->fields.cwd = span_of("/");
    request->verbatim = true;
    request->logged = &kernel->logged;
    kernel->request = request;
    kernel->batch = wj_batch_new();
    kernel->job = batch_add(kernel->batch, (struct request_origin){.own = request});
    return kernel;
}

static bool is_claim(const wj_result *result)
{
    return !result_answer(result) && wj_result_cache(result) == WJ_CACHE_MISS;
}

static wj_result *send_files(struct kernel *kernel, struct named_files files, int64_t cpu)
{
    struct writer result = {0};
    struct buffer encoded = {0};
    struct writer made = {0};
    map_begin(&result);
    result_put(&result, &(struct result){.files = files}, OUTPUTS_ALL);
    writer_flatten(&result, &encoded);
    map_begin(&made);
    put_bytes(put_key(&made, "result"), buffer_span(&encoded));
    put_int(put_key(&made, "cpu"), cpu);
    struct logged_request unused = {0};
    kernel->request->fields.made = buffer_span(&made.bytes);
    kernel->request->logged = &unused;
    bool whole = !result.bytes.failed && !encoded.failed && !made.bytes.failed;
    wj_result *reply = whole ? wj_compile(kernel->request, WJ_FOREVER) : NULL;
    writer_free(&result);
    buffer_free(&encoded);
    writer_free(&made);
    return reply;
}

int warmjitTritonWait(struct kernel *kernel, int milliseconds)
{
    kernel->result = batch_wait(kernel->job, batch_deadline(milliseconds));
    if (!kernel->result)
        return WAITING;
    const struct result *answer = result_answer(kernel->result);
    if (answer) {
        account_for_answer(&kernel->logged, kernel->result);
        /* Nothing could compile it again from a recording, so that holds the files. */
        if (setting_text(SETTING_RECORD))
            wj_result_free(send_files(kernel, answer->files, result_compile_time(kernel->result)));
        return FOUND;
    }
    if (is_claim(kernel->result))
        return TO_COMPILE;
    bool may_compile = account_for_no_answer(&kernel->logged, kernel->result);
    request_log_end(&kernel->logged, NULL);
    return may_compile ? TO_COMPILE : REFUSED;
}

/* Returns its name, or NULL after the last. */
const char *warmjitTritonFile(const struct kernel *kernel, size_t index, const char **bytes,
                              size_t *size)
{
    struct named_files files = result_answer(kernel->result)->files;
    if (index >= files.count)
        return NULL;
    *bytes = files.items[index].bytes.data;
    *size = files.items[index].bytes.size;
    return files.items[index].name.data;
}

void warmjitTritonAdd(struct kernel *kernel, const char *name, const char *bytes, size_t size)
{
    struct named_file file = {span_of(name), {bytes, size}};
    buffer_append(&kernel->files, &file, sizeof file);
}

/* `cpu` is 0 for a kernel that was in Triton's own cache. */
void warmjitTritonSupply(struct kernel *kernel, int64_t cpu)
{
    struct named_files files = {(struct named_file *)(void *)kernel->files.data,
                                kernel->files.size / sizeof(struct named_file)};
    if (kernel->files.failed || wj_result_status(kernel->result) == WJ_ERROR_SERVICE)
        return;
    wj_result *reply = send_files(kernel, files, cpu);
    if (is_claim(kernel->result) && reply && result_answer(reply)) {
        struct result described = *result_answer(reply);
        described.files.count = 0;
        wj_result_free(kernel->result);
        kernel->result = result_of_answer(&described, cpu ? OUTCOME_MISS : OUTCOME_HIT, 0,
                                          wj_result_warning(reply));
        account_for_answer(&kernel->logged, kernel->result);
    }
    wj_result_free(reply);
}

void warmjitTritonEnd(struct kernel *kernel)
{
    wj_batch_free(kernel->batch);
    wj_result_free(kernel->result);
    wj_request_free(kernel->request);
    buffer_free(&kernel->files);
    free(kernel);
}
