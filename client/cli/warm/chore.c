#include "client/cli/warm/chore.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/cli/invocation.h"
#include "client/cli/warm/replay.h"
#include "client/lib/record.h"
#include "common/files.h"

static wj_job *add_job(wj_batch *batch, struct original original, struct error *error)
{
    wj_job *job = batch_add(batch, original);
    if (!job)
        error_set(error, ERROR_SERVICE, "out of memory");
    return job;
}

/* A hash is a poor name for a kernel, and each --arch makes another of the same name. */
static void relabel(struct chore *chore, struct span title)
{
    struct buffer label = {0};
    buffer_printf(&label, "%s%s%.*s%s%s", chore->label, title.size ? ": " : "", SPAN_ARG(title),
                  chore->arch ? " --arch " : "", chore->arch ? chore->arch : "");
    if (label.failed)
        return;
    free(chore->label);
    chore->label = label.data;
}

static wj_job *submit_recorded(struct chore *chore, wj_batch *batch, struct error *error)
{
    struct buffer bytes = {0};
    struct frame frame;
    struct request request;
    wj_job *job = NULL;
    if (!file_read(chore->label, &bytes)) {
        error_errno(error, ERROR_INVALID, "cannot read it");
    } else if (record_parse(buffer_span(&bytes), &frame, &request, error)) {
        msgpack_zone *arena = frame.document.zone;
        const char *fault = chore->arch ? replay_retarget(&request, chore->arch, arena) : NULL;
        relabel(chore, path_base(request_title(&request)));
        replay_relocate(&request, arena);
        if (fault)
            error_set(error, ERROR_REFUSED, "%s", fault);
        else
            job = add_job(batch, (struct original){.recorded = &request}, error);
        document_free(&frame.document);
    }
    buffer_free(&bytes);
    return job;
}

static bool skip_word(struct span *words, const char *word)
{
    bool found = words->size && strcmp(words->data, word) == 0;
    if (found)
        span_cut(words, '\0');
    return found;
}

/* In the plan's directory. */
static wj_job *submit_line(const struct chore *chore, wj_batch *batch, struct error *error)
{
    struct span words = buffer_span(&chore->words);
    skip_word(&words, "warmjit");
    bool links = !skip_word(&words, "compile") && skip_word(&words, "link");
    struct arguments arguments = {links ? &command_link : &command_compile, .error = error};
    struct buffer list = {0};
    strings_push(&list, arguments.command->name);
    if (chore->arch) {
        strings_push(&list, "--arch");
        strings_push(&list, chore->arch);
    }
    while (words.size)
        strings_push(&list, span_cut(&words, '\0').data);
    strings_push(&list, NULL);

    size_t count;
    struct invocation call = {0};
    arguments.items = strings_in(&list, &count);
    arguments.count = (int)count - 1;
    optind = 0; /* getopt starts afresh */
    wj_request *request = NULL;
    if (list.failed)
        error_set(error, ERROR_SERVICE, "out of memory");
    else
        request = invocation_read(&call, &arguments,
                                  links ? invocation_make_link : invocation_make_compile, error);
    wj_job *job = request ? add_job(batch, (struct original){.own = request}, error) : NULL;
    wj_request_free(request);
    free(call.items);
    buffer_free(&list);
    return job;
}

wj_job *chore_submit(struct chore *chore, wj_batch *batch, struct error *error)
{
    if (chore->fault) {
        error_set(error, ERROR_INVALID, "%s", chore->fault);
        return NULL;
    }
    if (!chore->directory)
        return submit_recorded(chore, batch, error);
    relabel(chore, span_of(""));
    /* PWD reaches the code under some options, so it keeps its spelling wherever it is right. */
    char *logical = get_current_dir_name();
    int home = open(".", O_PATH | O_CLOEXEC);
    wj_job *job = NULL;
    if (home < 0 || chdir(chore->directory) != 0) {
        error_errno(error, ERROR_INVALID, "cannot enter %s", chore->directory);
    } else {
        char *there = get_current_dir_name();
        setenv("PWD", there ? there : chore->directory, 1);
        free(there);
        job = submit_line(chore, batch, error);
        if (fchdir(home) == 0 && logical)
            setenv("PWD", logical, 1);
    }
    if (home >= 0)
        close(home);
    free(logical);
    return job;
}
