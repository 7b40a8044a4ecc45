/* What a process has noted for `warmjit report`. */
#include "client/cli/command.h"
#include "client/cli/report/job.h"
#include "client/cli/report/timeline.h"
#include "client/lib/request_log.h"
#include "common/files.h"
#include "tests/fuzz/fuzz.h"

/* It is called only when memory has run out. */
int complain(enum exit_status status, const char *format, ...)
{
    (void)status, (void)format;
    abort();
}

static void fuzz(struct span input)
{
    struct job job;
    struct error error;
    size_t count;
    REQUIRE(directory_create("report") && file_replace("report/1" REQUEST_LOG_SUFFIX, input));
    REQUIRE(job_read(&job, "report", &error));
    job_events(&job, &count);
    REQUIRE(count == job.figures.requests && job.kernels.count <= count);
    REQUIRE(job.figures.waited >= job.figures.longest_wait && job.figures.saved >= 0);

    REQUIRE(timeline_write(&job, "report/trace.json", &error));
    json_t *trace = json_load_file("report/trace.json", JSON_ALLOW_NUL, NULL);
    REQUIRE(trace);
    json_decref(trace);
    job_free(&job);
}
