#include "server/runners/caller.h"

#include <assert.h>
#include <stdlib.h>

#include "common/clock.h"
#include "server/manifest/manifest.h"

struct caller_run {
    struct run run;
    int64_t started; /* by clock_now() */
    bool is_under_way;
    const struct run_request *claimant; /* the request whose client is compiling, or NULL */
    bool claimant_left;
};

static int64_t claim_time_limit;
/* The key holds all that the caller's compiler reads, so each entry has this manifest. */
static struct buffer empty_manifest;

void caller_runner_open(int64_t time_limit)
{
    claim_time_limit = time_limit;
    manifest_encode(&(struct manifest){0}, false, &empty_manifest);
}

static struct run *new_run(struct run_request *request, const struct keyed_request *keyed,
                           const struct load *load)
{
    (void)request, (void)keyed, (void)load;
    return &NEW(struct caller_run)->run;
}

/* The claimant is chosen by the first poll. */
static bool start(struct run *run)
{
    struct caller_run *caller = (struct caller_run *)run;
    caller->started = clock_now();
    caller->is_under_way = true;
    return true;
}

static void end(struct caller_run *caller, const struct compile_output *output,
                const struct error *error)
{
    assert(caller->is_under_way);
    caller->is_under_way = false;
    caller->run.callbacks->ended(caller->run.owner, output, error);
}

/* Returns the first waiting request that brings compiled files, or NULL. */
static const struct keyed_request *find_upload(const struct run *run)
{
    struct run_request *request = NULL;
    while ((request = run->callbacks->next_request(run->owner, request)))
        if (request->keyed->request.uploaded_files.size)
            return request->keyed;
    return NULL;
}

static void end_with_upload(struct caller_run *caller, const struct keyed_request *upload)
{
    struct document document;
    struct error ignored; /* a damaged upload has no result, and the job reports that */
    document_parse(&document, upload->request.uploaded_files, &ignored);
    struct compile_output output = {
        .packet = upload->packet,
        .result = get_bytes(get_field(&document.root, "result")),
        .manifest = xspan(&empty_manifest),
        .origin = ORIGIN_UPLOADED,
    };
    /* A hit's files are sent again for a recording, and from a recording. */
    if (!caller->claimant || upload->request.sharing.background ||
        get_bool(get_field(&document.root, "resent")))
        output.origin = ORIGIN_REPLAYED;
    /* Files that took no CPU time were not compiled just now. */
    int64_t cpu_time = get_int(get_field(&document.root, "cpu"));
    if (cpu_time > 0) {
        output.cpu_time = cpu_time;
        output.wall_time = clock_now() - caller->started;
    }
    end(caller, &output, NULL);
    document_free(&document);
}

static void poll_run(struct run *run, const struct load *load)
{
    static const struct error gone = {ERROR_WORKER_LOST,
                                      "the process that was compiling it has failed"};
    static const struct error too_slow = {
        ERROR_LIMIT, "the process that is compiling it has run past WARMJIT_JOB_TIMEOUT"};
    (void)load;
    struct caller_run *caller = (struct caller_run *)run;
    if (!caller->is_under_way)
        return;
    const struct keyed_request *upload = find_upload(run);
    struct run_request *first = run->callbacks->next_request(run->owner, NULL);
    if (upload) {
        end_with_upload(caller, upload);
    } else if (caller->claimant_left) {
        end(caller, NULL, &gone);
    } else if (!first) {
        end(caller, NULL, &run_interrupted);
    } else if (claim_time_limit && clock_now() - caller->started > claim_time_limit) {
        end(caller, NULL, &too_slow);
    } else if (!caller->claimant) {
        caller->claimant = first;
        run->callbacks->ask_caller(run->owner, first);
    }
}

static void request_left(struct run *run, const struct run_request *request)
{
    struct caller_run *caller = (struct caller_run *)run;
    if (request == caller->claimant) {
        caller->claimant = NULL;
        caller->claimant_left = true;
    }
}

static void kill_run(struct run *run, const struct error *error)
{
    end((struct caller_run *)run, NULL, error);
}

static void free_run(struct run *run)
{
    free(run);
}

const struct runner_ops caller_runner_ops = {
    .new_run = new_run,
    .start = start,
    .poll = poll_run,
    .request_left = request_left,
    .kill = kill_run,
    .free_run = free_run,
};
