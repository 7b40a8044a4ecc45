/* Fuzzes a request log, as `warmjit report` reads the log and turns it into a timeline. */
#include "client/cli/command.h"
#include "client/cli/report/compare_nodes.h"
#include "client/cli/report/reason_groups.h"
#include "client/cli/report/timeline.h"
#include "client/lib/request_log.h"
#include "common/files.h"
#include "tests/fuzz/fuzz.h"

/* The report's code calls complain() only when memory has run out. */
int complain(enum exit_status status, const char *format, ...)
{
    (void)status, (void)format;
    abort();
}

static void fuzz(struct span input)
{
    struct job_report report;
    struct error error;
    REQUIRE(directory_create("report") && file_replace("report/1" REQUEST_LOG_SUFFIX, input));
    REQUIRE(job_report_read(&report, "report", &error));
    REQUIRE(compare_nodes(&report, &error));
    size_t count = report.events.count;
    REQUIRE(count == report.figures.requests && report.kernels.count <= count);
    REQUIRE(report.figures.waited >= report.figures.longest_wait && report.figures.saved >= 0);
    REQUIRE(report.figures.spared >= 0 && report.figures.failed <= count);
    json_decref(reason_groups_of(&report));

    REQUIRE(timeline_write(&report, "report/trace.json", &error));
    json_t *trace = json_load_file("report/trace.json", JSON_ALLOW_NUL, NULL);
    REQUIRE(trace);
    json_decref(trace);
    job_report_free(&report);
}
