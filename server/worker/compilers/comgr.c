#include "server/worker/compilers/comgr.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/files.h"
#include "protocol/content.h"
#include "server/base/alloc.h"
#include "server/worker/compilers/bitcode.h"
#include "server/worker/compilers/libraries.h"
#include "server/worker/compilers/library_loader.h"

#define ISA_PREFIX "amdgcn-amd-amdhsa--"

enum { DATA_LOG = 5, DATA_BITCODE = 6, DATA_EXECUTABLE = 8 };
/* The steps of a link: join the bitcode, generate a relocatable object, and make that
 * executable. */
enum { STEP_LINK, STEP_GENERATE, STEP_FINISH, STEP_COUNT };

typedef struct {
    uint64_t value;
} handle;

static struct {
    void (*version)(size_t *major, size_t *minor);
    int (*isa_count)(size_t *);
    int (*isa_name)(size_t, const char **);
    int (*create_data)(int kind, handle *);
    int (*set_data)(handle, size_t, const char *);
    int (*set_data_name)(handle, const char *);
    int (*get_data)(handle, size_t *, char *);
    int (*create_set)(handle *);
    int (*set_add)(handle set, handle data);
    int (*set_item)(handle set, int kind, size_t index, handle *data);
    int (*create_action)(handle *);
    int (*set_isa)(handle, const char *);
    int (*set_options)(handle, const char **, size_t);
    int (*set_logging)(handle, bool);
    int (*act)(int kind, handle action, handle in, handle out);
    int (*read_names)(handle, size_t *count);
    int (*lower_name)(handle, size_t *size, const char *expression, char *name);
    size_t major;
    char version_text[48];
} comgr;

static const struct symbol symbols[] = {
    {"amd_comgr_get_version", &comgr.version, false},
    {"amd_comgr_get_isa_count", &comgr.isa_count, false},
    {"amd_comgr_get_isa_name", &comgr.isa_name, false},
    {"amd_comgr_create_data", &comgr.create_data, false},
    {"amd_comgr_set_data", &comgr.set_data, false},
    {"amd_comgr_set_data_name", &comgr.set_data_name, false},
    {"amd_comgr_get_data", &comgr.get_data, false},
    {"amd_comgr_create_data_set", &comgr.create_set, false},
    {"amd_comgr_data_set_add", &comgr.set_add, false},
    {"amd_comgr_action_data_get_data", &comgr.set_item, false},
    {"amd_comgr_create_action_info", &comgr.create_action, false},
    {"amd_comgr_action_info_set_isa_name", &comgr.set_isa, false},
    {"amd_comgr_action_info_set_option_list", &comgr.set_options, false},
    {"amd_comgr_action_info_set_logging", &comgr.set_logging, false},
    {"amd_comgr_do_action", &comgr.act, false},
    {"amd_comgr_populate_name_expression_map", &comgr.read_names, true},
    {"amd_comgr_map_name_expression_to_symbol_name", &comgr.lower_name, true},
    {0},
};

/* Returns the name by which hiprtc opens comgr, which the caller frees. The name, with the
 * version that hiprtc wants, is among the strings in hiprtc's file `library`. */
static char *wanted_name(const char *library)
{
    static const char stem[] = "libamd_comgr.so.";
    struct buffer file = {0};
    file_read(library, &file);
    const char *found = memmem(xspan(&file).data, file.size, stem, strlen(stem));
    if (!found)
        found = "libamd_comgr.so";
    char *name = xstring(span_of(found));
    buffer_free(&file);
    return name;
}

/* Returns the handle of the library that will open comgr. That is usually hiprtc. But ROCm 7.9
 * to 7.12 link hiprtc to a stub library, which has none of comgr's functions and opens the real
 * comgr. */
static void *opener_for(void *hiprtc)
{
    struct loaded loader;
    if (!loaded_at(dlsym(hiprtc, "amd_comgr_stub_dlopen"), &loader))
        return hiprtc;
    return dlopen(loader.path, RTLD_NOW | RTLD_NOLOAD);
}

