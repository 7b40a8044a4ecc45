/* What `stats`, `ls`, `explain`, `gc`, `clear` and `verify` have in common. Each of these commands
 * parses the same few options, sends a single message to the daemon, and prints the reply. A
 * command supplies a struct cache_query, and lists the options that it accepts in its own table. */
#ifndef CLIENT_CLI_CACHE_QUERY_H
#define CLIENT_CLI_CACHE_QUERY_H

#include "client/cli/arguments.h"
#include "protocol/wire.h"

/* The options of all these commands. The daemon ignores a value that a message does not use. */
struct query_options {
    bool json;
    bool prometheus;
    bool zero;
    bool remote;
    /* Each of these numbers is negative unless given. */
    int64_t limit;
    int64_t max_size;
    int64_t older_than;
};

struct cache_query {
    const char *type;   /* of the message */
    const char *answer; /* the field of the reply to print, or NULL for the whole reply */
    void (*print)(wire_value answer); /* prints the answer as text */
    int64_t default_limit;            /* applies without --limit; 0 means no limit */
    /* Runs in place of the usual message if --remote is given. Returns the exit status. */
    int (*run_remote)(const struct cache_query *query, const struct query_options *options);
};

/* Runs a whole command, from the arguments to the output. Returns the exit status. */
int cache_query_run(struct arguments *arguments, const struct cache_query *query);
/* Sends the frame in `question` to the daemon, frees `question`, and prints the reply. Starts a
 * daemon if none is running. Returns the exit status. */
int cache_query_ask(const struct cache_query *query, const struct query_options *options,
                    struct writer *question);
/* Writes the fields for --max-size and --older-than. */
void cache_query_put_limits(struct writer *question, const struct query_options *options);
/* Prints `answer` as JSON or as text, as `options` ask. */
void cache_query_print(const struct cache_query *query, const struct query_options *options,
                       wire_value answer);

#endif
