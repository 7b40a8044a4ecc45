#include "client/cli/cache/query.h"

#include <stdlib.h>

#include "client/cli/cache/prometheus.h"
#include "client/cli/print.h"
#include "client/lib/admin_call.h"
#include "common/settings.h"
#include "common/units.h"

/* Stores one option, whose value is in `optarg`. */
static bool parse_option(struct query_options *options, int option, struct error *error)
{
    uint64_t size;
    char *end;
    switch (option) {
    case 'j':
        options->json = true;
        return true;
    case 'p':
        options->prometheus = true;
        return true;
    case 'z':
        options->zero = true;
        return true;
    case 'r':
        options->remote = true;
        return true;
    case 's':
        if (!units_parse_size(optarg, &size))
            return error_set(error, ERROR_INVALID,
                             "--max-size is \"%s\"; expected a size such as 500M or 10G", optarg);
        options->max_size = (int64_t)size;
        return true;
    case 'o':
        if (!units_parse_duration(optarg, &options->older_than))
            return error_set(error, ERROR_INVALID,
                             "--older-than is \"%s\"; expected a duration such as 12h or 30d",
                             optarg);
        return true;
    default:
        options->limit = strtoll(optarg, &end, 10);
        if (*end || options->limit <= 0)
            return error_set(error, ERROR_INVALID,
                             "--limit is \"%s\"; expected a whole number above 0", optarg);
        return true;
    }
}

static void put_if_given(struct writer *writer, int64_t number)
{
    if (number < 0)
        put_nil(writer);
    else
        put_int(writer, number);
}

void cache_query_put_limits(struct writer *question, const struct query_options *options)
{
    put_if_given(put_key(question, "max_size"), options->max_size);
    put_if_given(put_key(question, "older_than_ns"), options->older_than);
}

void cache_query_print(const struct cache_query *query, const struct query_options *options,
                       wire_value answer)
{
    if (options->json)
        print_json(json_of_wire(answer));
    else
        query->print(answer);
}

int cache_query_ask(const struct cache_query *query, const struct query_options *options,
                    struct writer *question)
{
    struct admin_call call;
    struct error error;
    if (!admin_call_make(&call, question, true, &error)) {
        admin_call_end(&call);
        return complain_of(&error);
    }
    wire_value answer = call.reply.body;
    if (query->answer)
        answer = reply_field(&call, query->answer);
    if (options->prometheus)
        prometheus_print(answer, call.places.cache);
    else
        cache_query_print(query, options, answer);
    admin_call_end(&call);
    return EXIT_DONE;
}

int cache_query_run(struct arguments *arguments, const struct cache_query *query)
{
    struct query_options options = {.limit = -1, .max_size = -1, .older_than = -1};
    if (query->default_limit)
        options.limit = query->default_limit;
    struct error error;
    for (int option; (option = arguments_next_option(arguments)) != ARGUMENT_END;)
        if (!parse_option(&options, option, &error))
            return complain_of(&error);
    if (options.json && options.prometheus)
        return complain(EXIT_USAGE, "--json and --prometheus would share standard output");
    if (options.remote && query->run_remote)
        return query->run_remote(query, &options);
    /* This shell's WARMJIT_MAX_SIZE overrides the value that the daemon was started with. */
    uint64_t size = UINT64_MAX;
    if (options.max_size < 0 && !setting_size(SETTING_MAX_SIZE, &size, &error))
        return complain_of(&error);
    if (size != UINT64_MAX)
        options.max_size = (int64_t)size;

    struct writer writer = {0};
    frame_begin(&writer, query->type, 1);
    put_bool(put_key(&writer, "zero"), options.zero);
    put_if_given(put_key(&writer, "limit"), options.limit);
    cache_query_put_limits(&writer, &options);
    return cache_query_ask(query, &options, &writer);
}
