/* The group `scale`: how a hit slows down as the cache grows, and as the search for headers grows.
 */
#include <sys/stat.h>

#include "bench/filled.h"
#include "bench/groups.h"

enum { REAL = 20, HITS = 500 };

struct cache {
    const char *name;
    size_t entries;
    struct samples starts, from_disk, from_memory;
};

static void fill(const struct cache *cache)
{
    filled_bundle_write("real.wjb", "filled.wjb", cache->entries, true);
    harness_use_cache(cache->name);
    if (harness_number(WORDS("import", "filled.wjb"), "added") != cache->entries)
        die("the cache has not been filled");
}

static void sample(struct cache *cache, wj_request *const requests[REAL])
{
    harness_use_cache(cache->name);
    WARMJIT("stop");
    sample_add(&cache->starts, time_request(requests[0], WJ_CACHE_HIT, NULL));
    for (size_t i = 1; i < REAL; i++)
        sample_add(&cache->from_disk, time_request(requests[i], WJ_CACHE_HIT, NULL));
    for (size_t i = 0; i < HITS; i++)
        sample_add(&cache->from_memory, time_request(requests[i % REAL], WJ_CACHE_HIT, NULL));
}

/* Returns a cached request in which each header is looked for in every directory, and found in the
 * last. */
static wj_request *request_with_paths(int directories, int headers)
{
    struct buffer source = {0};
    for (int i = 0; i < headers; i++)
        buffer_printf(&source, "#include <h%d.h>\n", i);
    buffer_printf(&source, "%s", make_saxpy().source);
    wj_request *request = wj_request_new("paths.cu", buffer_span(&source).data);
    buffer_free(&source);
    wj_request_set_arch(request, "sm_90");
    const char *directory = "";
    for (int i = 0; i < directories; i++) {
        directory = text("%d-of-%d", i, directories);
        mkdir(directory, 0700);
        wj_request_add_option(request, text("-I%s", directory));
    }
    for (int i = 0; i < headers; i++)
        harness_write(text("%s/h%d.h", directory, i), "");
    time_request(request, WJ_CACHE_MISS, NULL);
    return request;
}

static void many_paths(void)
{
    wj_request *few = request_with_paths(32, 40);
    wj_request *many = request_with_paths(500, 400);
    struct samples with_few = {0}, with_many = {0};
    for (int i = 0; i < 20 * HITS; i++) {
        sample_add(&with_few, time_request(few, WJ_CACHE_HIT, NULL));
        sample_add(&with_many, time_request(many, WJ_CACHE_HIT, NULL));
    }
    row_within("Hit with 200,000 paths", sample_median(&with_many), "With 1,280",
               sample_median(&with_few), 3);
    wj_request_free(few);
    wj_request_free(many);
    WARMJIT("clear");
}

void bench_scale(void)
{
    many_paths();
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
