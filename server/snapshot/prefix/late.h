/* The parts of a request that can be given to the compiler late, after a snapshot was taken: the
 * simple -D options, the simple #defines that open the source, the stem of the program's name, and
 * the name expressions. Requests that share a snapshot may differ in these parts, and in the source
 * after the snapshot's cut.
 *
 * The daemon uses these functions to choose a snapshot, and the worker to check the choice. */
#ifndef SERVER_SNAPSHOT_PREFIX_LATE_H
#define SERVER_SNAPSHOT_PREFIX_LATE_H

#include "protocol/request.h"

/* The most macros, characters of a name's stem and extension, and name expressions that can
 * be given late. */
enum { DEFINE_LIMIT = 64, STEM_LIMIT = 128, EXTENSION_LIMIT = 16, EXPRESSION_LIMIT = 256 };

/* Returns false if `request` is of a kind that no snapshot can serve. */
bool request_can_resume(const struct request *request);
/* Says what in the source or the name expressions makes request_can_resume() false, or returns
 * NULL.
 */
const char *request_find_unfitness(const struct request *request);
/* Rounds a source's `size` up to its size class. A snapshot has room for any source of the class
 * that the snapshot was made for. */
size_t source_class(size_t size);

#define DEFINE_KEYWORD "#define "

/* A -D option that has the same effect as a #define at the top of the source; or a "leading"
 * #define, which has only comments and other #defines before it. A leading #define's line consists
 * of DEFINE_KEYWORD, `name` and `value`, so its value includes the blank after the name. */
struct define {
    struct span name;
    struct span value;
    /* For an option. */
    size_t index; /* the option's position in the request's options */
    size_t width; /* how many options it spans: 2 for "-D" "NAME", and otherwise 1 */
    /* For a leading #define. */
    int line;      /* counted from 1; or 0 for an option */
    size_t offset; /* of the emptied line, in the text that source_without() returns */
};

struct defines {
    struct define items[DEFINE_LIMIT];
    size_t count;
};

/* Fills `defines` with the -D options of `request` that can be given late, in order, and leaves
 * out every doubtful option. The spans borrow from `request`. */
void defines_find(struct defines *defines, const struct request *request);
/* Appends to `defines`, as defines_find() has filled them, the leading #defines of `request` that
 * can be given late. The spans borrow from `request`. */
void defines_add_leading(struct defines *defines, const struct request *request);
/* Returns whether `a` and `b` give a macro the same value at the same place. A diagnostic can show
 * the place. */
bool defines_agree(const struct define *a, const struct define *b);
/* Returns the item of `defines` for the macro `name`, or NULL. */
const struct define *defines_named(const struct defines *defines, struct span name);
/* Returns the options of `request` without `defines`, which must be in the options' order. The
 * caller frees the items. */
struct spans options_without(const struct request *request, const struct defines *defines);
/* Returns `source` with an empty line for each leading #define in `defines`. This is the text that
 * is cut, and that requests must share. The result is `source` itself, or else lies in `storage`,
 * which must start empty and which the caller frees. */
struct span source_without(struct span source, const struct defines *defines,
                           struct buffer *storage);

/* A program's name in three parts, such as "src/", "kernel" and ".cu". Only the stem can be
 * given late. */
struct name_parts {
    struct span directory;
    struct span stem;
    struct span extension;
};

/* Splits `name`. If the name has unusual characters or a part that is too long, the stem is
 * empty and `directory` is the whole name. */
struct name_parts name_split(struct span name);

#endif
