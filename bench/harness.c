#include "bench/harness.h"

#include <dirent.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/files.h"

#define CACHE_PREFIX "cache-"

static char place[] = "/tmp/warmjit-bench-XXXXXX";
static char source_tree[PATH_MAX];
static struct buffer texts; /* keeps every result of text() reachable */
static pid_t owner;         /* forks of the benchmark must not clean up */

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

char *text(const char *format, ...)
{
    va_list arguments;
    char *string;
    va_start(arguments, format);
    int size = vasprintf(&string, format, arguments);
    va_end(arguments);
    if (size < 0)
        die("out of memory");
    strings_push(&texts, string);
    return string;
}

static void clean_up(void)
{
    if (getpid() != owner)
        return;
    DIR *listing = opendir(place);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (!span_starts(span_of(entry->d_name), span_of(CACHE_PREFIX)))
            continue;
        harness_use_cache(entry->d_name + strlen(CACHE_PREFIX));
        try_running(WORDS(harness_built("bin/warmjit"), "stop"), NULL, NULL);
    }
    closedir(listing);
    directory_remove(place);
}

void harness_open(void)
{
    if (!getcwd(source_tree, sizeof source_tree) || !mkdtemp(place) || chdir(place) != 0)
        die("cannot create %s", place);
    setenv("PWD", place, 1);
    setenv("WARMJIT_STRICT", "1", 1);
    setenv("WARMJIT_REMOTE", "none", 1);
    harness_use_cache("main");
    owner = getpid();
    atexit(clean_up);
    setvbuf(stdout, NULL, _IOLBF, 0);
}

void harness_use_cache(const char *name)
{
    setenv("WARMJIT_DIR", text("%s/" CACHE_PREFIX "%s", place, name), 1);
}

void harness_use_new_cache(void)
{
    static unsigned count;
    harness_use_cache(text("%u", ++count));
}

const char *harness_built(const char *path)
{
    char own[PATH_MAX];
    if (!realpath("/proc/self/exe", own))
        die("cannot find the build directory");
    return text("%.*s../%s", SPAN_ARG(path_directory(span_of(own))), path);
}

const char *harness_source(const char *path)
{
    return text("%s/%s", source_tree, path);
}

void harness_write(const char *path, const char *contents)
{
    if (!file_replace(path, span_of(contents)))
        die("cannot write %s", path);
}

int64_t try_running(const char *const *command, const char *variable, struct buffer *output)
{
    struct buffer environment = {0};
    if (variable)
        strings_push(&environment, variable);
    for (char **entry = environ; *entry; entry++)
        strings_push(&environment, *entry);
    strings_push(&environment, NULL);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        die("cannot make a pipe");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);

    pid_t pid;
    int status = -1;
    struct buffer unwanted = {0};
    if (!output)
        output = &unwanted;
    int64_t start = clock_now();
    bool spawned = posix_spawnp(&pid, command[0], &actions, NULL, (char *const *)command,
                                strings_in(&environment, &(size_t){0})) == 0;
    close(ends[1]);
    if (spawned && file_read_fd(ends[0], output))
        waitpid(pid, &status, 0);
    int64_t time = clock_now() - start;
    close(ends[0]);
    posix_spawn_file_actions_destroy(&actions);
    buffer_free(&environment);
    buffer_free(&unwanted);
    if (status != 0)
        return -1;
    return time;
}

int64_t time_running(const char *const *command, const char *variable, struct buffer *output)
{
    int64_t time = try_running(command, variable, output);
    if (time < 0)
        die("%s %s failed", command[0], command[1] ? command[1] : "");
    return time;
}

int64_t time_reported(const char *const *command, const char *variable)
{
    struct buffer said = {0};
    time_running(command, variable, &said);
    int64_t time = strtoll(buffer_span(&said).data, NULL, 10);
    buffer_free(&said);
    return time;
}

uint64_t harness_number(const char *const *command, const char *field)
{
    struct buffer words = {0};
    struct buffer json = {0};
    strings_push(&words, harness_built("bin/warmjit"));
    while (*command)
        strings_push(&words, *command++);
    strings_push(&words, "--json");
    strings_push(&words, NULL);
    time_running((const char *const *)strings_in(&words, &(size_t){0}), NULL, &json);
    const char *key = text("\n  \"%s\":", field);
    const char *found = strstr(buffer_span(&json).data, key);
    if (!found)
        die("warmjit has not printed %s", field);
    uint64_t number = strtoull(found + strlen(key), NULL, 10);
    buffer_free(&words);
    buffer_free(&json);
    return number;
}

void await_success(pid_t child)
{
    int status;
    if (waitpid(child, &status, 0) < 0 || status != 0)
        die("a child process failed");
}

void sample_add(struct samples *samples, int64_t nanoseconds)
{
    ARRAY_PUSH(samples, nanoseconds);
    if (samples->failed)
        die("out of memory");
}

static int by_value(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a;
    int64_t right = *(const int64_t *)b;
    if (left < right)
        return -1;
    if (left > right)
        return 1;
    return 0;
}

int64_t sample_quantile(struct samples *samples, double fraction)
{
    int64_t *values = samples->items;
    size_t count = samples->count;
    if (!count)
        die("there are no samples");
    qsort(values, count, sizeof *values, by_value);
    return values[(size_t)((double)count * fraction)];
}

int64_t sample_median(struct samples *samples)
{
    int64_t median = sample_quantile(samples, 0.5);
    ARRAY_FREE(samples);
    return median;
}

uint64_t harness_daemon_memory(const char *field)
{
    struct buffer status = {0};
    file_read(text("/proc/%llu/status", (unsigned long long)harness_number(WORDS("status"), "pid")),
              &status);
    const char *line = strstr(buffer_span(&status).data, field);
    uint64_t bytes = 0;
    if (line)
        bytes = strtoull(line + strlen(field), NULL, 10) * 1024;
    buffer_free(&status);
    return bytes;
}

void claim_idle_memory(void)
{
    size_t size = (size_t)2 << 30;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return;
    madvise(memory, size, MADV_HUGEPAGE);
    for (size_t offset = 0; offset < size; offset += 4096)
        memory[offset] = 1;
    munmap(memory, size);
}
