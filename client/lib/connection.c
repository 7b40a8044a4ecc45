#include "client/lib/connection.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/hash.h"
#include "common/settings.h"

/* Returns the inode of the socket `fd`, or 0 if `fd` is not an open socket. */
static ino_t socket_inode(int fd)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISSOCK(status.st_mode))
        return 0;
    return status.st_ino;
}

uint64_t connection_cache_choice(void)
{
    const char *chosen = setting_text(SETTING_DIR);
    if (chosen)
        return hash_bytes(HASH_SEED, span_of(chosen));
    uint64_t hash = hash_bytes(0, span_of(getenv("XDG_CACHE_HOME")));
    return hash_bytes(hash, span_of(getenv("HOME")));
}

static void remember_process_state(struct connection *connection,
                                   const struct file_namespace *files, bool for_bundles)
{
    connection->pid = getpid();
    connection->user = geteuid();
    connection->socket = socket_inode(connection->channel.fd);
    connection->files = *files;
    connection->namespace_checked = true;
    connection->cache_choice = connection_cache_choice();
    connection->for_bundles = for_bundles;
}

bool connection_open(struct connection *connection, int64_t deadline, int64_t patience,
                     struct error *error)
{
    struct places places;
    if (!places_find(&places, error) ||
        !connect_or_start(&connection->channel, &places, deadline, patience, error))
        return false;
    remember_process_state(connection, &places.files, false);
    return true;
}

bool connection_open_early(struct connection *connection)
{
    struct places places;
    struct error ignored;
    if (!places_find(&places, &ignored) || !connect_early(&connection->channel, &places, &ignored))
        return false;
    remember_process_state(connection, &places.files, false);
    connection->is_early = true;
    connection->early_settings = settings_hash_for_daemon();
    return true;
}

void connection_claim(struct connection *connection)
{
    if (connection->is_early && connection->early_settings != settings_hash_for_daemon())
        connection_close(connection);
    connection->is_early = false;
}

bool connection_open_for_bundles(struct connection *connection)
{
    struct file_namespace files = scope_file_namespace();
    struct error ignored;
    if (!connect_for_bundles(&connection->channel, &files, &ignored))
        return false;
    remember_process_state(connection, &files, true);
    return true;
}

bool connection_check(struct connection *connection)
{
    if (connection->channel.fd < 0)
        return false;
    connection->namespace_checked = false;
    if (connection->pid == getpid() && connection->user == geteuid() &&
        connection->socket == socket_inode(connection->channel.fd) &&
        connection->cache_choice == connection_cache_choice())
        return true;
    connection_close(connection);
    return false;
}

bool connection_check_namespace(struct connection *connection, struct error *error)
{
    if (connection->namespace_checked)
        return true;
    connection->namespace_checked = true;
    struct file_namespace files = scope_file_namespace();
    if (memcmp(&files, &connection->files, sizeof files) != 0)
        return error_set(error, ERROR_DISCONNECTED, "this process has come to see other files");
    return true;
}

void connection_close(struct connection *connection)
{
    /* If the host program has closed the descriptor, the number may belong to another file by now,
     * and must not be closed. */
    if (connection->channel.fd >= 0 && connection->socket != socket_inode(connection->channel.fd))
        connection->channel.fd = -1;
    channel_close(&connection->channel);
    connection->for_bundles = false;
}
