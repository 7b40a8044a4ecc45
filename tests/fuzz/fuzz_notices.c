/* Fuzzes the file of notices, as a daemon reads the file when it starts. Whatever else the file
 * holds, and however it ends, a result's last whole notice decides whether it is condemned. */
#include "common/files.h"
#include "server/cache/notices.h"
#include "tests/fuzz/fuzz.h"

static void refuse_notice(const struct notice *notice)
{
    (void)notice;
    abort(); /* the handler gets only the notices that are posted later */
}

/* Whether `notices` leave any result of `key` condemned. */
static bool leave_condemned(const struct notice *notices, size_t count, const struct digest *key)
{
    for (size_t i = 0; i < count; i++) {
        bool stands =
            notices[i].kind == NOTICE_CONDEMNED && digest_equal(&notices[i].result.id.key, key);
        for (size_t later = i + 1; later < count; later++)
            if (notices[later].kind == NOTICE_ACQUITTED &&
                memcmp(&notices[later].result, &notices[i].result, sizeof(struct sealed_id)) == 0)
                stands = false;
        if (stands)
            return true;
    }
    return false;
}

static void fuzz(struct span input)
{
    struct notice *notices = (struct notice *)join_exactly(input, span_of(""));
    size_t count = input.size / sizeof *notices;
    REQUIRE(file_replace("notices", input));
    notices_open(".", refuse_notice);
    for (size_t i = 0; i < count; i++) {
        const struct digest *key = &notices[i].result.id.key;
        REQUIRE(condemned_has_key(key) == leave_condemned(notices, count, key));
    }
    notices_close();
    free(notices);
}
