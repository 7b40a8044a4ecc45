/* Fuzzes the scanners that decide whether a script can be traced. The input is tried as a shell
 * script that forwards to a compiler, and as a Perl script. A script that passes must have had each
 * of its variables noted, and must fail once a line is added that reads the clock. */
#include <ctype.h>
#include <sanitizer/allocator_interface.h>

#include "server/base/alloc.h"
#include "server/worker/trace/program/forwarding_script.h"
#include "server/worker/trace/program/perl_script.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/memory_file.h"

/* ---- Memory. The scanners free nothing, because a job's process soon ends. ---- */

static const volatile void *allocations[1 << 20];
static size_t allocation_count;
static _Thread_local bool is_in_job;

static void on_allocation(const volatile void *block, size_t size)
{
    (void)size;
    if (!is_in_job)
        return;
    REQUIRE(allocation_count < COUNT_OF(allocations));
    allocations[allocation_count++] = block;
}

static void on_free(const volatile void *block)
{
    for (size_t i = allocation_count; is_in_job && i--;) {
        if (allocations[i] == block) {
            allocations[i] = allocations[--allocation_count];
            return;
        }
    }
}

static void begin_job(void)
{
    static bool has_hooks;
    if (!has_hooks)
        REQUIRE(__sanitizer_install_malloc_and_free_hooks(on_allocation, on_free));
    has_hooks = true;
    is_in_job = true;
}

static void end_job(void)
{
    is_in_job = false;
    while (allocation_count)
        free((void *)allocations[--allocation_count]);
}

/* ---- Either language. ---- */

static bool is_among(struct span name, const struct span *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (span_equal(names[i], name))
            return true;
    return false;
}

static struct span name_at(const char *text)
{
    struct span name = {text, 0};
    while (isalnum((unsigned char)text[name.size]) || text[name.size] == '_')
        name.size++;
    return name;
}

/* ---- The shell. ---- */

/* Returns `text` as a shell reads it: without comments, and with continued lines joined. */
static const char *shell_commands(const char *text)
{
    struct buffer commands = {0};
    bool is_blank_line = true;
    for (; *text; text++) {
        if (*text == '#' && is_blank_line) {
            text += strcspn(text, "\n") - 1;
        } else if (text[0] == '\\' && text[1] == '\n') {
            text++;
        } else {
            buffer_append(&commands, text, 1);
            is_blank_line = *text == '\n' || (is_blank_line && isblank((unsigned char)*text));
        }
    }
    return xspan(&commands).data;
}

static void scan_shell_script(struct span input)
{
    struct forwarding_script script;
    if (!forwarding_script_read(input, &script))
        return;
    const char *commands = shell_commands(xstring(input));
    REQUIRE(!strpbrk(commands, "\\`()<>|&;*?[~!#"));
    for (const char *next = commands; *next; next++) {
        /* bash would turn $A{B,C} into $AB $AC. */
        REQUIRE(*next != '{');
        if (*next != '$')
            continue;
        if (next[1] == '{')
            next++;
        REQUIRE(next[1] == '@' ||
                is_among(name_at(next + 1), script.variables.items, script.variables.count));
    }
    const char *longer = xformat("%.*s\n\ndate\n", SPAN_ARG(input));
    REQUIRE(!forwarding_script_read(span_of(longer), &script));
}

/* ---- Perl. ---- */

/* Stands in for the worker's function, which would bring in the whole tracer. */
void event_reader_note_variable(struct event_reader *reader, const char *name)
{
    XARRAY_PUSH(&reader->unset_variables, span_of(name));
}

static bool passes_as_perl(struct span text, struct event_reader *reader)
{
    struct memory_file file = memory_file_of(text);
    bool passes = perl_script_trace(reader, file.path);
    close(file.fd);
    return passes;
}

static void scan_perl_script(struct span input)
{
    struct event_reader reader = {0};
    if (!passes_as_perl(input, &reader))
        return;
    for (const char *next = xstring(input); (next = strstr(next, "$ENV{"));) {
        next += strlen("$ENV{");
        struct span name = name_at(next + strspn(next, "'\""));
        REQUIRE(is_among(name, reader.unset_variables.items, reader.unset_variables.count));
    }
    REQUIRE(!passes_as_perl(span_of(xformat("%.*s\nprint time;", SPAN_ARG(input))), &reader));
}

static void fuzz(struct span input)
{
    begin_job();
    scan_shell_script(input);
    scan_perl_script(input);
    end_job();
}
