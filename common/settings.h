/* Reads the WARMJIT_* environment variables. The table SETTINGS lists each variable with a type. In
 * addition, each compiler in compiler_list.h has a variable for the compiler's path. A test checks
 * that the docs describe every variable.
 *
 * An empty variable counts as unset. The typed readers, such as setting_flag(), leave `value` alone
 * if the variable is unset. If the variable is malformed, the readers fail with an error that names
 * the variable and gives an example. */
#ifndef COMMON_SETTINGS_H
#define COMMON_SETTINGS_H

#include "common/buffer.h"
#include "common/compiler_list.h"
#include "common/error.h"

enum setting_type {
    TYPE_TEXT,
    TYPE_PATH,
    TYPE_PATHS,
    TYPE_ADDRESS,
    TYPE_FLAG,
    TYPE_COUNT,
    TYPE_SIZE,
    TYPE_DURATION
};

#define SETTINGS(X)                \
    X(DIR, TYPE_PATH)              \
    X(BINDIR, TYPE_PATH)           \
    X(STRICT, TYPE_FLAG)           \
    X(DISABLE, TYPE_FLAG)          \
    X(VERIFY, TYPE_FLAG)           \
    X(EXACT_NAMES, TYPE_FLAG)      \
    X(AHEAD, TYPE_FLAG)            \
    X(SKIP, TYPE_TEXT)             \
    X(STD_HEADERS, TYPE_FLAG)      \
    X(SUMMARY_DIR, TYPE_TEXT)      \
    X(RECORD, TYPE_PATH)           \
    X(REPORT, TYPE_PATH)           \
    X(BASE_DIRS, TYPE_PATHS)       \
    X(BUNDLES, TYPE_PATHS)         \
    X(REMOTE, TYPE_ADDRESS)        \
    X(REMOTE_READ_ONLY, TYPE_FLAG) \
    X(UPSTREAM, TYPE_ADDRESS)      \
    X(SIGNING_KEY, TYPE_PATH)      \
    X(TRUSTED_KEYS, TYPE_PATHS)    \
    X(PATIENCE, TYPE_DURATION)     \
    DAEMON_SETTINGS(X)

/* The settings that a daemon reads once, as it starts. */
#define DAEMON_SETTINGS(X)           \
    X(MAX_SIZE, TYPE_SIZE)           \
    X(JOBS, TYPE_COUNT)              \
    X(JOB_TIMEOUT, TYPE_DURATION)    \
    X(JOB_MEMORY, TYPE_SIZE)         \
    X(JOB_GRACE, TYPE_DURATION)      \
    X(IDLE_TIMEOUT, TYPE_DURATION)   \
    X(SNAPSHOT_SIZE, TYPE_SIZE)      \
    X(SNAPSHOT_CHECK, TYPE_COUNT)    \
    X(REMOTE_TIMEOUT, TYPE_DURATION) \
    X(REMOTE_LEASE, TYPE_DURATION)   \
    X(REMOTE_WAIT, TYPE_DURATION)    \
    X(WATCH, TYPE_FLAG)              \
    X(IMMUTABLE, TYPE_TEXT)

enum setting {
#define X(name, type) SETTING_##name,
    SETTINGS(X) COMPILERS(X)
#undef X
        SETTING_COUNT
};

/* Returns the variable's full name, such as "WARMJIT_DIR". */
const char *setting_name(enum setting setting);
/* Returns the variable's value, borrowed from the environment, or NULL if the variable is unset. */
const char *setting_text(enum setting setting);
bool setting_flag(enum setting setting, bool *value, struct error *error);
bool setting_count(enum setting setting, unsigned *value, struct error *error);
bool setting_size(enum setting setting, uint64_t *value, struct error *error);
bool setting_duration(enum setting setting, int64_t *value, struct error *error);
/* Returns the URL in a variable of TYPE_ADDRESS, unchecked and borrowed from the environment. The
 * span is empty if the variable is unset or is NO_STORE. */
struct span setting_address(enum setting setting);
/* Appends that URL to the empty buffer `address`, in the form that the daemon needs; see
 * store_address_complete(). The caller frees `address` either way. */
bool setting_complete_address(enum setting setting, struct buffer *address, struct error *error);
bool setting_check_address(enum setting setting, struct error *error);
/* Appends the keys in the files of SETTING_SIGNING_KEY or SETTING_TRUSTED_KEYS to the empty buffer
 * `keys`, which the caller frees either way. A variable that is set always gives a key, or fails.
 */
bool setting_keys(enum setting setting, struct buffer *keys, struct error *error);

/* Returns a hash of the values of DAEMON_SETTINGS. */
uint64_t settings_hash_for_daemon(void);
/* Fails on the first malformed variable. */
bool settings_check(struct error *error);
/* Rewrites each variable that holds paths so that the paths are absolute. Call this before the
 * process, or a child process, changes directory. */
bool settings_anchor(struct error *error);

#endif
