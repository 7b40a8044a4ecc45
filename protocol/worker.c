#include "protocol/worker.h"

#include <stdlib.h>
#include <unistd.h>

#define LOADER_PATH "LD_LIBRARY_PATH="

void worker_put_load(struct writer *writer, const struct toolchain_spec *spec,
                     const struct worker_setup *setup)
{
    frame_begin(writer, "load", 0);
    put_word(put_key(writer, "release"), WARMJIT_VERSION);
    toolchain_spec_put(writer, spec);
    put_bool(put_key(writer, "warm"), setup->warm);
    put_bytes(put_key(writer, "scratch"), span_of(setup->scratch));
    put_uint(put_key(writer, "memory"), setup->memory);
    put_bytes(put_key(writer, "files"), setup->files);
}

static bool may_hold_credentials(struct span entry)
{
    static const char *const prefixes[] = {"AWS_", "WARMJIT_REMOTE=", "WARMJIT_UPSTREAM="};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (span_starts(entry, span_of(prefixes[i])))
            return true;
    return false;
}

/* Whether the helper keeps this process's variable `entry`. A worker gets the compiler's variables
 * and the loader path from `spec` alone, and needs no store's credentials. */
static bool is_inherited(const struct toolchain_spec *spec, const char *entry)
{
    struct span text = span_of(entry);
    return !span_starts(text, span_of("LD_PRELOAD=")) && !span_starts(text, span_of("LD_AUDIT=")) &&
           !(spec->compiler &&
             (span_starts(text, span_of(LOADER_PATH)) || may_hold_credentials(text) ||
              compiler_reads_variable(spec->compiler, entry)));
}

/* Writes `prefix`, `text` and a NUL at `to`, and returns the address that follows. */
static char *copy(char *to, const char *prefix, struct span text)
{
    to = mempcpy(stpcpy(to, prefix), text.data, text.size);
    *to = '\0';
    return to + 1;
}

char **helper_environment(const struct toolchain_spec *spec)
{
    static const struct toolchain_spec none;
    if (!spec)
        spec = &none;
    size_t slots = spec->environment.count + 2;
    size_t size = sizeof LOADER_PATH + spec->loader_path.size;
    for (char **entry = environ; entry && *entry; entry++)
        slots++;
    for (size_t i = 0; i < spec->environment.count; i++)
        size += spec->environment.items[i].size + 1;
    char **list = calloc(1, slots * sizeof *list + size);
    if (!list)
        return NULL;

    char **slot = list;
    char *text = (char *)(list + slots);
    for (char **entry = environ; entry && *entry; entry++)
        if (is_inherited(spec, *entry))
            *slot++ = *entry;
    for (size_t i = 0; i < spec->environment.count; i++) {
        *slot++ = text;
        text = copy(text, "", spec->environment.items[i]);
    }
    if (spec->loader_path.size) {
        *slot = text;
        copy(text, LOADER_PATH, spec->loader_path);
    }
    return list;
}
