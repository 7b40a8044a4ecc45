/* The functions through which client/triton/warmjit_triton/shim.py reaches the daemon. The
 * functions are in the shim so that Python has no library to find. They are no part of the public
 * API: the Python package and the shim always come from the same installation.
 *
 * For each kernel, Python calls Ask, then Wait until Wait returns anything but WAITING, then the
 * functions that `enum progress` names, and lastly End. */
#include <stdatomic.h>
#include <stdlib.h>

#include "client/lib/account.h"
#include "client/lib/admin_call.h"
#include "client/lib/batch.h"
#include "client/lib/builder.h"
#include "client/lib/result.h"
#include "client/lib/verify.h"
#include "client/shim/core.h"
#include "client/shim/frameworks.h"
#include "common/array.h"

enum { DIGEST_SIZE = 32 };

/* What Python is to do next. shim.py has the same values. */
enum progress {
    WAITING,
    FOUND,      /* fetch each file with File */
    TO_VERIFY,  /* found under WARMJIT_VERIFY: compile, Add each file, and Verify */
    TO_COMPILE, /* other processes may be waiting: compile, Add each file, and Supply */
    UNSERVED,   /* the daemon has failed: compile alone */
    REFUSED,    /* the daemon has failed under WARMJIT_STRICT */
};

struct kernel {
    wj_request *request;
    wj_batch *batch; /* holds the connection, and so this process's claim to compile */
    wj_job *job;
    wj_result *result;
    struct logged_request logged;
    ARRAY(struct named_file) files; /* from Add; the names and bytes belong to Python */
};

EXPORT bool warmjitTritonDigests(const char *const *paths, size_t count,
                                 unsigned char (*digests)[DIGEST_SIZE]);
EXPORT void warmjitTritonBypass(const char *name, const char *reason);
EXPORT struct kernel *warmjitTritonAsk(const char *name, const char *key, bool triton_has_it);
EXPORT int warmjitTritonWait(struct kernel *kernel, int milliseconds);
EXPORT const char *warmjitTritonFile(const struct kernel *kernel, size_t index, const char **bytes,
                                     size_t *size);
EXPORT void warmjitTritonAdd(struct kernel *kernel, const char *name, const char *bytes,
                             size_t size);
EXPORT void warmjitTritonSupply(struct kernel *kernel, int64_t cpu);
EXPORT void warmjitTritonVerify(struct kernel *kernel);
EXPORT void warmjitTritonEnd(struct kernel *kernel);

/* ---- Before a request. ---- */

/* Asks the daemon for the digest of each file in `paths`, and fails unless there is a digest for
 * every path. A daemon that has failed once is not asked again, since Python can hash the files. */
bool warmjitTritonDigests(const char *const *paths, size_t count,
                          unsigned char (*digests)[DIGEST_SIZE])
{
    static atomic_bool has_failed;
    if (has_failed)
        return false;
    struct writer question = {0};
    frame_begin(&question, "digests", 1);
    put_array(put_key(&question, "paths"), count);
    for (size_t i = 0; i < count; i++)
        put_bytes(&question, span_of(paths[i]));
    struct admin_call call;
    if (!admin_call_make(&call, &question, true, &(struct error){0}))
        has_failed = true;
    size_t known = 0;
    for (; known < count; known++) {
        struct span digest = get_bytes(get_item(reply_field(&call, "digests"), known));
        if (digest.size != DIGEST_SIZE)
            break;
        memcpy(digests[known], digest.data, DIGEST_SIZE);
    }
    admin_call_end(&call);
    return known == count;
}

static struct toolchain_spec triton_toolchain(void)
{
    return (struct toolchain_spec){.compiler = &triton_compiler, .library = span_of("/")};
}

void warmjitTritonBypass(const char *name, const char *reason)
{
    struct logged_request logged = {0};
    struct request request = {
        .toolchain = triton_toolchain(), .name = span_of(name), .source = span_of("")};
    account_for_bypass(&logged, &request, reason);
    request_log_end(&logged, NULL);
}

/* ---- A request. ---- */

/* `triton_has_it` says that Triton's own cache would have answered. */
struct kernel *warmjitTritonAsk(const char *name, const char *key, bool triton_has_it)
{
    struct kernel *kernel = calloc(1, sizeof *kernel);
    if (!kernel)
        return NULL;
    wj_request *request = wj_request_new(name, key);
    if (!request) {
        free(kernel);
        return NULL;
    }
    request->fields.toolchain = triton_toolchain();
    request->fields.cwd = span_of("/");
    request->fields.framework_has_it = triton_has_it;
    request->verbatim = true;
    request->logged = &kernel->logged;
    kernel->request = request;
    kernel->batch = wj_batch_new();
    kernel->job = batch_add(kernel->batch, (struct request_origin){.own = request});
    return kernel;
}

