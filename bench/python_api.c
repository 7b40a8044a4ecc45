/* The group `python-api`: the warmjit module, on small and large inputs. bench/python_api.py
 * makes the calls. */
#include <stdlib.h>
#include <unistd.h>

#include "bench/groups.h"
#include "bench/harness.h"

/* Lays the module out as the wheel does. Returns the variable that makes Python find the module. */
static const char *install_module(void)
{
    time_running(WORDS("cp", "-r", harness_source("client/python"), "module"), NULL, NULL);
    if (symlink(harness_built("lib"), "module/warmjit/lib") != 0)
        die("cannot link the module to the library");
    return "PYTHONPATH=module";
}

static const char *next_field(struct span *line)
{
    struct span field = span_cut(line, '\t');
    return text("%.*s", SPAN_ARG(field));
}

void bench_python_api(void)
{
    const char *with_module = install_module();
    struct buffer rows = {0};
    time_running(WORDS(python(), harness_source("bench/python_api.py")), with_module, &rows);
    for (struct span rest = buffer_span(&rows); rest.size;) {
        struct span line = span_cut(&rest, '\n');
        const char *work = next_field(&line);
        int64_t measured = strtoll(next_field(&line), NULL, 10);
        const char *versus = next_field(&line);
        row_within(text("Python's %s", work), measured, versus,
                   strtoll(next_field(&line), NULL, 10), 0);
    }
    buffer_free(&rows);
}
