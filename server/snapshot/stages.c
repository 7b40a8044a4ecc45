#include "server/snapshot/stages.h"

#include <stdlib.h>

#include "server/cache/watch.h"
#include "server/snapshot/trust.h"

enum {
    LEAST_PREAMBLE = 1024, /* bytes, for a cut that follows no #include */
    FRUITLESS_LIMIT = 4,
};

static int least(int a, int b)
{
    return a < b ? a : b;
}

/* ---- The outline. ---- */

static struct digest family_of(const struct keyed_request *keyed, const struct defines *defines)
{
    const struct request *request = &keyed->request;
    struct digest toolchain = key_of_toolchain_spec(request);
    struct name_parts name = name_split(request->name);
    struct spans options = options_without(request, defines);
    /* The worker then adds them. */
    bool names_device_headers = span_contains(request->source, "<warmjit/device/");
    const size_t numbers[] = {request->tools, source_class(request->source.size), !name.stem.size,
                              names_device_headers};
    struct hasher hasher;
    hasher_begin(&hasher);
    hasher_field(&hasher, 'c', digest_span(&toolchain));
    hasher_field(&hasher, 'h', digest_span(&keyed->headers));
    hasher_list(&hasher, 'b', request->base_dirs); /* that digest may be without them */
    hasher_list(&hasher, 'o', options);
    hasher_field(&hasher, 'n', name.directory);
    hasher_field(&hasher, 'e', name.extension);
    hasher_field(&hasher, 'd', request->traits & TRAIT_DIRECTORY ? request->cwd : span_of(""));
    hasher_field(&hasher, 'p', request->traits & TRAIT_DIRECTORY ? request->pwd : span_of(""));
    hasher_field(&hasher, '#', (struct span){(const char *)numbers, sizeof numbers});
    free(options.items);
    return hasher_end(&hasher);
}

/* Comments do not count, since they often list a kernel's parameters at its top. */
static void find_deadlines(struct outline *outline, struct span text)
{
    const struct defines *defines = &outline->whole.bound;
    struct lexer lexer = lexer_start(text);
    for (struct token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        if (token.kind != TOKEN_NAME)
            continue;
        int *deadline = NULL;
        const struct define *define = defines_named(defines, token.text);
        if (define)
            deadline = &outline->macro_deadlines[define - defines->items];
        else if (TOKEN_IS_ANY(&token, "__FILE__", "__BASE_FILE__", "assert"))
            deadline = &outline->name_deadline;
        if (deadline && *deadline == NO_DEADLINE)
            *deadline = (int)token.line - 1;
    }
}

static struct cut last_cut_before_code(struct span text)
{
    struct cut last = {0};
    for (struct cut_search search = cuts_begin(text); cuts_next(&search) && !search.cut.after_code;)
        last = search.cut;
    return last;
}

static void add_cut(struct outline *outline, const struct cut *cut, size_t least_gap)
{
    if (cut->offset < outline->cuts[outline->cut_count - 1].offset + least_gap)
        return;
    outline->has_includes |= cut->after_include;
    outline->cut_count += outline->cut_count < CUT_LIMIT;
    outline->cuts[outline->cut_count - 1] = *cut;
}

/* After each #include; before the first kernel; and where the last request went another way. */
static void choose_cuts(struct outline *outline, struct span text, int last_line)
{
    struct cut_search search = cuts_begin(text);
    for (bool goes_on = true; goes_on;) {
        struct cut cut = search.cut;
        goes_on = cuts_next(&search) && search.cut.line <= last_line;
        bool ends_shared =
            cut.offset <= outline->shared && (!goes_on || search.cut.offset > outline->shared);
        bool ends_preamble = !cut.after_kernel && (!goes_on || search.cut.after_kernel);
        if (cut.after_include && (!cut.after_kernel || cut.offset <= outline->shared))
            add_cut(outline, &cut, 1);
        else if (ends_shared || ends_preamble)
            add_cut(outline, &cut, LEAST_PREAMBLE);
        goes_on &= !cut.after_kernel || cut.offset <= outline->shared;
    }
}

static void destroy(struct refcount *refcount)
{
    free(refcount);
}

