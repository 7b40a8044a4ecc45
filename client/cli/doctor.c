/* warmjit doctor: checks each thing that a compile needs, in the order of need, and prints a line
 * for each. Each check returns false if the check has failed. */
#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "client/cli/arguments.h"
#include "client/cli/cache/shared_state.h"
#include "client/cli/print.h"
#include "client/cli/program.h"
#include "client/lib/admin_call.h"
#include "client/lib/find_library.h"
#include "client/lib/result.h"
#include "client/program/sample.h"
#include "common/clock.h"
#include "common/programs.h"
#include "common/skip.h"
#include "common/units.h"
#include "protocol/worker.h"

#include <warmjit/warmjit.h>

enum grade { GRADE_OK, GRADE_NOTE, GRADE_FAIL };

/* Prints a check's line. Returns false for GRADE_FAIL. */
__attribute__((format(printf, 3, 4))) static bool print_check(enum grade grade, const char *topic,
                                                              const char *format, ...)
{
    static const char *const marks[] = {"ok", "note", "FAIL"};
    char text[2 * PATH_MAX];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    printf("%-6s%-10s", marks[grade], topic);
    print_text(span_of(text), 0);
    putchar('\n');
    return grade != GRADE_FAIL;
}

static bool is_setting(struct span name)
{
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        if (span_is(name, setting_name(setting)))
            return true;
    return false;
}

static bool check_settings(void)
{
    for (char **entry = environ; *entry; entry++) {
        struct span value = span_of(*entry);
        struct span name = span_cut(&value, '=');
        if (span_starts(name, span_of("WARMJIT_")) && !is_setting(name))
            print_check(GRADE_NOTE, "settings", "%.*s is not one that this release reads",
                        SPAN_ARG(name));
    }
    struct error error;
    bool disabled = false;
    if (!settings_check(&error) || !skip_check(&error) ||
        !setting_flag(SETTING_DISABLE, &disabled, &error))
        return print_check(GRADE_FAIL, "settings", "%s", error.text);
    if (disabled)
        return print_check(GRADE_NOTE, "settings", "WARMJIT_DISABLE is on, so nothing is cached");
    if (setting_text(SETTING_SKIP))
        print_check(GRADE_NOTE, "settings", "WARMJIT_SKIP makes 'warmjit run' leave alone %s",
                    setting_text(SETTING_SKIP));
    return print_check(GRADE_OK, "settings", "all are well formed");
}

static bool check_installed(const char *name)
{
    char path[PATH_MAX];
    struct error error;
    if (!programs_find(name, path, &error))
        return print_check(GRADE_FAIL, "program", "%s", error.text);
    return print_check(GRADE_OK, "program", "%s", path);
}

/* The preloaded stub says nothing if the core cannot be loaded, so this check does. */
static bool check_shim(void)
{
    char path[PATH_MAX];
    struct error error;
    if (!programs_library(SHIM_CORE_LIBRARY, path, &error))
        return print_check(GRADE_FAIL, "shim", "%s", error.text);
    if (!dlopen(path, RTLD_NOW))
        return print_check(GRADE_FAIL, "shim", "%s", dlerror());
    return print_check(GRADE_OK, "shim", "%s", path);
}

static bool check_cache(void)
{
    enum { LOW_SPACE = 256 << 20 };
    struct places places;
    struct error error;
    struct statvfs disk;
    if (!places_find(&places, &error))
        return print_check(GRADE_FAIL, "cache", "%s", error.text);
    if (access(places.cache, W_OK) != 0 || statvfs(places.cache, &disk) != 0)
        return print_check(GRADE_FAIL, "cache", "cannot write to %s: %s", places.cache,
                           strerror(errno));
    uint64_t space = (uint64_t)disk.f_bavail * disk.f_frsize;
    enum grade grade = GRADE_OK;
    const char *advice = "";
    if (!places.cache_is_local)
        advice = ", on a network file system; a local disk is faster";
    if (!places.cache_is_local || space <= LOW_SPACE)
        grade = GRADE_NOTE;
    return print_check(grade, "cache", "%s, %s free%s", places.cache, units_size(space).text,
                       advice);
}

