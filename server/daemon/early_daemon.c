#include "server/daemon/early_daemon.h"

#include "common/settings.h"
#include "server/daemon/config.h"

static enum { GUESSED, CONFIRMED, GIVING_WAY } state;

static bool is_guess(void)
{
    return config.early && state == GUESSED;
}

bool early_daemon_confirm(void)
{
    if (!is_guess())
        return false;
    state = CONFIRMED;
    return true;
}

bool early_daemon_gives_way(uint64_t settings)
{
    if (!is_guess() || settings == settings_hash_for_daemon())
        return false;
    state = GIVING_WAY;
    return true;
}

const char *early_daemon_reason_to_stop(bool has_clients)
{
    if (state == GIVING_WAY)
        return "it was started early, and its first client has other settings";
    if (is_guess() && !has_clients)
        return "its clients have gone without compiling";
    return NULL;
}
