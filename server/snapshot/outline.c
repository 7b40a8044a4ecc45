#include "server/snapshot/outline.h"

#include <stdlib.h>
#include <sys/param.h>

/* A cut that follows no #include must lie this many bytes past the last cut to be worth a stop. */
enum { LEAST_PREAMBLE = 1024 };

/* A paused step has its whole command line, so nothing can be given late. But the value of a macro
 * reaches only the preprocessor, and so may differ for the other steps. */
static void add_steps_command(struct hasher *hasher, const struct request *request,
                              const struct defines *defines)
{
    const struct span fixed[] = {request->command, request->name, request->real_name, request->cwd,
                                 request->time_zone};
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        hasher_field(hasher, 's', fixed[i]);
    for (size_t i = 0; i < defines->count; i++)
        hasher_field(hasher, 'm', defines->items[i].name);
}

/* A digest of all that two requests must have in common to share a snapshot. `options` are the
 * request's, without `defines`. */
static struct digest family_of(const struct keyed_request *keyed, const struct defines *defines,
                               struct spans options)
{
    const struct request *request = &keyed->request;
    struct digest toolchain = key_of_toolchain_spec(request);
    struct name_parts name = name_split(request->name);
    /* The worker gives the compiler warmjit's device headers only if the source names them. */
    bool names_device_headers = span_contains(request->source, "<warmjit/device/");
    const size_t numbers[] = {request->tools, source_class(request->source.size), !name.stem.size,
                              names_device_headers};
    struct hasher hasher;
    hasher_begin(&hasher);
    hasher_field(&hasher, 'c', digest_span(&toolchain));
    hasher_field(&hasher, 'h', digest_span(&keyed->headers));
    hasher_list(&hasher, 'b', request->base_dirs); /* the headers' digest may leave these out */
    hasher_list(&hasher, 'o', options);
    hasher_field(&hasher, 'n', name.directory);
    hasher_field(&hasher, 'e', name.extension);
    if (request->traits & TRAIT_DIRECTORY) {
        hasher_field(&hasher, 'd', request->cwd);
        hasher_field(&hasher, 'p', request->pwd);
    }
    if (request->toolchain.compiler->runner->has_steps)
        add_steps_command(&hasher, request, defines);
    hasher_field(&hasher, '#', (struct span){(const char *)numbers, sizeof numbers});
    return hasher_end(&hasher);
}

/* Sets each deadline to the line before the source first mentions the macro, or a macro that gives
 * the program's name. Comments do not count, since they often list a kernel's parameters. Also
 * finds the last #include, and returns the header's name there. */
static struct span scan_source(struct outline *outline, struct span text)
{
    struct span last_include = {0};
    const struct defines *defines = &outline->whole.defined;
    struct lexer lexer = lexer_start(text);
    for (struct token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        if (token.kind == TOKEN_HEADER) {
            last_include = token.text;
            outline->last_include_line = (int)token.line;
        }
        if (token.kind != TOKEN_NAME)
            continue;
        int *deadline = NULL;
        const struct define *define = defines_named(defines, token.text);
        if (define && define->line != (int)token.line)
            deadline = &outline->macro_deadlines[define - defines->items];
        else if (TOKEN_IS_ANY(&token, "__FILE__", "__BASE_FILE__", "assert"))
            deadline = &outline->name_deadline;
        if (deadline && *deadline == NO_DEADLINE)
            *deadline = (int)token.line - 1;
    }
    return last_include;
}

static struct cut last_cut_before_code(struct span text)
{
    struct cut last = {0};
    for (struct cut_search search = cuts_begin(text); cuts_next(&search) && !search.cut.after_code;)
        last = search.cut;
    return last;
}

/* Adds `cut`, unless it lies within `least_gap` bytes of the last cut. In a full outline, the new
 * cut replaces the last. */
static void add_cut(struct outline *outline, const struct cut *cut, size_t least_gap)
{
    if (cut->offset < outline->cuts[outline->cut_count - 1].offset + least_gap)
        return;
    if (cut->after_include)
        outline->has_includes = true;
    if (outline->cut_count < CUT_LIMIT)
        outline->cut_count++;
    outline->cuts[outline->cut_count - 1] = *cut;
}

/* Chooses cuts up to `last_line`: after each #include, before the first kernel, and where the
 * family's last request began to differ. */
static void choose_cuts(struct outline *outline, struct span text, int last_line)
{
    struct cut_search search = cuts_begin(text);
    for (bool goes_on = true; goes_on;) {
        struct cut cut = search.cut;
        goes_on = cuts_next(&search) && search.cut.line <= last_line &&
                  !(outline->has_steps && search.cut.after_line_directive);
        bool ends_shared =
            cut.offset <= outline->shared && (!goes_on || search.cut.offset > outline->shared);
        bool ends_preamble = !cut.after_kernel && (!goes_on || search.cut.after_kernel);
        if (cut.after_include && (!cut.after_kernel || cut.offset <= outline->shared))
            add_cut(outline, &cut, 1);
        else if (ends_shared || ends_preamble)
            add_cut(outline, &cut, LEAST_PREAMBLE);
        if (cut.after_kernel && cut.offset > outline->shared)
            break;
    }
}

