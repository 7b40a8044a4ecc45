/* A large cache against a small one. Both hold the same real kernels, among copies of them that
 * are filed under other keys. */
#include "bench/groups.h"
#include "bench/kernels.h"
#include "server/share/bundle_read.h"
#include "server/share/bundle_write.h"

enum { REAL = 20, HITS = 500 };

struct cache {
    const char *name;
    size_t entries;
    struct buffer starts, from_disk, from_memory;
};

static void fill(const struct cache *cache)
{
    struct error error;
    struct bundle_totals totals;
    struct bundle *real = bundle_open("real.wjb", &error);
    struct bundler *bundler = real ? bundler_open("filled.wjb", 0600, &error) : NULL;
    bool ok = bundler;
    for (size_t i = 0, spacing = cache->entries / REAL; ok && i < cache->entries; i++) {
        struct encoded_entry encoded;
        ok = bundle_read(real, i / spacing, &encoded, &error);
        if (i % spacing)
            encoded.id.key = digest_of((struct span){(const char *)&i, sizeof i});
        ok = ok && bundler_add(bundler, &encoded, &error);
        encoded_entry_free(&encoded);
    }
    if (!ok || !bundler_commit(bundler, &totals, &error))
        die("%s", error.text);
    bundler_free(bundler);
    bundle_close(real);
    harness_use_cache(cache->name);
    if (harness_number(WORDS("import", "filled.wjb"), "added") != cache->entries)
        die("the cache has not been filled");
}

static void sample(struct cache *cache, wj_request *const requests[REAL])
{
    harness_use_cache(cache->name);
    WARMJIT("stop");
    for (size_t i = 0; i < REAL; i++)
        sample_add(i ? &cache->from_disk : &cache->starts,
                   time_request(requests[i], WJ_CACHE_HIT, NULL));
    for (size_t i = 0; i < HITS; i++)
        sample_add(&cache->from_memory, time_request(requests[i % REAL], WJ_CACHE_HIT, NULL));
}

void bench_scale(void)
{
    wj_request *requests[REAL];
    for (size_t i = 0; i < REAL; i++) {
        struct kernel kernel = make_saxpy();
        requests[i] = cached_request(&kernel);
    }
    WARMJIT("export", "real.wjb");
    WARMJIT("stop");
    struct cache small = {.name = "small", .entries = 1000};
    struct cache large = {.name = "large", .entries = 100000};
    fill(&small);
    fill(&large);
    for (int round = 0; round < 3 * QUICK_ROUNDS; round++) {
        sample(&small, requests);
        sample(&large, requests);
    }
    row_within("Start-up and first hit, with 100,000 entries", sample_median(&large.starts),
               "With 1,000", sample_median(&small.starts), 1.3);
    row_within("Hit from disk, with 100,000 entries", sample_median(&large.from_disk), "With 1,000",
               sample_median(&small.from_disk), 1.3);
    row_within("Hit from memory, with 100,000 entries", sample_median(&large.from_memory),
               "With 1,000", sample_median(&small.from_memory), 1.3);
    for (size_t i = 0; i < REAL; i++)
        wj_request_free(requests[i]);
}
