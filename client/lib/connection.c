#include "client/lib/connection.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/hash.h"
#include "common/settings.h"

static ino_t socket_of(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

uint64_t connection_cache_choice(void)
{
    const char *chosen = setting_text(SETTING_DIR);
    return chosen ? hash_bytes(HASH_SEED, span_of(chosen))
                  : hash_bytes(hash_bytes(0, span_of(getenv("XDG_CACHE_HOME"))),
                               span_of(getenv("HOME")));
}

static void note_owner(struct connection *connection, const struct file_namespace *files,
                       bool for_bundles)
{
    connection->pid = getpid();
    connection->socket = socket_of(connection->channel.fd);
    connection->files = *files;
    connection->namespace_checked = true;
    connection->directory = connection_cache_choice();
    connection->for_bundles = for_bundles;
}

bool connection_open(struct connection *connection, int64_t deadline, int64_t patience,
                     struct error *error)
{
    struct places places;
    if (!places_find(&places, error) ||
        !connect_or_start(&connection->channel, &places, deadline, patience, error))
        return false;
    note_owner(connection, &places.files, false);
    return true;
}

bool connection_open_for_bundles(struct connection *connection)
{
    struct file_namespace files = scope_file_namespace();
    if (!connect_for_bundles(&connection->channel, &files, &(struct error){0}))
        return false;
    note_owner(connection, &files, true);
    return true;
}

bool connection_check(struct connection *connection)
{
    if (connection->channel.fd < 0)
        return false;
    connection->namespace_checked = false;
    if (connection->pid == getpid() && connection->socket == socket_of(connection->channel.fd) &&
        connection->directory == connection_cache_choice())
        return true;
    connection_close(connection);
    return false;
}

bool connection_check_namespace(struct connection *connection, struct error *error)
{
    struct file_namespace files =
        connection->namespace_checked ? connection->files : scope_file_namespace();
    connection->namespace_checked = true;
    return memcmp(&files, &connection->files, sizeof files) == 0 ||
           error_set(error, ERROR_DISCONNECTED, "this process has come to see other files");
}

void connection_close(struct connection *connection)
{
    /* If the program has closed it, the number may be one of its own files by now. */
    if (connection->channel.fd >= 0 && connection->socket != socket_of(connection->channel.fd))
        connection->channel.fd = -1;
    channel_close(&connection->channel);
    connection->for_bundles = false;
}
