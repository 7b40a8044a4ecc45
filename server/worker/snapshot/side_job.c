#include "server/worker/snapshot/side_job.h"

#include <unistd.h>

#include "common/clock.h"
#include "protocol/channel.h"
#include "server/base/alloc.h"
#include "server/worker/snapshot/report.h"
#include "server/worker/trace/trace.h"

/* Writes a "job" frame for `request`. The source tools have already been applied to the request,
 * so the side job must not apply them again. The side job must also report real paths, and not
 * portable paths, because its manifest joins this job's trace. */
static bool put_job(struct writer *writer, struct request request, struct error *error)
{
    struct writer inner = {0};
    struct buffer bytes = {0};
    request.tools = request.view = 0;
    request.scratch = false;
    request.base_dirs.count = 0;
    request_put(&inner, 0, &request);
    if (!frame_end(&inner, error))
        return false;
    writer_flatten(&inner, &bytes);
    frame_begin(writer, "job", 0);
    put_loan(put_key(writer, "request"), xspan(&bytes));
    return true;
}

/* Reads the side job's "done" frame into `result`, and adds the side job's dependencies to the
 * trace. Returns false if the answer is malformed, or cannot be merged into a cacheable result. */
static bool take_answer(wire_value done, struct result *result, struct error *error)
{
    struct document *document = NEW(struct document);
    const struct manifest *manifest = manifest_decode(get_bytes(get_field(done, "stamped")));
    if (!manifest || manifest->directory || get_bytes(get_field(done, "unstored")).size ||
        !document_parse(document, get_bytes(get_field(done, "result")), error) ||
        !result_get(result, document, &document->root, error) || result->printed.size)
        return false;
    trace_inherit(manifest);
    return true;
}

static bool compile(const struct compile_plan *plan, struct result *result, struct error *error)
{
    /* hipify's translated headers exist only in this process, where a side job cannot see them. */
    if (plan->request->tools & 1U << TOOL_HIPIFY)
        report_obstacle(OBSTACLE_CUT, 0, NULL, "a source tool needs the compiler");
    struct channel channel = {.fd = report_side_job()};
    struct writer writer = {0};
    struct frame begun;
    struct frame done;
    if (channel.fd < 0 || !put_job(&writer, *plan->request, error) ||
        !channel_send(&channel, &writer, NEVER, error) ||
        !channel_receive(&channel, &begun, NEVER, error) ||
        !channel_receive(&channel, &done, NEVER, error) || !take_answer(done.body, result, error))
        report_unfit("a source tool's compile has failed");
    close(channel.fd);
    return true;
}

const struct backend side_job_backend = {.compile = compile};
