#include "bench/harness.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/files.h"

#define ROW "%-47s %11s   %-30s %11s   "

static char cache[] = "/tmp/warmjit-bench-XXXXXX";
static pid_t owner;

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("bench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

static bool run_command(const char *command)
{
    pid_t pid;
    int status = -1;
    posix_spawn_file_actions_t quiet;
    posix_spawn_file_actions_init(&quiet);
    posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    if (posix_spawn(&pid, WARMJIT_CLI, &quiet, NULL, (char *[]){"warmjit", (char *)command, NULL},
                    environ) == 0)
        waitpid(pid, &status, 0);
    posix_spawn_file_actions_destroy(&quiet);
    return status == 0;
}

void harness_command(const char *command)
{
    if (!run_command(command))
        die("warmjit %s failed", command);
}

static void clean_up(void)
{
    if (getpid() == owner && run_command("stop"))
        directory_remove(cache);
}

void harness_open(void)
{
    if (!mkdtemp(cache))
        die("cannot create %s", cache);
    setenv("WARMJIT_DIR", cache, 1);
    setenv("WARMJIT_STRICT", "1", 1);
    owner = getpid();
    atexit(clean_up);
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf(ROW "%s\n", "Work", "warmjit", "Baseline", "", "Ratio");
}

wj_request *request_for(const struct kernel *kernel)
{
    wj_request *request = wj_request_new(kernel->name, kernel->source);
    for (const char *const *option = kernel->options; *option; option++)
        wj_request_add_option(request, *option);
    return request;
}

int64_t time_request(const wj_request *request, wj_cache outcome, struct buffer *code)
{
    int64_t start = clock_now();
    wj_result *result = wj_compile(request, WJ_FOREVER);
    int64_t time = clock_now() - start;
    if (wj_result_status(result) != WJ_OK)
        die("%s%s", wj_result_log(result), wj_result_message(result));
    if (wj_result_cache(result) != outcome)
        die("expected outcome %d of the cache, and got %d", outcome, wj_result_cache(result));
    if (code) {
        size_t size;
        const void *bytes = wj_result_code(result, &size);
        code->size = 0;
        buffer_append(code, bytes, size);
    }
    wj_result_free(result);
    return time;
}

void require_same_code(const struct buffer *direct, const struct buffer *served)
{
    if (!direct->size || !span_equal(buffer_span(direct), buffer_span(served)))
        die("warmjit's code differs from the compiler's");
}

void sample_add(struct buffer *samples, int64_t nanoseconds)
{
    buffer_append(samples, &nanoseconds, sizeof nanoseconds);
}

static int by_value(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

int64_t sample_quantile(struct buffer *samples, double fraction)
{
    int64_t *values = (int64_t *)(void *)samples->data;
    size_t count = samples->size / sizeof *values;
    qsort(values, count, sizeof *values, by_value);
    return values[(size_t)((double)count * fraction)];
}

struct time_text {
    char text[24];
};

static struct time_text spell(int64_t time)
{
    struct time_text out;
    bool brief = time < MILLISECOND;
    snprintf(out.text, sizeof out.text, "%.1f %s", (double)time / (brief ? 1e3 : 1e6),
             brief ? "us" : "ms");
    return out;
}

void row_faster(const char *work, int64_t measured, const char *versus, int64_t baseline)
{
    double ratio = (double)baseline / (double)measured;
    printf(ROW "%.*fx faster\n", work, spell(measured).text, versus, spell(baseline).text,
           ratio < 100, ratio);
}

void row_within(const char *work, int64_t measured, const char *versus, int64_t baseline)
{
    printf(ROW "within %.2fx\n", work, spell(measured).text, versus, spell(baseline).text,
           (double)measured / (double)baseline);
}
