#include "common/settings.h"

#include <stdlib.h>
#include <strings.h>

#include "common/files.h"
#include "common/hash.h"
#include "common/key_file.h"
#include "common/path_list.h"
#include "common/remote_address.h"
#include "common/units.h"

enum { MAX_COUNT = 4096 };

static const struct {
    const char *name;
    enum setting_type type;
} settings[] = {
#define X(name, type) {"WARMJIT_" #name, type},
    SETTINGS(X)
#undef X
#define X(NAME, name) {"WARMJIT_" #NAME, TYPE_PATH},
        COMPILERS(X)
#undef X
};

const char *setting_name(enum setting setting)
{
    return settings[setting].name;
}

const char *setting_text(enum setting setting)
{
    const char *text = getenv(setting_name(setting));
    if (text && !*text)
        return NULL;
    return text;
}

/* Sets `error` to say what the variable should have held, and returns false. */
static bool malformed(enum setting setting, const char *expected, struct error *error)
{
    return error_set(error, ERROR_INVALID, "%s is \"%s\"; expected %s", setting_name(setting),
                     setting_text(setting), expected);
}

bool setting_flag(enum setting setting, bool *value, struct error *error)
{
    /* Each word for false is followed by the matching word for true. */
    static const char *const words[] = {"0", "1", "no", "yes", "false", "true", "off", "on"};
    const char *text = setting_text(setting);
    if (!text)
        return true;
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *value = i % 2;
            return true;
        }
    }
    return malformed(setting, "1 or 0", error);
}

bool setting_count(enum setting setting, unsigned *value, struct error *error)
{
    const char *text = setting_text(setting);
    if (!text)
        return true;
    char *end;
    long count = strtol(text, &end, 10);
    if (*end || count < 1 || count > MAX_COUNT)
        return malformed(setting, "a whole number from 1 to 4096", error);
    *value = (unsigned)count;
    return true;
}

bool setting_size(enum setting setting, uint64_t *value, struct error *error)
{
    const char *text = setting_text(setting);
    if (!text)
        return true;
    if (!units_parse_size(text, value))
        return malformed(setting, "a size such as 500M or 10G", error);
    /* To ccache, 10 means ten gigabytes and 0 means no limit. Here either would empty the cache. */
    if (setting == SETTING_MAX_SIZE && *value < 1024)
        return malformed(setting, "1K or more, with its unit, such as 10G", error);
    return true;
}

bool setting_duration(enum setting setting, int64_t *value, struct error *error)
{
    const char *text = setting_text(setting);
    if (text && !units_parse_duration(text, value))
        return malformed(setting, "a duration such as 30s or 10m", error);
    return true;
}

struct span setting_address(enum setting setting)
{
    const char *text = setting_text(setting);
    if (!text || strcasecmp(text, NO_STORE) == 0)
        return (struct span){0};
    return span_of(text);
}

bool setting_complete_address(enum setting setting, struct buffer *address, struct error *error)
{
    return store_address_complete(setting_name(setting), setting_address(setting), address, error);
}

bool setting_check_address(enum setting setting, struct error *error)
{
    struct buffer address = {0};
    bool ok = setting_complete_address(setting, &address, error);
    buffer_free(&address);
    return ok;
}

bool setting_keys(enum setting setting, struct buffer *keys, struct error *error)
{
    const char *text = setting_text(setting);
    if (!text)
        return true;
    if (setting == SETTING_SIGNING_KEY)
        return key_file_read(setting_name(setting), text, PRIVATE_KEY, keys, error);
    for (struct span rest = span_of(text); rest.size;) {
        char path[PATH_MAX];
        if (!path_list_next(&rest, path))
            return error_errno(error, ERROR_INVALID, "cannot use %s", setting_name(setting));
        if (path[0] && !key_file_read(setting_name(setting), path, PUBLIC_KEYS, keys, error))
            return false;
    }
    if (!keys->size)
        return malformed(setting, "a list of files", error);
    return true;
}

static bool check_setting(enum setting setting, struct error *error)
{
    if (setting == SETTING_SIGNING_KEY || setting == SETTING_TRUSTED_KEYS) {
        struct buffer keys = {0};
        bool ok = setting_keys(setting, &keys, error);
        buffer_free(&keys);
        return ok;
    }
    switch (settings[setting].type) {
    case TYPE_FLAG:
        return setting_flag(setting, &(bool){0}, error);
    case TYPE_COUNT:
        return setting_count(setting, &(unsigned){0}, error);
    case TYPE_SIZE:
        return setting_size(setting, &(uint64_t){0}, error);
    case TYPE_DURATION:
        return setting_duration(setting, &(int64_t){0}, error);
    case TYPE_ADDRESS:
        return setting_check_address(setting, error);
    case TYPE_TEXT:
    case TYPE_PATH:
    case TYPE_PATHS:
        break;
    }
    return true;
}

uint64_t settings_hash_for_daemon(void)
{
    static const enum setting read_at_start[] = {
#define X(name, type) SETTING_##name,
        DAEMON_SETTINGS(X)
#undef X
    };
    uint64_t hash = HASH_SEED;
    for (size_t i = 0; i < COUNT_OF(read_at_start); i++)
        hash = hash_byte(hash_bytes(hash, span_of(setting_text(read_at_start[i]))), '\0');
    return hash;
}

bool settings_check(struct error *error)
{
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        if (!check_setting(setting, error))
            return false;
    return true;
}

/* Appends the list of paths `rest` to `anchored`, with each path made absolute. An empty item stays
 * in the list, because base directories are matched by position. */
static bool make_list_absolute(struct span rest, struct buffer *anchored)
{
    for (bool first = true; rest.size; first = false) {
        char given[PATH_MAX];
        char path[PATH_MAX] = "";
        if (!path_list_next(&rest, given) || (given[0] && !path_absolute(path, given)))
            return false;
        path_list_add(anchored, first, path);
    }
    return !anchored->failed;
}

static bool make_absolute(enum setting setting, const char *text)
{
    char path[PATH_MAX];
    if (settings[setting].type == TYPE_PATH)
        return path_absolute(path, text) && setenv(setting_name(setting), path, 1) == 0;
    struct buffer list = {0};
    bool ok = make_list_absolute(span_of(text), &list) &&
              setenv(setting_name(setting), buffer_span(&list).data, 1) == 0;
    buffer_free(&list);
    return ok;
}

bool settings_anchor(struct error *error)
{
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        enum setting_type type = settings[setting].type;
        const char *text = setting_text(setting);
        if ((type == TYPE_PATH || type == TYPE_PATHS) && text && !make_absolute(setting, text))
            return error_errno(error, ERROR_INVALID, "cannot use %s", setting_name(setting));
    }
    return true;
}
