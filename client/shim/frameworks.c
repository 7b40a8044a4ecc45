#include "client/shim/frameworks.h"

#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "client/lib/admin_call.h"
#include "common/skip.h"
#include "protocol/compiler.h"

enum daemon_state { DAEMON_NOT_ASKED, DAEMON_ANSWERS, DAEMON_FAILS };

bool frameworks_flag_is_on(enum setting setting)
{
    bool on = false;
    return setting_flag(setting, &on, &(struct error){0}) && on;
}

/* Asks only once, so that a hung daemon costs a single wait. With `warn`, prints a failure. */
static bool daemon_answers(bool warn)
{
    static _Atomic enum daemon_state state;
    if (state != DAEMON_NOT_ASKED)
        return state == DAEMON_ANSWERS;
    int saved_errno = errno;
    struct admin_call call;
    struct error error;
    bool answers = admin_call_simple(&call, "status", true, &error);
    admin_call_end(&call);
    if (!answers && warn)
        dprintf(STDERR_FILENO, "warmjit: compiling without the daemon: %s\n", error.text);
    state = answers ? DAEMON_ANSWERS : DAEMON_FAILS;
    errno = saved_errno;
    return answers;
}

static bool is_compiler(const char *name)
{
    for (size_t i = 0; i < COMPILER_COUNT; i++)
        if (strcmp(compilers[i]->name, name) == 0)
            return true;
    return false;
}

bool warmjitServes(const char *name)
{
    if (!is_compiler(name) || skip_includes(name) || frameworks_flag_is_on(SETTING_DISABLE))
        return false;
    /* A failed daemon must then fail the compile, which a framework's cache would hide. */
    if (frameworks_flag_is_on(SETTING_STRICT))
        return true;
    /* Bundles are served even where the usual daemon cannot start, and warmjit's manager keeps any
     * other kernel in Triton's directory. */
    bool is_triton = strcmp(name, triton_compiler.name) == 0;
    if (is_triton && setting_text(SETTING_BUNDLES))
        return true;
    /* Other frameworks' compiles still pass through the shim, and warn there. */
    return daemon_answers(is_triton);
}