static void destroy(struct refcount *refcount)
{
    buffer_free(&((struct outline *)refcount)->text);
    free(refcount);
}

static struct span searched_part(struct span source)
{
    return (struct span){source.data, MIN(source.size, PREFIX_LIMIT)};
}

static struct outline *begin_outline(const struct request *request)
{
    struct outline *outline = NEW(struct outline);
    outline->refcount = (struct refcount){1, destroy};
    outline->whole.name = request->name;
    if (!request->name.data)
        outline->whole.name = span_of("");
    outline->whole.cwd = request->cwd;
    outline->has_expressions = request->name_expressions.count;
    outline->has_steps = request->toolchain.compiler->runner->has_steps;
    outline->cut_count = 1;
    outline->name_deadline = NO_DEADLINE;
    /* Under --hipify the macros go into a header, so none can be withheld. Nor can a macro
     * whose value is in a hash of the options. */
    if (!(request->tools & 1U << TOOL_HIPIFY) && !request->toolchain.compiler->hashes_options) {
        defines_find(&outline->whole.defined, request);
        if (!outline->has_steps)
            defines_add_leading(&outline->whole.defined, request);
    }
    outline->whole.prefix =
        source_without(searched_part(request->source), &outline->whole.defined, &outline->text);
    for (size_t i = 0; i < outline->whole.defined.count; i++) {
        outline->macro_deadlines[i] = NO_DEADLINE;
        outline->macro_waits[i] = true;
    }
    return outline;
}

/* Decides which macros are withheld. A wrong guess wastes a compile.
 *
 * A macro that the source never mentions is most likely meant for the headers, so it is withheld
 * only once its value has been seen to vary. So is any leading #define, until there is a sign of a
 * sweep: the last request had the same text after the #defines, and one of them has varied. But
 * #defines with a #line after them are an autotuner's, and are all withheld at once. */
static void choose_waiting_macros(struct outline *outline)
{
    const struct similarity *similarity = &outline->similarity;
    const struct defines *defines = &outline->whole.defined;
    struct cut_search first = cuts_begin(outline->whole.prefix);
    cuts_next(&first);
    bool is_sweep = false;
    for (size_t i = 0; i < defines->count; i++)
        if (defines->items[i].line && similarity->varies[i] && first.cut.offset <= outline->shared)
            is_sweep = true;
    for (size_t i = 0; i < defines->count; i++) {
        bool waits = outline->has_steps || similarity->varies[i] ||
                     outline->macro_deadlines[i] != NO_DEADLINE;
        if (defines->items[i].line)
            waits = first.cut.after_line_directive || (is_sweep && waits);
        outline->macro_waits[i] = waits;
    }
}

/* A snapshot that has one value of a varying macro would seldom be used again. So no cut lies past
 * the deadline of such a -D. Past the deadline of such a leading #define the text does not count as
 * shared, but may still be cut, since unrelated sources often define the same name. Returns the
 * last line that may have a cut. */
static int limit_to_varying_macros(struct outline *outline)
{
    int last_line = NO_DEADLINE;
    for (size_t i = 0; i < outline->whole.defined.count; i++) {
        int deadline = outline->macro_deadlines[i];
        if (!outline->similarity.varies[i] || deadline == NO_DEADLINE)
            continue;
        if (outline->whole.defined.items[i].line)
            outline->shared = MIN(outline->shared, outline_lines(outline, deadline).size);
        else
            last_line = MIN(last_line, deadline);
    }
    return last_line;
}

struct span outline_lines(const struct outline *outline, int count)
{
    struct span source = outline->whole.prefix;
    struct span rest = source;
    while (count-- > 0)
        span_cut(&rest, '\n');
    return (struct span){source.data, source.size - rest.size};
}

struct outline *outline_new(const struct keyed_request *keyed)
{
    const struct request *request = &keyed->request;
    if (!snapshots_are_enabled() || !request_can_resume(request))
        return NULL;
    struct outline *outline = begin_outline(request);
    const struct defines *defines = &outline->whole.defined;
    struct span text = outline->whole.prefix;
    struct span last_include = scan_source(outline, searched_part(request->source));
    struct family_member member = {request->name, text, last_include,
                                   options_without(request, defines), defines};
    outline->whole.family = family_of(keyed, defines, member.options);
    outline->similarity = family_compare_with_last(&outline->whole.family, &member);
    outline->shared = outline->similarity.shared;
    free(member.options.items);
    if (request->toolchain.compiler->declarations_keep_name) {
        struct cut cut = last_cut_before_code(text);
        outline->name_deadline = MIN(outline->name_deadline, cut.line);
        /* A snapshot past that cut has the name, and so could not have served the last request. */
        if (outline->similarity.has_other_name && cut.offset < outline->shared)
            outline->shared = cut.offset;
    }
    choose_waiting_macros(outline);
    choose_cuts(outline, text, limit_to_varying_macros(outline));
    return outline;
}

struct outline *outline_for_test(const struct request *request, const struct digest *family)
{
    struct outline *outline = begin_outline(request);
    outline->whole.family = *family;
    outline->is_test = true;
    for (struct cut_search search = cuts_begin(outline->whole.prefix);
         cuts_next(&search) && !search.cut.after_kernel;)
        if (search.cut.after_include)
            add_cut(outline, &search.cut, 1);
    return outline;
}
