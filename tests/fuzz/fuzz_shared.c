/* Fuzzes a key's directory in a shared directory, with any files that other nodes might leave.
 *
 *     input = file names, one to a line; an empty line; and the files' bytes, uncompressed */
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "server/base/compress.h"
#include "server/share/exchange.h"
#include "server/share/file/directory.h"
#include "tests/fuzz/fuzz.h"

static void make_files(const char *directory, struct span input)
{
    struct buffer names = {0}, packed = {0};
    char path[PATH_MAX];
    for (struct span name; (name = span_cut(&input, '\n')).size;)
        if (name.size <= NAME_MAX && !memchr(name.data, '/', name.size))
            buffer_printf(&names, "%.*s%c", SPAN_ARG(name), '\0');
    struct span bytes = compress(input, EFFORT_QUICK, &packed);
    for (struct span rest = buffer_span(&names); rest.size;) {
        path_format(path, "%s/%s", directory, span_cut(&rest, '\0').data);
        file_replace(path, bytes); /* fails for ".", harmlessly */
    }
    buffer_free(&names);
    buffer_free(&packed);
}

static struct exchange visit(struct shared_store *store, unsigned steps)
{
    struct exchange exchange = {.kind = &file_store,
                                .store = store,
                                .steps = steps,
                                .terms = {digest_of(span_of("a")), "holder", 3600 * SECOND}};
    exchange_run(&exchange, &(struct error){0});
    size_t count;
    const struct encoded_entry *entries = encoded_entries_in(&exchange.fetched, &count);
    for (size_t i = 0; i < count; i++) {
        struct digest manifest = digest_of(entries[i].entry.manifest);
        REQUIRE(digest_equal(&manifest, &entries[i].id.manifest));
    }
    encoded_entries_free(&exchange.fetched);
    return exchange;
}

static void fuzz(struct span input)
{
    char url[PATH_MAX], directory[PATH_MAX];
    struct digest key = digest_of(span_of("a"));
    struct error error;
    umask(S_IWGRP | S_IWOTH);
    REQUIRE(getcwd(directory, sizeof directory) && path_format(url, "file://%s/shared", directory));
    struct shared_store *ours = file_store.open(span_of(url), SECOND);
    struct shared_store *theirs = file_store.open(span_of(url), SECOND);
    REQUIRE(file_store_enter((struct file_store *)ours, &key, true, directory, &error) &&
            file_store_make_directory((struct file_store *)ours, directory, &error));
    make_files(directory, input);

    /* Whatever other files are there, a lease has only one holder. */
    if (visit(ours, EXCHANGE_LEASE | EXCHANGE_FETCH).leased)
        REQUIRE(!visit(theirs, EXCHANGE_LEASE).leased);
    visit(ours, EXCHANGE_RENEW | EXCHANGE_RELEASE);
    file_store.close(ours);
    file_store.close(theirs);
    directory_remove(directory);
}
