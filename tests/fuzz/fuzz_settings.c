/* The values of settings: the remote cache's address, sizes and durations. */
#include "common/redis_address.h"
#include "common/units.h"
#include "tests/fuzz/fuzz.h"

static void read_address(struct span url)
{
    struct redis_address address;
    struct error error;
    if (!remote_address_check(url, &error))
        return;
    REQUIRE(!redis_address_parse(&address, url));
    REQUIRE(address.host[0] && address.port >= 1 && address.port <= UINT16_MAX);
    REQUIRE(strlen(address.host) + strlen(address.user) + strlen(address.password) < url.size);
}

static void fuzz(struct span input)
{
    read_address(input);
    char *text = join_exactly(input, (struct span){"", 1});
    uint64_t bytes;
    int64_t nanoseconds;
    if (units_parse_size(text, &bytes))
        REQUIRE(units_size(bytes).text[0]);
    if (units_parse_duration(text, &nanoseconds))
        REQUIRE(nanoseconds >= 0 && units_duration(nanoseconds).text[0]);
    free(text);
}
