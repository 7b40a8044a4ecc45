/* When the daemon serves a compile, the real library's compile is *deferred*: the shim skips that
 * call and answers the program from the daemon's result. If the program later asks for something
 * that the result does not hold, the shim first makes the deferred call, so that the real library
 * can answer. handle_unknown() does that and then forwards the call; call_forward() only forwards.
 * A handle is `finished` once the program has compiled it, whether the compile was served or not.
 */
#include "client/shim/compile.h"

#include <stdlib.h>

#include "client/shim/getters.h"
#include "client/shim/service.h"
#include "client/shim/vendor.h"

static const char *string_at(const char *const *strings, int index)
{
    if (!strings)
        return NULL;
    return strings[index];
}

/* (program *, source, name, header count, header texts, header names) */
intptr_t handle_create_program(struct intercepted_call *call)
{
    intptr_t status = call_forward(call);
    if (!succeeded(status))
        return status;
    const char *const *texts = call->arguments[4];
    const char *const *names = call->arguments[5];
    wj_request *request = wj_request_new(call->arguments[2], call->arguments[1]);
    for (int i = 0; i < as_int(call->arguments[3]); i++)
        wj_request_add_header(request, string_at(names, i), string_at(texts, i));
    tracked_add(*(void **)call->arguments[0], call, request);
    return status;
}

/* (program, expression) */
intptr_t handle_name_expression(struct intercepted_call *call)
{
    struct tracked_handle *tracked = tracked_find(call->arguments[0]);
    const char *expression = call->arguments[1];
    /* After a compile, the real library must refuse the expression as it would without the shim. */
    if (tracked)
        service_run_deferred(tracked, call->name);
    intptr_t status = call_forward(call);
    if (tracked && !tracked->finished && succeeded(status) &&
        wj_request_add_name_expression(tracked->request, expression) == WJ_OK)
        buffer_append(&tracked->expressions, expression, strlen(expression) + 1);
    return status;
}

/* Copies `options` into a single allocation, which the caller frees. The array has a spare slot, so
 * that the allocation is never empty. Returns NULL if an option is NULL, or if memory runs out. */
static char **copy_options(const char *const *options, size_t count)
{
    size_t size = (count + 1) * sizeof(char *);
    for (size_t i = 0; i < count; i++) {
        if (!options || !options[i])
            return NULL;
        size += strlen(options[i]) + 1;
    }
    char **copy = malloc(size);
    if (!copy)
        return NULL;
    char *text = (char *)(copy + count + 1);
    for (size_t i = 0; i < count; i++) {
        copy[i] = text;
        text = stpcpy(text, options[i]) + 1;
    }
    return copy;
}

/* (program, count, options) */
intptr_t handle_compile(struct intercepted_call *call)
{
    struct tracked_handle *tracked = tracked_find(call->arguments[0]);
    int count = as_int(call->arguments[1]);
    if (!tracked)
        return service_bypass_untracked(call);
    if (tracked->finished)
        return handle_unknown(call);
    if (count >= 0)
        tracked->options = copy_options(call->arguments[2], (size_t)count);
    if (!tracked->options || tracked->expressions.failed)
        tracked_bypass(tracked, "the program passed a NULL option or a negative count");
    else if (tracked->vendor->complete_request)
        tracked->vendor->complete_request(tracked, (size_t)count);
    for (int i = 0; i < count && tracked->options; i++)
        wj_request_add_option(tracked->request, tracked->options[i]);

    /* The program may free its options before a deferred call needs them. */
    struct intercepted_call later = *call;
    later.arguments[2] = tracked->options;
    enum service service = service_request(tracked, &later);
    int status = 0;
    if (service == SERVED)
        status = wj_result_compiler_status(tracked->result);
    return service_answer(tracked, service, call, status);
}

/* (program, expression, name *) */
intptr_t handle_lowered_name(struct intercepted_call *call)
{
    const struct tracked_handle *tracked = tracked_find(call->arguments[0]);
    const char **name = call->arguments[2];
    struct span wanted = span_of(call->arguments[1]);
    if (!tracked || !tracked->deferred)
        return call_forward(call);
    struct span rest = buffer_span(&tracked->expressions);
    for (size_t index = 0; rest.size && name && wanted.data; index++) {
        const char *lowered = wj_result_lowered_name(tracked->result, index);
        if (span_equal(span_cut(&rest, '\0'), wanted) && lowered && *lowered) {
            *name = lowered;
            return 0;
        }
    }
    return handle_unknown(call);
}
