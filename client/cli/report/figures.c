#include "client/cli/report/figures.h"

#include <inttypes.h>
#include <stdio.h>

#include "client/cli/print.h"
#include "client/cli/report/log_reader.h"
#include "common/units.h"

void add_time(int64_t *sum, int64_t time)
{
    if (*sum < INT64_MAX - time)
        *sum += time;
    else
        *sum = INT64_MAX;
}

void figures_add(struct figures *figures, enum outcome outcome, wire_value request)
{
    int64_t waited = log_duration(request, "waited_ns");
    int64_t spared = log_duration(request, "spared_ns");
    figures->requests++;
    figures->counts[outcome]++;
    if (get_bool(get_field(request, "failed")))
        figures->failed++;
    if (get_bool(get_field(request, "framework_hit")))
        figures->framework_hits++;
    add_time(&figures->waited, waited);
    if (waited > figures->longest_wait)
        figures->longest_wait = waited;
    add_time(&figures->saved, log_duration(request, "compile_ns"));
    if (spared) {
        figures->resumed++;
        add_time(&figures->resumed_took, log_duration(request, "took_ns"));
        add_time(&figures->spared, spared);
    }
    struct document ahead;
    log_ahead(request, &ahead);
    figures->ahead_compiles += get_count(get_field(&ahead.root, "compiles"));
    figures->ahead_used += (uint32_t)get_field_uint(&ahead.root, "used");
    document_free(&ahead);
}

void figures_print_notes(const struct figures *figures, void (*print)(const char *line))
{
    char line[256];
    if (figures->failed) {
        snprintf(line, sizeof line, "%" PRIu64 " failed to compile", figures->failed);
        print(line);
    }
    if (figures->framework_hits) {
        snprintf(line, sizeof line, "no time is counted for %" PRIu64 " " FRAMEWORK_HITS_WORDS,
                 figures->framework_hits);
        print(line);
    }
    if (figures->resumed) {
        snprintf(line, sizeof line, "%" PRIu64 " from a snapshot: took %s, and spared %s more",
                 figures->resumed, units_duration(figures->resumed_took).text,
                 units_duration(figures->spared).text);
        print(line);
    }
    if (figures->ahead_compiles || figures->ahead_used) {
        snprintf(line, sizeof line, "%" PRIu64 " compiled ahead, and %" PRIu64 " used",
                 figures->ahead_compiles, figures->ahead_used);
        print(line);
    }
}