static bool check_daemon(void)
{
    struct admin_call status;
    struct error error;
    bool ok = admin_call_simple(&status, "status", true, &error);
    struct span release = get_bytes(reply_field(&status, "release"));
    struct span trouble = get_bytes(reply_field(&status, "trouble"));
    if (!ok)
        print_check(GRADE_FAIL, "daemon", "%s", error.text);
    else if (trouble.size)
        ok = print_check(GRADE_FAIL, "daemon", "it cannot use its database: %.*s",
                         SPAN_ARG(trouble));
    else if (!span_is(release, WARMJIT_VERSION))
        print_check(GRADE_NOTE, "daemon", "it is of release %.*s; 'warmjit stop' makes way for %s",
                    SPAN_ARG(release), WARMJIT_VERSION);
    else
        print_check(GRADE_OK, "daemon", "pid %d on %s", status.pid, status.places.socket);
    if (ok && !get_bool(reply_field(&status, "watch")))
        print_check(GRADE_NOTE, "daemon",
                    "it is not using inotify, so each hit checks every header");
    admin_call_end(&status);
    return ok;
}

/* Returns a request to compile `source`, and for a linker also to link the result. The caller frees
 * the request. */
static wj_request *make_test_request(const struct compiler *compiler, const char *source)
{
    wj_request *kernel = wj_request_new("doctor.cu", source);
    wj_request *request = kernel;
    if (!compiler->compiles)
        request = wj_request_new_link();
    wj_request_set_compiler(request, compiler->name);
    wj_request_set_arch(request, compiler->sample_target);
    if (request != kernel) {
        wj_request_add_unit(request, kernel);
        wj_request_free(kernel);
    }
    return request;
}

/* Only a miss consults bundles and the remote cache. So this check compiles a source that is new
 * each time, and that fails, so as to leave no entry. */
static bool check_sharing(const struct compiler *compiler)
{
    char source[64];
    snprintf(source, sizeof source, "#error %lld\n", (long long)clock_wall());
    wj_request *request = make_test_request(compiler, source);
    wj_result *result = wj_compile(request, WJ_FOREVER);
    bool ok = !*wj_result_warning(result);
    if (ok)
        print_check(GRADE_OK, "sharing", "no bundle or remote cache was passed over");
    else
        print_check(GRADE_FAIL, "sharing", "%s", wj_result_warning(result));
    wj_result_free(result);
    wj_request_free(request);
    return ok;
}

/* The reason is the result's warning, or else the daemon's explanation of its latest miss. */
static void print_why_uncached(const char *topic, const wj_result *result)
{
    struct span reason = span_of(wj_result_warning(result));
    struct admin_call explained;
    struct writer question = {0};
    frame_begin(&question, "explain", 1);
    put_uint(put_key(&question, "limit"), 1);
    if (admin_call_make(&explained, &question, false, &(struct error){0}) && !reason.size &&
        wj_result_cache(result) == WJ_CACHE_MISS)
        reason = get_bytes(get_field(get_item(reply_field(&explained, "misses"), 0), "reason"));
    print_check(GRADE_NOTE, topic, "it builds a test kernel, which is not cached. %.*s",
                SPAN_ARG(reason));
    admin_call_end(&explained);
}

/* Compiles `request` twice, and expects the second compile to be a hit. */
static bool check_test_kernel(const struct compiler *compiler, const char *topic,
                              const wj_request *request)
{
    wj_result *result = wj_compile(request, WJ_FOREVER);
    if (wj_result_status(result) == WJ_OK) {
        wj_result_free(result);
        result = wj_compile(request, WJ_FOREVER);
    }
    bool ok = wj_result_status(result) == WJ_OK;
    const char *message = "";
    if (!result_answer(result))
        message = wj_result_message(result);
    /* A program such as nvcc may just lack a host compiler, and tells its own callers so. */
    if (!ok && !compiler->runner->is_in_public_api)
        ok = print_check(GRADE_NOTE, topic,
                         "it does not build a test kernel through the daemon: %s%s", message,
                         wj_result_log(result));
    else if (!ok)
        print_check(GRADE_FAIL, topic, "%s %s", wj_result_message(result), wj_result_log(result));
    else if (wj_result_cache(result) == WJ_CACHE_HIT)
        print_check(GRADE_OK, topic, "it builds a test kernel, which is then a hit");
    else
        print_why_uncached(topic, result);
    wj_result_free(result);
    return ok;
}

/* Few people need every compiler, so a missing compiler is a failure only if a setting names it. */
static bool report_missing(const struct compiler *compiler, const char *topic,
                           const struct error *error)
{
    if (setting_text(compiler->library_setting))
        return print_check(GRADE_FAIL, topic, "%s", error->text);
    return print_check(GRADE_NOTE, topic, "%s", error->text);
}

