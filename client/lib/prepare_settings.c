#include "client/lib/prepare_settings.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "client/lib/connect.h"
#include "common/home_store.h"
#include "common/path_list.h"
#include "common/paths.h"

static bool cannot_use(struct preparation *preparation, enum setting setting)
{
    return error_errno(preparation->error, ERROR_INVALID, "cannot use %s", setting_name(setting));
}

/* Reads WARMJIT_BUNDLES as absolute paths, skipping empty entries. */
static bool gather_bundles(struct preparation *preparation, struct spans *bundles)
{
    char given[PATH_MAX];
    for (struct span rest = span_of(setting_text(SETTING_BUNDLES)); rest.size;) {
        if (!path_list_next(&rest, given))
            return cannot_use(preparation, SETTING_BUNDLES);
        if (!given[0])
            continue;
        struct span parts[JOINED_PARTS] = {[2] = span_of(given)};
        if (given[0] != '/') {
            parts[0] = preparation->cwd;
            parts[1] = span_of("/");
        }
        struct span path;
        if (!preparation_join(preparation, parts, &path) ||
            !preparation_add(preparation, bundles, path))
            return false;
    }
    return true;
}

/* Returns a base directory as an absolute path with no final slash, or as an empty span if the path
 * cannot be resolved. Paths are matched against base directories by spelling, so a plain absolute
 * path keeps the user's spelling. Any other path is resolved into `real`. */
static struct span tidy_base_dir(const char *given, char real[PATH_MAX])
{
    struct span path = span_of(given);
    struct span last = path_base(path);
    if (path.size && (given[0] != '/' || strstr(given, "/./") || strstr(given, "/../") ||
                      span_is(last, ".") || span_is(last, ".."))) {
        if (!realpath(given, real))
            return span_of("");
        path = span_of(real);
    }
    while (path.size && path.data[path.size - 1] == '/')
        path.size--;
    return path;
}

/* Reads WARMJIT_BASE_DIRS. Empty entries are kept, since a base directory is identified by
 * position. */
static bool gather_base_dirs(struct preparation *preparation, struct spans *base_dirs)
{
    char given[PATH_MAX];
    char real[PATH_MAX];
    for (struct span rest = span_of(setting_text(SETTING_BASE_DIRS)); rest.size;) {
        if (!path_list_next(&rest, given))
            return cannot_use(preparation, SETTING_BASE_DIRS);
        if (base_dirs->count == BASE_DIR_LIMIT)
            return error_set(preparation->error, ERROR_INVALID,
                             "WARMJIT_BASE_DIRS has more than the limit of %d directories",
                             BASE_DIR_LIMIT);
        struct span path;
        if (!preparation_join(preparation, JOINED(tidy_base_dir(given, real)), &path) ||
            !preparation_add(preparation, base_dirs, path))
            return false;
    }
    return true;
}

static bool gather_address(struct preparation *preparation, enum setting setting,
                           struct span *address)
{
    struct buffer text = {0};
    bool ok = setting_complete_address(setting, &text, preparation->error);
    if (ok && text.size)
        ok = preparation_join(preparation, JOINED(buffer_span(&text)), address);
    buffer_free(&text);
    return ok;
}

/* Reads the settings that name the remote cache and the upstream cache. */
static bool gather_stores(struct preparation *preparation, struct sharing *sharing)
{
    char home_store[PATH_MAX];
    if (!gather_address(preparation, SETTING_REMOTE, &sharing->remote) ||
        !gather_address(preparation, SETTING_UPSTREAM, &sharing->upstream) ||
        !setting_flag(SETTING_REMOTE_READ_ONLY, &sharing->remote_read_only, preparation->error))
        return false;
    /* Beside a named remote cache, the home store still carries the histories to other nodes. */
    bool shares = sharing->remote.size || !setting_text(SETTING_REMOTE);
    if (!shares || !home_store_place(home_store))
        return true;
    return preparation_join(preparation, JOINED(span_of(home_store)), &sharing->home_store);
}

/* The keys for one value of a variable. A process reads the files once for each value, so that keys
 * add no file call to a hit. Another thread may be using a record, so records are never freed. */
struct read_keys {
    const struct read_keys *earlier;
    enum setting setting;
    struct buffer keys;
    char value[];
};

static bool gather_keys(struct preparation *preparation, enum setting setting, struct span *keys)
{
    static const struct read_keys *_Atomic latest;
    const char *value = setting_text(setting);
    if (!value)
        return true;
    for (const struct read_keys *read = latest; read; read = read->earlier) {
        if (read->setting == setting && strcmp(read->value, value) == 0) {
            *keys = buffer_span(&read->keys);
            return true;
        }
    }
    struct read_keys *read = calloc(1, sizeof *read + strlen(value) + 1);
    if (!read)
        return preparation_out_of_memory(preparation);
    if (!setting_keys(setting, &read->keys, preparation->error)) {
        buffer_free(&read->keys);
        free(read);
        return false;
    }
    read->setting = setting;
    strcpy(read->value, value);
    while (!atomic_compare_exchange_weak(&latest, &read->earlier, read))
        continue;
    *keys = buffer_span(&read->keys);
    return true;
}

bool prepare_settings(struct preparation *preparation, struct client_settings *settings,
                      struct sharing *sharing, struct spans *base_dirs)
{
    struct error *error = preparation->error;
    bool ahead = true;
    if (!setting_flag(SETTING_AHEAD, &ahead, error) ||
        !setting_flag(SETTING_STD_HEADERS, &settings->std_headers, error) ||
        !setting_flag(SETTING_DISABLE, &settings->disabled, error) ||
        !setting_flag(SETTING_VERIFY, &settings->verify, error) ||
        !setting_flag(SETTING_EXACT_NAMES, &settings->exact_names, error) ||
        !setting_flag(SETTING_STRICT, &settings->strict, error) ||
        !connect_patience(&settings->patience, error))
        return false;
    if (!gather_stores(preparation, sharing) ||
        !gather_keys(preparation, SETTING_TRUSTED_KEYS, &sharing->trusted_keys) ||
        !gather_keys(preparation, SETTING_SIGNING_KEY, &sharing->signing_key))
        return false;
    sharing->no_ahead = !ahead;
    sharing->verifies = settings->verify;
    sharing->describe = !sharing->background && setting_text(SETTING_REPORT);
    if (!gather_bundles(preparation, &sharing->bundles))
        return false;
    return gather_base_dirs(preparation, base_dirs);
}
