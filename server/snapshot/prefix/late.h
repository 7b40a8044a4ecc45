/* What a compile can be told late: the parts of a request, other than its source, that may differ
 * between those that share a snapshot. The daemon chooses a snapshot by these, and the worker holds
 * it to them. */
#ifndef SERVER_SNAPSHOT_PREFIX_LATE_H
#define SERVER_SNAPSHOT_PREFIX_LATE_H

#include "protocol/request.h"

enum { DEFINE_LIMIT = 64, STEM_LIMIT = 128, EXTENSION_LIMIT = 16, EXPRESSION_LIMIT = 256 };

/* Whether a snapshot could serve it at all. */
bool request_can_resume(const struct request *request);
/* A size that is at least `size`. A snapshot has room for the sources of its own class. */
size_t source_class(size_t size);

/* A -D that means what a #define at the top of the source would. */
struct define {
    struct span name;
    struct span value;
    size_t index; /* of its option */
    size_t width; /* 2 if that is followed by its argument */
};

struct defines {
    struct define items[DEFINE_LIMIT];
    size_t count;
};

/* Leaves out every -D about which there is any doubt. */
void defines_find(struct defines *defines, const struct request *request);
const struct define *defines_named(const struct defines *defines, struct span name);
/* The request's options, without these. The caller frees the items. */
struct spans options_without(const struct request *request, const struct defines *defines);

/* A program's name in three parts, of which the stem can come late. That is empty unless it is of
 * plain characters, and then the directory is all of the name. */
struct name_parts {
    struct span directory;
    struct span stem;
    struct span extension;
};

struct name_parts name_split(struct span name);

#endif
