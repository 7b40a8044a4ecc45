#include "bench/filled.h"

#include "server/share/bundle_read.h"
#include "server/share/bundle_write.h"

void filled_bundle_write(const char *real, const char *path, size_t count, bool with_real)
{
    struct error error;
    struct bundle_totals totals;
    struct bundle *bundle = bundle_open(real, &error);
    if (!bundle)
        die("%s", error.text);
    struct bundler *bundler = bundler_open(path, 0600, &error);
    if (!bundler)
        die("%s", error.text);
    for (size_t i = 0, last = SIZE_MAX; i < count; i++) {
        struct encoded_entry encoded;
        size_t number = i * bundle_count(bundle) / count;
        if (!bundle_read(bundle, number, &encoded, &error))
            die("%s", error.text);
        if (number == last || !with_real)
            encoded.id.key = digest_of((struct span){(const char *)&i, sizeof i});
        last = number;
        if (!bundler_add(bundler, &encoded, &error))
            die("%s", error.text);
        encoded_entry_free(&encoded);
    }
    if (!bundler_commit(bundler, &totals, &error))
        die("%s", error.text);
    bundler_free(bundler);
    bundle_close(bundle);
}
