#include "client/cli/cache/prometheus.h"

#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <unistd.h>

#include "client/cli/print.h"
#include "common/clock.h"
#include "common/user.h"

/* Appends one line of a label's value, with a backslash before each backslash and double quote. */
static void add_escaped(struct buffer *labels, struct span line)
{
    struct buffer safe = {0};
    text_make_safe(&safe, line);
    for (const char *c = buffer_span(&safe).data; *c; c++) {
        if (*c == '\\' || *c == '"')
            buffer_append(labels, "\\", 1);
        buffer_append(labels, c, 1);
    }
    buffer_free(&safe);
}

/* Appends name="value" to `labels`. The format requires UTF-8, and has an escape for the line feed
 * but for no other control character. */
static void add_label(struct buffer *labels, const char *name, const char *value)
{
    json_t *valid = json_of_text(span_of(value));
    if (labels->size)
        buffer_printf(labels, ",");
    buffer_printf(labels, "%s=\"", name);
    for (struct span rest = span_of(json_string_value(valid)); rest.size;) {
        size_t size = rest.size;
        struct span line = span_cut(&rest, '\n');
        add_escaped(labels, line);
        if (line.size < size)
            buffer_printf(labels, "\\n");
    }
    buffer_printf(labels, "\"");
    json_decref(valid);
}

/* Prints a counter under the name that Prometheus's conventions give: a growing count ends in
 * "_total", and a time is in seconds. */
static void print_metric(struct span counter, uint64_t value, const char *labels)
{
    static const char *const gauges[] = {"entries", "bytes", "max_size"};
    static const char *const gauge_names[] = {"entries", "size_bytes", "max_size_bytes"};
    unsigned gauge = span_index(counter, gauges, COUNT_OF(gauges));
    bool is_gauge = gauge < COUNT_OF(gauges);
    bool is_time = counter.size > 3 && span_is(span_from(counter, counter.size - 3), "_ns");
    char name[128];
    if (is_gauge)
        snprintf(name, sizeof name, "warmjit_%s", gauge_names[gauge]);
    else if (is_time)
        snprintf(name, sizeof name, "warmjit_%.*s_seconds_total", (int)counter.size - 3,
                 counter.data);
    else
        snprintf(name, sizeof name, "warmjit_%.*s_total", SPAN_ARG(counter));
    printf("# HELP %s \"%.*s\" of warmjit stats.\n# TYPE %s %s\n%s{%s} ", name, SPAN_ARG(counter),
           name, is_gauge ? "gauge" : "counter", name, labels);
    if (is_time)
        printf("%.3f\n", (double)value / (double)SECOND);
    else
        printf("%" PRIu64 "\n", value);
}

void prometheus_print(wire_value stats, const char *cache)
{
    char uid[16];
    /* Users who all appear as root must not share a label. */
    uid_t id = user_outer_id();
    snprintf(uid, sizeof uid, "%u", id);
    const struct passwd *user = getpwuid(id);
    struct buffer labels = {0};
    add_label(&labels, "user", user ? user->pw_name : uid);
    add_label(&labels, "cache", cache);
    for (size_t i = 0; i < stats->via.map.size; i++)
        print_metric(get_bytes(&stats->via.map.ptr[i].key), get_uint(&stats->via.map.ptr[i].val),
                     buffer_span(&labels).data);
    buffer_free(&labels);
}
