#include "client/program/search_path.h"

#include <stdlib.h>
#include <unistd.h>

#include "client/program/text.h"
#include "common/files.h"
#include "protocol/request.h"

/* An unset LD_LIBRARY_PATH counts as one empty entry. A compiler that puts a directory and a colon
 * in front of the value makes its steps search the working directory. */
static void split(struct search_path *search, const char *variable)
{
    struct span rest = span_of(getenv(variable));
    search->variable = variable;
    search->count = 0;
    /* The loader and some shells give these characters a meaning. */
    search->is_reduced = !text_has_any(rest, "$;%");
    for (bool more = true; more && search->is_reduced;) {
        more = span_contains(rest, ":");
        search->directories[search->count++] =
            (struct search_directory){span_cut(&rest, ':'), false};
        if (search->count == SEARCH_DIRECTORY_LIMIT)
            search->is_reduced = false;
    }
}

static bool join(char path[PATH_MAX], const struct search_directory *directory, struct span name)
{
    if (!directory->path.size)
        return path_format(path, "./%.*s", SPAN_ARG(name));
    return path_format(path, "%.*s/%.*s", SPAN_ARG(directory->path), SPAN_ARG(name));
}

/* ---- Choosing the directories. ---- */

/* ccache, under a compiler's name, goes on to the next program of that name. */
static bool is_ccache(const char *path)
{
    char real[PATH_MAX];
    return realpath(path, real) && span_is(path_base(span_of(real)), "ccache");
}

static void keep_program(struct search_path *search, struct span name)
{
    for (size_t i = 0; i < search->count; i++) {
        char path[PATH_MAX];
        if (!join(path, &search->directories[i], name) || access(path, F_OK) != 0)
            continue;
        search->directories[i].is_kept = true;
        if (access(path, X_OK) == 0 && !is_ccache(path))
            return;
    }
}

static void choose_for_programs(struct search_path *search, const struct program_command *command)
{
    const struct program *program = command->program;
    const struct span steps[] = {command->step, command->host_wrapper.driver_name};
    struct span driver = command->step;
    if (command->host_wrapper.driver_name.size)
        driver = command->host_wrapper.driver_name;
    for (const char *const *name = program->usual_programs(driver); *name; name++)
        keep_program(search, span_of(*name));
    for (const struct span *step = steps; step < steps + COUNT_OF(steps); step++)
        if (step->size && (!span_contains(*step, "/") || is_ccache(step->data)))
            keep_program(search, path_base(*step));
}

static bool holds_any(const struct search_directory *directory, const char *const *names)
{
    char path[PATH_MAX];
    for (; *names; names++)
        if (join(path, directory, span_of(*names)) && access(path, F_OK) == 0)
            return true;
    return false;
}

/* Every directory with a usual library is kept, since the loader passes over a library that is for
 * another machine. */
static void choose_for_libraries(struct search_path *search, const struct program *program)
{
    /* The loader also searches these subdirectories, in most cases unseen by the tracer. */
    static const char *const for_processors[] = {"glibc-hwcaps", "tls",      "x86_64",
                                                 "haswell",      "xeon_phi", "avx512_1",
                                                 "aarch64",      "atomics",  NULL};
    for (size_t i = 0; i < search->count; i++) {
        struct search_directory *directory = &search->directories[i];
        directory->is_kept =
            holds_any(directory, program->usual_libraries) || holds_any(directory, for_processors);
    }
}

/* An empty value is not quite the working directory, so only the real value can stand for it. */
static void keep_empty_value(struct search_path *search)
{
    if (search->count == 1 && !search->directories[0].path.size && search->directories[0].is_kept)
        search->is_reduced = false;
}

void search_paths_read(struct search_paths *paths, const struct program_command *command)
{
    const struct program *program = command->program;
    split(&paths->programs, "PATH");
    split(&paths->libraries, "LD_LIBRARY_PATH");
    /* Without a PATH, each step searches a default list of its own. */
    if (!program->usual_programs || !span_of(getenv("PATH")).size)
        paths->programs.is_reduced = false;
    if (!program->usual_libraries)
        paths->libraries.is_reduced = false;
    if (paths->programs.is_reduced)
        choose_for_programs(&paths->programs, command);
    if (paths->libraries.is_reduced)
        choose_for_libraries(&paths->libraries, program);
    keep_empty_value(&paths->libraries);
}

/* ---- The request and the result. ---- */

#define STAND_IN SEARCH_DIRECTORY "%s/%zu"

static bool add_variable(const struct search_path *search, msgpack_zone *arena,
                         struct spans *environment)
{
    if (!search->is_reduced)
        return true;
    struct buffer text = {0};
    size_t gap = 0;
    buffer_printf(&text, "%s=" STAND_IN, search->variable, search->variable, gap);
    for (size_t i = 0; i < search->count; i++)
        if (search->directories[i].is_kept)
            buffer_printf(&text, ":%.*s:" STAND_IN, SPAN_ARG(search->directories[i].path),
                          search->variable, ++gap);
    struct span entry;
    bool ok = !text.failed && arena_join(arena, JOINED(buffer_span(&text)), &entry) &&
              arena_add(arena, environment, entry);
    buffer_free(&text);
    return ok;
}

bool search_paths_add(const struct search_paths *paths, msgpack_zone *arena,
                      struct spans *environment)
{
    return add_variable(&paths->programs, arena, environment) &&
           add_variable(&paths->libraries, arena, environment);
}

static bool has_any_probe(const struct search_directory *directory, struct span stand_in,
                          struct spans probes)
{
    char path[PATH_MAX];
    for (size_t i = 0; i < probes.count; i++)
        if (path_is_under(probes.items[i], stand_in) &&
            (!join(path, directory, span_from(probes.items[i], stand_in.size)) ||
             access(path, F_OK) == 0))
            return true;
    return false;
}

static bool keep_found(struct search_path *search, struct spans probes)
{
    bool found = false;
    size_t gap = 0;
    for (size_t i = 0; i < search->count && search->is_reduced; i++) {
        struct search_directory *directory = &search->directories[i];
        char stand_in[PATH_MAX];
        path_format(stand_in, STAND_IN, search->variable, gap);
        if (directory->is_kept)
            gap++;
        else if (has_any_probe(directory, span_of(stand_in), probes))
            directory->is_kept = found = true;
    }
    keep_empty_value(search);
    return found;
}

bool search_paths_keep_found(struct search_paths *paths, struct spans probes)
{
    bool found_program = keep_found(&paths->programs, probes);
    bool found_library = keep_found(&paths->libraries, probes);
    return found_program || found_library;
}

bool search_paths_keep_all_libraries(struct search_paths *paths)
{
    bool had_left_out =
        paths->libraries.is_reduced && span_of(getenv(paths->libraries.variable)).size;
    paths->libraries.is_reduced = false;
    return had_left_out;
}