static struct outline *begin_outline(const struct request *request)
{
    struct outline *outline = NEW(struct outline);
    outline->refcount = (struct refcount){1, destroy};
    outline->whole.prefix = request->source;
    outline->whole.name = request->name.data ? request->name : span_of("");
    outline->whole.cwd = request->cwd;
    outline->has_expressions = request->name_expressions.count;
    outline->cut_count = 1;
    outline->name_deadline = NO_DEADLINE;
    /* --hipify makes a header of them. */
    if (!(request->tools & 1U << TOOL_HIPIFY))
        defines_find(&outline->whole.bound, request);
    for (size_t i = 0; i < outline->whole.bound.count; i++) {
        outline->macro_deadlines[i] = NO_DEADLINE;
        outline->macro_waits[i] = true;
    }
    return outline;
}

/* A macro that the source never names is most likely for its headers, and waits only once it is
 * seen to vary. No snapshot is made that has a value of one that does. */
struct outline *outline_new(const struct keyed_request *keyed)
{
    const struct request *request = &keyed->request;
    if (!snapshots_are_enabled() || !request_can_resume(request))
        return NULL;
    struct outline *outline = begin_outline(request);
    const struct defines *defines = &outline->whole.bound;
    struct span text = {request->source.data,
                        request->source.size < PREFIX_LIMIT ? request->source.size : PREFIX_LIMIT};
    outline->whole.family = family_of(keyed, defines);
    struct likeness likeness = family_meet(&outline->whole.family, request->name, text, defines);
    outline->shared = likeness.shared;
    find_deadlines(outline, text);
    if (request->toolchain.compiler->declarations_keep_name) {
        struct cut cut = last_cut_before_code(text);
        outline->name_deadline = least(outline->name_deadline, cut.line);
        /* A later snapshot would have served the last request only under this one's name. */
        if (likeness.has_other_name && cut.offset < outline->shared)
            outline->shared = cut.offset;
    }
    int last_line = NO_DEADLINE;
    for (size_t i = 0; i < defines->count; i++) {
        int deadline = outline->macro_deadlines[i];
        outline->macro_waits[i] = likeness.varies[i] || deadline != NO_DEADLINE;
        if (likeness.varies[i] && deadline < last_line)
            last_line = deadline;
    }
    choose_cuts(outline, text, last_line);
    return outline;
}

struct outline *outline_for_test(const struct request *request, const struct digest *family)
{
    struct outline *outline = begin_outline(request);
    outline->whole.family = *family;
    outline->is_test = true;
    for (struct cut_search search = cuts_begin(request->source);
         cuts_next(&search) && !search.cut.after_kernel;)
        if (search.cut.after_include)
            add_cut(outline, &search.cut, 1);
    return outline;
}

/* ---- The plan. ---- */

static int learnt_deadline(const struct outline *outline, enum obstacle obstacle, struct span macro)
{
    return family_deadline(&outline->whole.family, obstacle, macro, outline->whole.prefix);
}

static void set_deadlines(struct stages *stages)
{
    const struct outline *outline = stages->outline;
    stages->name_deadline =
        stages->trust & TRUST_LATE_NAME
            ? least(outline->name_deadline, learnt_deadline(outline, OBSTACLE_NAME, span_of("")))
            : -1;
    for (size_t i = 0; i < outline->whole.bound.count; i++)
        stages->macro_deadlines[i] =
            stages->trust & TRUST_LATE_MACROS
                ? least(
                      outline->macro_deadlines[i],
                      learnt_deadline(outline, OBSTACLE_MACRO, outline->whole.bound.items[i].name))
                : -1;
}

static bool can_wait_for(const struct stages *stages, const struct progress_point *point)
{
    const struct defines *defines = &stages->outline->whole.bound;
    for (size_t i = 0; i < defines->count; i++)
        if (stages->macro_deadlines[i] < point->line &&
            !defines_named(&point->bound, defines->items[i].name))
            return false;
    return point->name.data || stages->name_deadline >= point->line;
}

