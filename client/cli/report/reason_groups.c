#include "client/cli/report/reason_groups.h"

#include <stdlib.h>

#include "client/cli/command.h"

/* `groups` maps each reason to its group. */
static void add_kernel(json_t *groups, const struct kernel *kernel)
{
    const char *reason;
    json_t *times;
    json_object_foreach (kernel->reasons, reason, times) {
        if (!json_object_get(groups, reason))
            json_object_set_new(
                groups, reason,
                json_pack("{s:s, s:i, s:[]}", "reason", reason, "requests", 0, "kernels"));
        json_t *group = json_object_get(groups, reason);
        json_t *requests = json_object_get(group, "requests");
        json_integer_set(requests, json_integer_value(requests) + json_integer_value(times));
        json_array_append(json_object_get(group, "kernels"), kernel->name);
    }
}

struct group {
    json_t *json;
    const char *reason;
    size_t kernel_count;
};

static int by_kernel_count(const void *left, const void *right)
{
    const struct group *a = left;
    const struct group *b = right;
    if (a->kernel_count > b->kernel_count)
        return -1;
    if (a->kernel_count < b->kernel_count)
        return 1;
    return strcmp(a->reason, b->reason);
}

json_t *reason_groups_of(const struct job_report *report)
{
    json_t *by_reason = json_object();
    ARRAY_FOREACH (const struct kernel, kernel, &report->kernels)
        add_kernel(by_reason, kernel);

    ARRAY(struct group) groups = {0};
    const char *reason;
    json_t *json;
    json_object_foreach (by_reason, reason, json)
        ARRAY_PUSH(&groups,
                   (struct group){json, reason, json_array_size(json_object_get(json, "kernels"))});
    if (groups.failed)
        exit(complain(EXIT_SERVICE, "out of memory"));
    if (groups.count)
        qsort(groups.items, groups.count, sizeof *groups.items, by_kernel_count);

    json_t *sorted = json_array();
    ARRAY_FOREACH (const struct group, group, &groups)
        json_array_append(sorted, group->json);
    ARRAY_FREE(&groups);
    json_decref(by_reason);
    return sorted;
}
