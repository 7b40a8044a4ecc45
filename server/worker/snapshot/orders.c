#include "server/worker/snapshot/orders.h"

struct stage_orders orders_read(wire_value stages)
{
    return (struct stage_orders){
        .is_staged = stages != NULL,
        .cuts = get_field(stages, "cuts"),
        .name_deadline = get_int(get_field(stages, "name")),
        .macro_deadlines = get_field(stages, "macros"),
        .reserves_expressions = get_bool(get_field(stages, "expressions")),
        .is_eager = get_bool(get_field(stages, "eager")),
        .only_builds = get_bool(get_field(stages, "build")),
        .rehashes = get_bool(get_field(stages, "rehash")),
        .trusted_steps = get_bytes(get_field(stages, "trusted")),
        .room = get_uint(get_field(stages, "room")),
        .may_run_beside = get_bool(get_field(stages, "beside")),
    };
}

bool orders_stop_after(const struct stage_orders *orders, int line)
{
    for (size_t i = 0; i < get_count(orders->cuts); i++)
        if (get_int(get_item(orders->cuts, i)) == line)
            return true;
    return false;
}

int64_t orders_last_cut(const struct stage_orders *orders)
{
    return get_int(get_item(orders->cuts, get_count(orders->cuts) - 1));
}

/* Only the self-test is eager, and that tries every step. */
bool orders_trust(const struct stage_orders *orders, const struct digest *code)
{
    return orders->is_eager || digest_is_listed(code, orders->trusted_steps);
}
