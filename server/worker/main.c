/* warmjit-worker: loads one compiler, warms it up, and forks for each job.
 * See protocol/worker.h. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "common/process.h"
#include "protocol/channel.h"
#include "protocol/worker.h"
#include "server/base/alloc.h"
#include "server/worker/imports.h"
#include "server/worker/libraries.h"
#include "server/worker/supervisor.h"
#include "server/worker/trace.h"

/* Also learns how this compiler spells relative paths. */
static bool warm_up(struct session *session, struct error *error)
{
    if (chdir(session->scratch) != 0)
        return error_errno(error, ERROR_HANDBACK, "cannot enter %s", session->scratch);
    trace_begin("/nowhere");
    bool warmed = session->backend->warm_up(session->scratch, &session->facts, error);
    struct manifest traced = trace_facts(trace_end());
    /* From 13.4, NVRTC spells it both ways. When in doubt, assume the worst. */
    bool relative = false;
    for (size_t i = 0; i < traced.count && session->facts.landmark; i++) {
        struct span path = span_of(traced.facts[i].path);
        if (span_is(path, session->facts.landmark))
            relative = true;
        else if (span_is(path_base(path), session->facts.landmark))
            session->absolutizes = true;
    }
    session->absolutizes |= !relative;
    return warmed;
}

static bool load(struct session *session, struct frame *frame, struct buffer *files,
                 struct error *error)
{
    wire_value message = frame->body;
    const struct compiler *compiler = compiler_named(get_bytes(get_field(message, "compiler")));
    if (!span_is(get_bytes(get_field(message, "release")), WARMJIT_VERSION) || !compiler)
        return error_set(error, ERROR_HANDBACK, "%s is from another release, %s",
                         program_invocation_name, WARMJIT_VERSION);
    session->backend = backend_for(compiler);
    session->warm = get_bool(get_field(message, "warm"));
    session->memory = get_uint(get_field(message, "memory"));
    session->scratch = xstring(get_bytes(get_field(message, "scratch")));
    if (!directory_create(session->scratch) && session->warm)
        return error_errno(error, ERROR_HANDBACK, "cannot create %s", session->scratch);

    char *library = xstring(get_bytes(get_field(message, "library")));
    struct spans companions = {0};
    get_list(&frame->document, get_field(message, "companions"), &companions);
    imports_begin();
    bool loaded = libraries_load_companions(companions, error) &&
                  session->backend->load(library, &session->facts, error);
    free(library);
    if (!loaded || !session->warm)
        return loaded;
    if (!warm_up(session, error))
        return false;
    session->untraceable = imports_find_unhooked();
    if (session->untraceable)
        session->facts.pch_reach = REACH_NONE;
    if (libraries_escaped_first_hooks())
        session->facts.exposures |= EXPOSED_TO_MISSING_HOOKS;
    libraries_describe(get_bytes(get_field(message, "files")), files);
    return libraries_unchanged(error);
}

static bool start(struct session *session)
{
    struct channel control = {.fd = WORKER_CONTROL_FD};
    struct frame frame;
    struct writer writer = {0};
    struct buffer files = {0};
    struct error error;
    if (!channel_receive(&control, &frame, NEVER, &error))
        return false;
    bool loaded = load(session, &frame, &files, &error);
    if (loaded) {
        frame_begin(&writer, "loaded", 0, 4);
        put_bytes(put_key(&writer, "title"), span_of(session->facts.title));
        put_bytes(put_key(&writer, "files"), xspan(&files));
        put_uint(put_key(&writer, "pch"), session->facts.pch_reach);
        put_uint(put_key(&writer, "exposures"), session->facts.exposures);
    } else {
        frame_error(&writer, 0, &error);
    }
    document_free(&frame.document);
    buffer_free(&control.in);
    buffer_free(&files);
    return channel_send(&control, &writer, NEVER, &error) && loaded;
}

int main(int argc, char **argv)
{
    (void)argv;
    struct stat control;
    if (argc > 1 || fstat(WORKER_CONTROL_FD, &control) != 0 || !S_ISSOCK(control.st_mode)) {
        fputs("warmjit-worker is started by warmjitd and libwarmjit, not by hand\n", stderr);
        return 2;
    }
    process_close_from(WORKER_CONTROL_FD + 1);
    process_reset_signals();
    /* A batch system sends these to a whole job. The daemon decides what is to be
     * finished first. */
    signal(SIGTERM, SIG_IGN);
    signal(SIGINT, SIG_IGN);

    struct session session = {0};
    bool started = start(&session);
    if (started)
        supervise(&session);
    if (session.scratch)
        directory_remove(session.scratch);
    /* Not exit(): a compiler's destructors are slow, and have nothing of value to do. */
    _exit(started ? EXIT_SUCCESS : EXIT_FAILURE);
}
