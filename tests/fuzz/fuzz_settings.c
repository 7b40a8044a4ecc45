/* Fuzzes the parsers for settings: the remote cache's address, path lists, sizes and durations. */
#include "common/path_list.h"
#include "common/redis_address.h"
#include "common/units.h"
#include "tests/fuzz/fuzz.h"

static void read_address(struct span url)
{
    struct redis_address address;
    struct error error;
    if (!remote_address_check(url, &error) || remote_address_kind(url) != SHARED_STORE_redis)
        return;
    REQUIRE(!redis_address_parse(&address, url));
    REQUIRE(address.host[0] && address.port >= 1 && address.port <= UINT16_MAX);
    REQUIRE(strlen(address.host) + strlen(address.user) + strlen(address.password) < url.size);
}

/* Checks that `path` comes back unchanged from a list. Only relative paths are tried, because the
 * parser looks for an absolute path on the disk. */
static void list_twice(const char *path)
{
    struct buffer list = {0};
    char item[PATH_MAX];
    if (!*path || *path == '/' || strlen(path) > PATH_MAX / 2)
        return;
    path_list_add(&list, true, path);
    path_list_add(&list, false, path);
    struct span rest = buffer_span(&list);
    for (int i = 0; i < 2; i++)
        REQUIRE(path_list_next(&rest, item) && strcmp(item, path) == 0);
    REQUIRE(!rest.size);
    buffer_free(&list);
}

static void fuzz(struct span input)
{
    read_address(input);
    char *text = join_exactly(input, (struct span){"", 1});
    list_twice(text);
    uint64_t bytes;
    int64_t nanoseconds;
    if (units_parse_size(text, &bytes))
        REQUIRE(units_size(bytes).text[0]);
    if (units_parse_duration(text, &nanoseconds))
        REQUIRE(nanoseconds >= 0 && units_duration(nanoseconds).text[0]);
    free(text);
}