/* Returns the comgr that hiprtc is linked to, or else opens comgr the way that hiprtc would. */
static void *open_comgr(void *hiprtc, const char *library)
{
    struct loaded linked;
    if (loaded_at(dlsym(hiprtc, "amd_comgr_do_action"), &linked))
        return dlopen(linked.path, RTLD_NOW | RTLD_NOLOAD);
    char *name = wanted_name(library);
    void *opened = library_open_as(opener_for(hiprtc), name);
    free(name);
    return opened;
}

bool comgr_load(void *hiprtc, const char *library, struct error *error)
{
    struct loaded roots[2];
    void *opened = open_comgr(hiprtc, library);
    if (!library_of(opened, &roots[1]) || !library_of(hiprtc, &roots[0]))
        return error_set(error, ERROR_TOOLCHAIN, "cannot load hiprtc: %s", dlerror());
    if (!library_bind(opened, "hiprtc", roots[1].path, symbols, error))
        return false;
    libraries_note_needed(
        roots, COUNT_OF(roots),
        (const char *[]){"amd_comgr", "libLLVM", "libclang", "liblld", "hiprtc-builtins", NULL});
    size_t minor;
    comgr.version(&comgr.major, &minor);
    snprintf(comgr.version_text, sizeof comgr.version_text, "%zu.%zu", comgr.major, minor);
    return true;
}

const char *comgr_version(void)
{
    return comgr.version_text;
}

/* Returns the name of comgr's target number `index`, such as "gfx90a", or NULL past the last
 * target. */
static const char *target_at(size_t index)
{
    size_t count = 0;
    const char *isa;
    if (comgr.isa_count(&count) != 0 || index >= count || comgr.isa_name(index, &isa) != 0)
        return NULL;
    if (span_starts(span_of(isa), span_of(ISA_PREFIX)))
        return isa + strlen(ISA_PREFIX);
    return isa;
}

static bool is_listed(struct span processor)
{
    for (size_t i = 0; target_at(i); i++)
        if (span_is(processor, target_at(i)))
            return true;
    return false;
}

const char *comgr_any_target(void)
{
    if (is_listed(span_of("gfx90a")) || !target_at(0))
        return "gfx90a";
    return target_at(0);
}

static bool create_action(struct span target, handle *action)
{
    char isa[256];
    return comgr.create_action(action) == 0 &&
           snprintf(isa, sizeof isa, ISA_PREFIX "%.*s", SPAN_ARG(target)) < (int)sizeof isa &&
           comgr.set_isa(*action, isa) == 0;
}

char *comgr_check_target(struct span target)
{
    handle action;
    if (create_action(target, &action))
        return NULL;
    struct span features = target;
    struct span processor = span_cut(&features, ':');
    struct buffer text = {0};
    buffer_printf(&text, "unknown target %.*s; ", SPAN_ARG(target));
    if (is_listed(processor)) {
        buffer_printf(&text, "%.*s has no such feature, or it lacks its + or -",
                      SPAN_ARG(processor));
    } else {
        buffer_printf(&text, "this hiprtc knows");
        for (size_t i = 0; target_at(i); i++)
            buffer_printf(&text, "%s %s", i ? "," : "", target_at(i));
    }
    return (char *)xspan(&text).data;
}

bool comgr_lower_names(struct span code, struct spans expressions, struct spans *lowered)
{
    handle data;
    size_t size;
    if (!comgr.read_names || !comgr.lower_name || comgr.create_data(DATA_EXECUTABLE, &data) != 0 ||
        comgr.set_data(data, code.size, code.data) != 0 || comgr.read_names(data, &size) != 0)
        return false;
    *lowered = (struct spans){xcalloc(expressions.count, sizeof(struct span)), expressions.count};
    for (size_t i = 0; i < expressions.count; i++) {
        const char *expression = xstring(expressions.items[i]);
        if (comgr.lower_name(data, &size, expression, NULL) != 0)
            return false;
        char *name = xcalloc(size + 1, 1);
        if (comgr.lower_name(data, &size, expression, name) != 0 || !*name)
            return false;
        lowered->items[i] = span_of(name);
    }
    return true;
}

