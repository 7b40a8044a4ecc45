/* --wrap, and the views that `warmjit wrap` prints. This file rewrites the launches in the
 * source and runs the preprocessor; rewrite/wrap then generates the kernels from the transcript. */
#include "rewrite/wrap/wrap.h"

#include "rewrite/wrap/launch.h"
#include "server/base/alloc.h"
#include "server/base/builtin.h"
#include "server/worker/tools/preprocess.h"
#include "server/worker/tools/request_edit.h"

/* Returns the text of <warmjit/device/launch.h>. */
static struct span support_text(void)
{
    const struct builtin *header = builtins;
    while (header->path && strcmp(header->path, "warmjit/device/launch.h") != 0)
        header++;
    return header->text;
}

/* Adds the options that wrapped code needs. A snapshot serves only requests with the same
 * options, so the options must not depend on the source. */
static void add_options(struct request *request)
{
    spans_add(&request->options, span_of(WRAP_DEFINE_MARK));
    if (request->toolchain.compiler->id == COMPILER_NVRTC) /* "unrecognized #pragma" */
        spans_add(&request->options, span_of("--diag-suppress=161"));
    else
        spans_add(&request->options, span_of("-Wno-unknown-pragmas"));
}

static bool wrap_source(struct tool_run *run, enum wrap_form form, struct error *error)
{
    static const char *const keep_marks[] = {WRAP_KEEP_MARKS};
    struct request request = run->request;
    struct diagnostics diagnostics = {&run->log, program_name(&request), 0};
    struct buffer source = {0};
    if (!launches_rewrite(&source, request.source, &diagnostics)) {
        run->verdict = VERDICT_SOURCE;
        return true;
    }
    request.source = xspan(&source);
    for (size_t i = 0; i < COUNT_OF(keep_marks); i++)
        spans_add(&request.options, span_of(keep_marks[i]));

    struct transcript transcript;
    bool has_transcript;
    if (form == WRAP_FOR_JIT)
        has_transcript = preprocess(run, &request, &transcript, error);
    else
        has_transcript = preprocess_host_code(run, &request, &transcript, error);
    if (!has_transcript)
        return false;
    struct wrap_input input = {form, diagnostics.file, request.source, support_text(), &transcript};
    struct buffer wrapped = {0};
    if (run->verdict == VERDICT_OK && !wrap_write(&wrapped, &input, &run->log))
        run->verdict = VERDICT_SOURCE;
    xspan(&run->log); /* ends the job if memory ran out, which is no fault of the source */
    run->request.source = xspan(&wrapped);
    return true;
}

bool wrap_apply(struct tool_run *run, struct error *error)
{
    enum wrap_form form = WRAP_FOR_JIT;
    if (run->request.view == VIEW_KERNELS)
        form = WRAP_AS_UNIT;
    else if (run->request.view == VIEW_REWRITTEN)
        form = WRAP_FOR_HOST;
    if (!wrap_source(run, form, error))
        return false;
    add_options(&run->request);
    return true;
}