bool stages_can_resume(const struct stages *stages, const struct progress_point *point)
{
    struct progress_point whole = stages->outline->whole;
    whole.parent = stages->parent;
    whole.tricks = stages->trust;
    return point_serves(point, &whole) && can_wait_for(stages, point);
}

/* One from the same directory is the surer. */
static int64_t rank_of(const struct stages *stages, const struct snapshot *snapshot)
{
    return 2 * (int64_t)snapshot->point.line +
           span_equal(snapshot->point.cwd, stages->outline->whole.cwd);
}

static struct snapshot *find_deepest(const struct stages *stages, int last_line)
{
    struct snapshot *best = NULL;
    for (struct snapshot *snapshot = NULL; (snapshot = snapshots_next(snapshot));)
        if (digest_equal(&snapshot->point.family, &stages->outline->whole.family) &&
            snapshot->point.line <= last_line &&
            (!best || rank_of(stages, snapshot) >= rank_of(stages, best)) &&
            stages_can_resume(stages, &snapshot->point))
            best = snapshot;
    return best;
}

bool stages_plan(struct stages *stages, const struct outline *outline, uint64_t parent,
                 unsigned trust)
{
    if (!outline || !(trust & TRUST_CUTS) || family_is_hopeless(&outline->whole.family) ||
        (outline->has_expressions && !(trust & TRUST_LATE_EXPRESSIONS)))
        return false;
    int last_line = learnt_deadline(outline, OBSTACLE_CUT, span_of(""));
    *stages = (struct stages){outline, parent, .trust = trust};
    set_deadlines(stages);
    const struct snapshot *from = stages->from = find_deepest(stages, last_line);
    for (size_t i = 0; i < outline->cut_count; i++) {
        const struct cut *cut = &outline->cuts[i];
        /* Where such guesses have come to nothing, it stops only in what is known to be shared. */
        bool is_futile = from && from->fruitless[cut->after_include] >= FRUITLESS_LIMIT &&
                         cut->offset > outline->shared;
        stages->first_cut += from && cut->line <= from->point.line;
        if (cut->line <= last_line && !is_futile)
            stages->end_cut = i + 1;
    }
    return last_line >= 0;
}

static int macro_order(const struct stages *stages, size_t index)
{
    return stages->outline->macro_waits[index] ? stages->macro_deadlines[index] : -1;
}

void stages_put(struct writer *writer, const struct stages *stages, bool build)
{
    const struct outline *outline = stages->outline;
    size_t outer = map_begin(writer);
    put_array(put_key(writer, "cuts"),
              stages->end_cut > stages->first_cut ? stages->end_cut - stages->first_cut : 0);
    for (size_t i = stages->first_cut; i < stages->end_cut; i++)
        put_int(writer, outline->cuts[i].line);
    put_int(put_key(writer, "name"), stages->name_deadline);
    size_t inner = map_begin(put_key(writer, "macros"));
    for (size_t i = 0; i < outline->whole.bound.count; i++)
        put_int(put_named(writer, outline->whole.bound.items[i].name), macro_order(stages, i));
    map_end(writer, inner);
    put_bool(put_key(writer, "expressions"), stages->trust & TRUST_LATE_EXPRESSIONS);
    put_bool(put_key(writer, "eager"), outline->is_test);
    put_bool(put_key(writer, "build"), build);
    /* A write through a mapping can leave timestamps as they were, but raises an event. */
    put_bool(put_key(writer, "rehash"), stages->from && !watch_quiet_since(stages->from->checked));
    map_end(writer, outer);
}

struct progress_point stages_point(const struct stages *stages, const struct cut *cut)
{
    const struct progress_point *whole = &stages->outline->whole;
    struct progress_point point = {whole->family,
                                   stages->parent,
                                   {whole->prefix.data, cut->offset},
                                   .line = cut->line,
                                   .tricks = stages->trust & TRUST_ALL,
                                   .cwd = whole->cwd,
                                   .is_local = true};
    if (stages->name_deadline < cut->line)
        point.name = whole->name;
    for (size_t i = 0; i < whole->bound.count; i++)
        if (macro_order(stages, i) < cut->line)
            point.bound.items[point.bound.count++] = whole->bound.items[i];
    return point;
}