/* Appends to `out` the bytes of the first item of type `kind` in the data set `set`, if there is
 * such an item. */
static void append_item(handle set, int kind, struct buffer *out)
{
    handle data;
    size_t size = 0;
    if (comgr.set_item(set, kind, 0, &data) != 0 || comgr.get_data(data, &size, NULL) != 0)
        return;
    char *room = buffer_reserve(out, size);
    if (room && comgr.get_data(data, &size, room) == 0)
        buffer_commit(out, size);
}

/* Adds `input` to `set` under a generated name, because comgr uses each name as a path in its
 * temporary directory. */
static bool add_input(handle set, const struct link_input *input, size_t index)
{
    handle data;
    char name[32];
    snprintf(name, sizeof name, "input%zu.bc", index + 1);
    return comgr.create_data(DATA_BITCODE, &data) == 0 &&
           comgr.set_data(data, input->data.size, input->data.data) == 0 &&
           comgr.set_data_name(data, name) == 0 && comgr.set_add(set, data) == 0;
}

/* Returns why `input` cannot be linked for `target`, or NULL. comgr would silently accept
 * bitcode for another target, and produce code that misbehaves. */
static char *check_input(const struct link_input *input, struct span target)
{
    enum content content = content_of(input->data);
    if (content != CONTENT_BITCODE)
        return xformat("%.*s is %s; a link for %.*s takes LLVM bitcode, as -fgpu-rdc makes",
                       SPAN_ARG(input->name), content_name(content), SPAN_ARG(target));
    char *other = bitcode_other_target(input->data, target);
    if (!other)
        return NULL;
    return xformat("%.*s is bitcode for %s, not %.*s", SPAN_ARG(input->name), other,
                   SPAN_ARG(target));
}

bool comgr_link(const struct request *request, struct span target,
                const struct link_options *options, struct result *result, struct error *error)
{
    /* comgr 3 dropped some actions and renumbered the rest. */
    static const int kinds_before_3[STEP_COUNT] = {0x4, 0x6, 0x9};
    static const int kinds_from_3[STEP_COUNT] = {0x3, 0x4, 0x7};
    const int *action_kinds = comgr.major >= 3 ? kinds_from_3 : kinds_before_3;
    handle action;
    handle set;
    bool ready = create_action(target, &action) && comgr.set_logging(action, true) == 0 &&
                 comgr.create_set(&set) == 0;
    for (size_t i = 0; i < request->inputs.count && ready; i++) {
        char *fault = check_input(&request->inputs.items[i], target);
        if (fault)
            return result_refuse(result, VERDICT_USAGE, HIPRTC_ERROR_INVALID_INPUT, fault);
        ready = add_input(set, &request->inputs.items[i], i);
    }
    const struct {
        const char **items;
        size_t count;
    } step_options[STEP_COUNT] = {
        [STEP_LINK] = {strings_of(options->linking, 0), options->linking.count},
        [STEP_GENERATE] = {strings_of(options->generating, 1), options->generating.count + 1},
    };
    step_options[STEP_GENERATE].items[0] = "-O3";
    struct buffer log = {0};
    struct buffer code = {0};
    bool linked = true;
    for (size_t step = 0; step < STEP_COUNT && ready && linked; step++) {
        handle in = set;
        ready = comgr.create_set(&set) == 0 &&
                comgr.set_options(action, step_options[step].items, step_options[step].count) == 0;
        if (!ready)
            break;
        linked = comgr.act(action_kinds[step], action, in, set) == 0;
        append_item(set, DATA_LOG, &log);
    }
    if (!ready)
        return error_set(error, ERROR_SERVICE, "comgr cannot set up a link");
    append_item(set, DATA_EXECUTABLE, &code);
    *result = (struct result){.log = xspan(&log)};
    if (linked && code.size) {
        result->outputs[OUTPUT_HSACO] = xspan(&code);
    } else {
        result->verdict = VERDICT_SOURCE;
        result->status = HIPRTC_ERROR_LINKING;
    }
    return true;
}