/* Finds the program, and tries it if `has_daemon` and the program is not skipped. */
static bool check_program_compiler(const struct program *program, bool has_daemon)
{
    const struct compiler *compiler = program->compiler;
    const char *name = program_command_name(program);
    char path[PATH_MAX];
    struct error error;
    if (!program_locate(program, name, path, &error))
        return report_missing(compiler, name, &error);
    print_check(GRADE_OK, name, "found as %s", path);
    if (!has_daemon || skip_includes(program->skip_name ? program->skip_name : name))
        return true;
    struct program_sample sample;
    bool ok;
    if (program_sample_make(&sample, program, path, &error))
        ok = check_test_kernel(compiler, name, sample.built.request);
    else
        ok = print_check(GRADE_NOTE, name, "no test kernel was built: %s", error.text);
    program_sample_free(&sample);
    return ok;
}

/* Sets `found` to `compiler` if the library is there and is not just a linker. */
static bool check_library_compiler(const struct compiler *compiler, const struct compiler **found)
{
    struct found_library located = {0};
    struct error error;
    if (!find_library(compiler, NULL, &located, &error)) {
        result_advise(compiler, &error);
        return report_missing(compiler, compiler->title, &error);
    }
    print_check(GRADE_OK, compiler->title, "found as %s", located.path);
    if (compiler->compiles)
        *found = compiler;

    wj_request *request = make_test_request(compiler, compiler->sample_source);
    bool ok = check_test_kernel(compiler, compiler->title, request);
    wj_request_free(request);
    return ok;
}

/* Prints how a compiler has fared in the self-test of snapshots. */
static bool print_trust(wire_value trust)
{
    struct span compiler = get_bytes(get_field(trust, "compiler"));
    wire_value untrusted = get_field(trust, "untrusted");
    if (get_bool(get_field(trust, "differed")))
        return print_check(GRADE_FAIL, "snapshots",
                           "off for %.*s: a resumed compile differed from a plain one. Others in "
                           "the cache may too; 'warmjit clear' removes them, and tests it again",
                           SPAN_ARG(compiler));
    if (span_is(get_bytes(get_item(untrusted, 0)), "cuts"))
        return print_check(GRADE_NOTE, "snapshots", "off for %.*s, which fails their self-test",
                           SPAN_ARG(compiler));
    for (size_t i = 0; i < get_count(untrusted); i++)
        print_check(GRADE_NOTE, "snapshots", "%.*s fails their self-test with other %.*s",
                    SPAN_ARG(compiler), SPAN_ARG(get_bytes(get_item(untrusted, i))));
    if (!get_count(untrusted))
        print_check(GRADE_OK, "snapshots", "%.*s has passed their self-test", SPAN_ARG(compiler));
    return true;
}

static bool check_snapshots(void)
{
    struct admin_call status;
    bool ok = true;
    admin_call_simple(&status, "status", false, &(struct error){0});
    wire_value trusts = reply_field(&status, "snapshot_trust");
    for (size_t i = 0; i < get_count(trusts); i++)
        if (!print_trust(get_item(trusts, i)))
            ok = false;
    admin_call_end(&status);
    return ok;
}

/* A home store that cannot be used is no failure, since the user has not asked for that store. */
static void show_shared_stores(void)
{
    struct shared_description stores;
    shared_describe(&stores);
    print_check(stores.has_trouble ? GRADE_NOTE : GRADE_OK, "remote", "%s", stores.text);
}

static int run_doctor(struct arguments *arguments)
{
    arguments_next_option(arguments);
    bool ok = check_settings();
    ok &= check_installed("warmjitd");
    ok &= check_installed(WORKER_PROGRAM);
    ok &= check_cache();
    if (ok)
        ok = check_daemon();
    bool has_daemon = ok;
    ok &= check_shim();
    const struct compiler *found = NULL;
    for (size_t i = 0; i < COMPILER_COUNT; i++)
        if (compilers[i]->runner->searches_for_library)
            ok &= check_library_compiler(compilers[i], &found);
    for (const struct program *const *program = program_descriptors; *program; program++)
        ok &= check_program_compiler(*program, has_daemon);
    ok &= check_snapshots();
    if (!found)
        ok = print_check(GRADE_FAIL, "compilers", "there is neither NVRTC nor hiprtc");
    show_shared_stores();
    if (ok && (setting_text(SETTING_BUNDLES) || setting_address(SETTING_REMOTE).size ||
               setting_address(SETTING_UPSTREAM).size))
        ok = check_sharing(found);
    return ok ? EXIT_DONE : EXIT_SERVICE;
}

const struct command command_doctor = {
    .name = "doctor",
    .summary = "Check the set-up",
    .description =
        "Checks the settings, the cache directory, the daemon, each compiler, and any bundles and\n"
        "remote cache, by compiling a small kernel. Exits with status 3 if anything fails.\n",
    .run = run_doctor,
};