/* Whether the daemon has told this process to compile the kernel, for itself and any others. */
static bool is_claim(const wj_result *result)
{
    return !result_answer(result) && wj_result_cache(result) == WJ_CACHE_MISS;
}

/* Sends the request again, with the compiled `files` attached. `is_resent` says that the files
 * came from the daemon. Returns the daemon's reply, which the caller frees, or NULL if memory runs
 * out. */
static wj_result *send_files(struct kernel *kernel, struct named_files files, int64_t cpu,
                             bool is_resent)
{
    struct writer result = {0};
    struct buffer encoded = {0};
    struct writer upload = {0};
    map_begin(&result);
    result_put(&result, &(struct result){.files = files}, OUTPUTS_ALL);
    writer_flatten(&result, &encoded);
    map_begin(&upload);
    put_bytes(put_key(&upload, "result"), buffer_span(&encoded));
    put_int(put_key(&upload, "cpu"), cpu);
    put_bool(put_key(&upload, "resent"), is_resent);
    struct logged_request unused = {0};
    kernel->request->fields.uploaded_files = buffer_span(&upload.bytes);
    kernel->request->logged = &unused;
    wj_result *reply = NULL;
    if (!result.bytes.failed && !encoded.failed && !upload.bytes.failed)
        reply = wj_compile(kernel->request, WJ_FOREVER);
    writer_free(&result);
    buffer_free(&encoded);
    writer_free(&upload);
    return reply;
}

static void account_for_found(struct kernel *kernel)
{
    const wj_result *found = kernel->result;
    account_for_answer(&kernel->logged, found);
    /* Nothing could compile the kernel again from a recording, so a recording holds the files. */
    if (setting_text(SETTING_RECORD) && wj_result_cache(found) != WJ_CACHE_BYPASS)
        wj_result_free(
            send_files(kernel, result_answer(found)->files, result_compile_time(found), true));
}

int warmjitTritonWait(struct kernel *kernel, int milliseconds)
{
    kernel->result = batch_wait(kernel->job, batch_deadline(milliseconds));
    if (!kernel->result)
        return WAITING;
    if (result_answer(kernel->result)) {
        if (wj_result_cache(kernel->result) == WJ_CACHE_HIT &&
            frameworks_flag_is_on(SETTING_VERIFY))
            return TO_VERIFY;
        account_for_found(kernel);
        return FOUND;
    }
    if (is_claim(kernel->result))
        return TO_COMPILE;
    bool may_compile = account_for_no_answer(&kernel->logged, kernel->result);
    request_log_end(&kernel->logged, NULL);
    if (!may_compile)
        return REFUSED;
    if (wj_result_status(kernel->result) == WJ_ERROR_SERVICE)
        return UNSERVED;
    return TO_COMPILE; /* handed back, as when the process with the claim took too long */
}

/* Returns the name of the found file at `index`, and sets the file's bytes and size. Returns NULL
 * after the last file. */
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

/* Adds a compiled file. Borrows `name` and `bytes` until Supply or Verify returns. */
void warmjitTritonAdd(struct kernel *kernel, const char *name, const char *bytes, size_t size)
{
    ARRAY_PUSH(&kernel->files, (struct named_file){span_of(name), {bytes, size}});
}

static struct named_files added_files(const struct kernel *kernel)
{
    return (struct named_files){kernel->files.items, kernel->files.count};
}

/* Uploads the added files. `cpu` is the time that the compile took, in nanoseconds. */
void warmjitTritonSupply(struct kernel *kernel, int64_t cpu)
{
    if (kernel->files.failed)
        return;
    wj_result *reply = send_files(kernel, added_files(kernel), cpu, false);
    if (is_claim(kernel->result) && reply && result_answer(reply)) {
        struct result described = *result_answer(reply);
        described.files.count = 0;
        wj_result_free(kernel->result);
        kernel->result = result_of_answer(&described, OUTCOME_MISS, 0, wj_result_warning(reply));
        account_for_answer(&kernel->logged, kernel->result);
    }
    wj_result_free(reply);
}

/* Compares the added files with the files from the cache. A difference is printed, and removes the
 * cache's entry. */
void warmjitTritonVerify(struct kernel *kernel)
{
    if (kernel->files.failed)
        return;
    struct result fresh = {.files = added_files(kernel)};
    kernel->result =
        verify_conclude(kernel->result, result_of_answer(&fresh, OUTCOME_BYPASS, 0, NULL));
    if (result_answer(kernel->result))
        account_for_found(kernel);
}

void warmjitTritonEnd(struct kernel *kernel)
{
    wj_batch_free(kernel->batch);
    wj_result_free(kernel->result);
    wj_request_free(kernel->request);
    ARRAY_FREE(&kernel->files);
    free(kernel);
}
