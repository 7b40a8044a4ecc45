#include "client/cli/warm/work_item.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/cli/invocation.h"
#include "client/cli/program.h"
#include "client/cli/warm/replay.h"
#include "client/lib/record.h"
#include "client/program/request.h"
#include "common/array.h"
#include "common/files.h"

/* An argument vector. The strings are borrowed. */
struct argument_list ARRAY_OF(char *);

/* Appends each of the NUL-terminated `words` to `list`, and then a NULL. */
static bool finish_list(struct argument_list *list, struct span words, struct error *error)
{
    while (words.size) {
        struct span word = span_cut(&words, '\0');
        ARRAY_PUSH(list, (char *)word.data);
    }
    ARRAY_PUSH(list, NULL);
    if (list->failed)
        return error_set(error, ERROR_SERVICE, "out of memory");
    return true;
}

static wj_job *add_job(wj_batch *batch, struct request_origin original, struct error *error)
{
    wj_job *job = batch_add(batch, original);
    if (!job)
        error_set(error, ERROR_SERVICE, "out of memory");
    return job;
}

/* Adds `title` and the item's target to the item's label. A recording's file is named by a hash,
 * which tells the user nothing, and the items for several targets would all have the same label. */
static void relabel(struct work_item *item, struct span title)
{
    struct buffer label = {0};
    buffer_printf(&label, "%s", item->label);
    if (title.size)
        buffer_printf(&label, ": %.*s", SPAN_ARG(title));
    if (item->arch)
        buffer_printf(&label, " --arch %s", item->arch);
    if (label.failed)
        return;
    free(item->label);
    item->label = label.data;
}

static wj_job *submit_recorded(struct work_item *item, wj_batch *batch, struct error *error)
{
    struct buffer bytes = {0};
    struct frame frame;
    struct request request;
    wj_job *job = NULL;
    if (!file_read_within(item->label, FRAME_LIMIT, &bytes)) {
        if (errno == EFBIG)
            error_set(error, ERROR_INVALID, "it is over the limit of 1 GiB");
        else
            error_errno(error, ERROR_INVALID, "cannot read it");
    } else if (record_parse(buffer_span(&bytes), item->label, &frame, &request, error)) {
        item->had_failed = record_had_failed(item->label);
        msgpack_zone *arena = frame.document.zone;
        const char *fault = NULL;
        if (item->arch)
            fault = replay_retarget(&request, item->arch, arena);
        relabel(item, path_base(request_title(&request)));
        replay_relocate(&request, arena);
        if (fault)
            error_set(error, ERROR_REFUSED, "%s", fault);
        else
            job = add_job(batch, (struct request_origin){.recorded = &request}, error);
        document_free(&frame.document);
    }
    buffer_free(&bytes);
    return job;
}

/* Takes the first of `words` off the front if that word is `word`. Returns whether it was. */
static bool skip_word(struct span *words, const char *word)
{
    bool found = words->size && strcmp(words->data, word) == 0;
    if (found)
        span_cut(words, '\0');
    return found;
}

static wj_job *submit_program(const struct work_item *item, const struct program *program,
                              struct span words, wj_batch *batch, struct error *error)
{
    char path[PATH_MAX];
    if (item->arch) {
        error_set(error, ERROR_REFUSED, "%s has its targets in its own options",
                  program->compiler->title);
        return NULL;
    }
    if (!program_locate(program, span_cut(&words, '\0').data, path, error))
        return NULL;
    struct argument_list list = {0};
    struct program_command command = {0};
    struct program_request built = {0};
    wj_job *job = NULL;
    if (finish_list(&list, words, error) &&
        program_command_read(&command, program_for_words(program, list.items), list.items, error)) {
        struct search_paths paths;
        search_paths_read(&paths, &command);
        enum source_naming naming = NAMING_MOVABLE;
        if (program->has_self_contained_source)
            naming = NAMING_SCRATCH;
        if (program_request_build(&built, path, &command, &paths, naming, error))
            job = add_job(batch, (struct request_origin){.own = built.request}, error);
    }
    wj_request_free(built.request);
    program_command_free(&command);
    ARRAY_FREE(&list);
    return job;
}

/* Submits an item from a plan, by parsing the item's words as `compile`, `link` or a program would.
 * The plan's directory must be the working directory. */
static wj_job *submit_line(const struct work_item *item, wj_batch *batch, struct error *error)
{
    struct span words = buffer_span(&item->words);
    skip_word(&words, "warmjit");
    const struct program *program = NULL;
    if (words.size)
        program = program_with_file_name(path_base(span_of(words.data)));
    if (program)
        return submit_program(item, program, words, batch, error);
    struct arguments arguments = {&command_compile, .error = error};
    request_maker *make = invocation_make_compile;
    if (!skip_word(&words, "compile") && skip_word(&words, "link")) {
        arguments.command = &command_link;
        make = invocation_make_link;
    }
    struct argument_list list = {0};
    ARRAY_PUSH(&list, (char *)arguments.command->name);
    if (item->arch) {
        ARRAY_PUSH(&list, "--arch");
        ARRAY_PUSH(&list, (char *)item->arch);
    }
    struct invocation call = {0};
    wj_request *request = NULL;
    if (finish_list(&list, words, error)) {
        arguments.items = list.items;
        arguments.count = (int)list.count - 1;
        optind = 0; /* makes getopt start afresh */
        request = invocation_read(&call, &arguments, make, error);
    }
    wj_job *job = NULL;
    if (request)
        job = add_job(batch, (struct request_origin){.own = request}, error);
    wj_request_free(request);
    free(call.items);
    ARRAY_FREE(&list);
    return job;
}

wj_job *work_item_submit(struct work_item *item, wj_batch *batch, struct error *error)
{
    if (item->fault) {
        error_set(error, ERROR_INVALID, "%s", item->fault);
        return NULL;
    }
    if (!item->directory)
        return submit_recorded(item, batch, error);
    relabel(item, span_of(""));
    /* Under some options, the compiler puts $PWD into the code. get_current_dir_name() keeps the
     * spelling of $PWD whenever that variable names the right directory. */
    char *previous_name = get_current_dir_name();
    int previous = open(".", O_PATH | O_CLOEXEC);
    wj_job *job = NULL;
    if (previous < 0 || chdir(item->directory) != 0) {
        error_errno(error, ERROR_INVALID, "cannot enter %s", item->directory);
    } else {
        char *entered = get_current_dir_name();
        if (entered)
            setenv("PWD", entered, 1);
        else
            setenv("PWD", item->directory, 1);
        free(entered);
        job = submit_line(item, batch, error);
        if (fchdir(previous) == 0 && previous_name)
            setenv("PWD", previous_name, 1);
    }
    if (previous >= 0)
        close(previous);
    free(previous_name);
    return job;
}
