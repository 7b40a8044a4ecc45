/* nvcc, which is a program. A request has its options without the source, -o, -MF and -MT: it
 * writes into a directory of the job's, and the client puts each file where the caller wants it. */
#include <dirent.h>
#include <stdlib.h>

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/worker/compilers/backend.h"
#include "server/worker/compilers/libraries.h"
#include "server/worker/compilers/nvcc_names.h"
#include "server/worker/trace/program/traced_run.h"
#include "server/worker/trace/trace.h"

#define OUTPUTS TEMPORARY_ALIAS "/outputs"
#define DEPFILE TEMPORARY_ALIAS "/depfile"
#define EARLIER_OUTPUT "the output of an earlier compile"

static const char *const output_extensions[] = {".o", ".cubin", ".ptx", ".fatbin"};

static bool load(const char *program, struct compiler_info *info, struct error *error)
{
    (void)error;
    libraries_note(program);
    strcpy(info->title, "nvcc");
    return true;
}

static bool wants_depfile(struct spans options)
{
    static const char *const names[] = {"-MD", "--generate-dependencies-with-compile", "-MMD",
                                        "--generate-nonsystem-dependencies-with-compile"};
    for (size_t i = 0; i < options.count; i++)
        if (span_index(options.items[i], names, COUNT_OF(names)) < COUNT_OF(names))
            return true;
    return false;
}

static char **make_arguments(const struct request *request)
{
    struct buffer list = {0};
    strings_push(&list, xstring(request->command));
    strings_push(&list, "--output-directory=" OUTPUTS);
    if (wants_depfile(request->options)) {
        strings_push(&list, "--dependency-output=" DEPFILE);
        strings_push(&list, "--dependency-target-name=" DEPFILE_TARGET);
    }
    for (size_t i = 0; i < request->options.count; i++)
        strings_push(&list, xstring(request->options.items[i]));
    strings_push(&list, xstring(request->name));
    strings_push(&list, NULL);
    return (char **)(void *)xspan(&list).data;
}

/* A step that fails may leave, remove or half write an output that was there before. To learn
 * which, the job puts a stand-in wherever nvcc could write. */
static bool plant_earlier_outputs(const struct request *request)
{
    struct span stem = path_base(request->name);
    stem.size -= path_extension(stem).size;
    for (size_t i = 0; i < COUNT_OF(output_extensions); i++)
        if (!file_replace(xformat(OUTPUTS "/%.*s%s", SPAN_ARG(stem), output_extensions[i]),
                          span_of(EARLIER_OUTPUT)))
            return false;
    return true;
}

static int is_listed(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* Sets `untouched` to the number of stand-ins that are still there. */
static bool collect_files(struct result *result, size_t *untouched)
{
    struct dirent **entries;
    int count = scandir(OUTPUTS, &entries, is_listed, alphasort);
    if (count < 0)
        return false;
    struct named_files *files = &result->files;
    files->items = xcalloc((size_t)count, sizeof(struct named_file));
    for (int i = 0; i < count; i++) {
        struct buffer bytes = {0};
        if (!file_read(xformat(OUTPUTS "/%s", entries[i]->d_name), &bytes))
            return false;
        if (span_is(xspan(&bytes), EARLIER_OUTPUT))
            ++*untouched;
        else
            files->items[files->count++] =
                (struct named_file){span_of(entries[i]->d_name), xspan(&bytes)};
    }
    struct buffer depfile = {0};
    if (!file_read(DEPFILE, &depfile) && errno != ENOENT)
        return false;
    /* The target has been given the directory of the outputs. */
    result->depfile = xspan(&depfile);
    if (span_starts(result->depfile, span_of(OUTPUTS "/")))
        result->depfile = span_from(result->depfile, strlen(OUTPUTS "/"));
    return true;
}

/* A step that was killed or ran short of something. The caller's own nvcc may do better. */
static const char *find_mishap(const struct result *result)
{
    static const char *const signs[] = {"due to signal",
                                        "Killed",
                                        "Terminated",
                                        "out of memory",
                                        "llocate memory",
                                        "emory exhausted",
                                        "No space left",
                                        "quota exceeded",
                                        "internal compiler",
                                        "Too many open",
                                        "temporarily unavailable"};
    enum { SIGNALLED = 128, PTXAS_FAILED = 255 };
    for (size_t i = 0; i < COUNT_OF(signs) && result->status; i++)
        if (span_contains(result->log, signs[i]))
            return signs[i];
    return result->status > SIGNALLED && result->status != PTXAS_FAILED ? "a signal" : NULL;
}

static bool conclude(const struct request *request, struct result *result, struct error *error)
{
    if (find_mishap(result))
        return error_set(error, ERROR_WORKER_LOST, "a step of nvcc has failed (%s)",
                         find_mishap(result));
    if (result->withheld)
        return true;
    size_t untouched = 0;
    if (!collect_files(result, &untouched))
        return error_errno(error, ERROR_HANDBACK, "cannot read what nvcc has written");
    if (result->status && (result->files.count || untouched < COUNT_OF(output_extensions)))
        result_withhold(result, "a step of nvcc has failed after it began on the output");
    else if (result->files.count && untouched == COUNT_OF(output_extensions))
        result_withhold(result, "nvcc has written other files in place of its output");
    else
        nvcc_names_judge(request, result);
    return true;
}

static bool compile(const struct compile_plan *plan, struct result *result, struct error *error)
{
    const struct request *request = plan->request;
    if (!plan->temporary)
        return error_set(error, ERROR_HANDBACK, "the worker has no temporary directory");
    if (!temporary_enter(plan->temporary, 0, error) || mkdir(OUTPUTS, 0700) != 0 ||
        !plant_earlier_outputs(request))
        return error_errno(error, ERROR_HANDBACK, "cannot use %s", plan->temporary);
    const struct traced_run run = {.request = request,
                                   .arguments = make_arguments(request),
                                   .temporary = plan->temporary,
                                   .work_directory = plan->work_directory,
                                   .memory = plan->memory,
                                   .reports_memory = plan->serves_cache,
                                   .is_pointless = nvcc_names_will_clash};
    return traced_run(&run, result, error) && conclude(request, result, error);
}

/* Line information has it before each relative name, even one that only #line gives. */
static bool names_directory(const struct request *request, const struct result *result)
{
    for (size_t i = 0; i < result->files.count && request->traits & TRAIT_LINES; i++) {
        const struct named_file *file = &result->files.items[i];
        struct span extension = path_extension(file->name);
        bool may_be_compressed = !span_is(extension, ".ptx") && !span_is(extension, ".cubin");
        if (may_be_compressed || span_contains(file->bytes, xstring(request->cwd)))
            return true;
    }
    return false;
}

const struct backend nvcc_backend = {
    .load = load, .compile = compile, .names_directory = names_directory, .needs_details = true};
