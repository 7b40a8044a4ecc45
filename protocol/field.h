/* The vocabulary of REQUEST_FIELDS, the table in request.h that lists a request's fields. Each enum
 * here holds the values of a column, and `struct field` holds a row for use at run time. */
#ifndef PROTOCOL_FIELD_H
#define PROTOCOL_FIELD_H

#include "protocol/compiler.h"
#include "protocol/tools.h"

/* An input of a link: either bytes in `data`, or a `unit`, which is a compile whose output becomes
 * the input. */
struct link_input {
    struct span name; /* for the linker's messages */
    struct span data;
    struct request *unit;
};

struct link_inputs {
    struct link_input *items;
    size_t count;
};

/* The table is linked into libwarmjit, which has a size limit, so the rows are kept small. */
#define ONE_BYTE __attribute__((packed))

/* X(field type, C type). Only BYTES may contain a NUL. */
#define FIELD_TYPES(X)                                       \
    X(FLAG, bool)                                            \
    X(BYTES, struct span)                                    \
    X(TEXT, struct span)                                     \
    X(PATH, struct span) /* absolute, and always given */    \
    X(LIST, struct spans)                                    \
    X(PATHS, struct spans)   /* each absolute */             \
    X(OPTIONS, struct spans) /* see request_next_option() */ \
    X(COMPILER, const struct compiler *)                     \
    X(OUTPUTS, unsigned) /* see OUTPUTS_FIRST */             \
    X(TOOLS, unsigned)   /* see enum tool */                 \
    X(VIEW, enum source_view)                                \
    X(INPUTS, struct link_inputs)

#define X(type, c_type) typedef c_type field_##type;
FIELD_TYPES(X)
#undef X

enum ONE_BYTE field_type {
#define X(type, c_type) FIELD_##type,
    FIELD_TYPES(X)
#undef X
};

/* Which requests have the field, and which struct holds the field. */
enum ONE_BYTE field_scope {
    SCOPE_TOOLCHAIN = 1 << 0,
    SCOPE_COMMON = 1 << 1,
    SCOPE_COMPILE = 1 << 2,
    SCOPE_LINK = 1 << 3,
    SCOPE_SHARING = 1 << 4,
};

/* How the field enters the cache key. A new field must use KEY_NEVER or KEY_IF_SET, so that
 * existing keys do not change. */
enum ONE_BYTE key_rule {
    KEY_NEVER,  /* the field cannot change a stored result */
    KEY_IF_SET, /* only when set, so other requests' keys stay the same */
    KEY_ALWAYS,
    KEY_IF_IN_CODE, /* only when an option puts the value in the code; see TRAIT_DIRECTORY */
    KEY_AS_FILES,   /* as the contents of the libraries that the compiler loads */
    KEY_AS_HEADERS, /* as the digest of the in-memory headers */
    KEY_AS_CONTENT, /* as the digest of the source, or of a link's inputs */
    KEY_AS_TOOLS,   /* with a digest of the tools' code, if any is used */
    KEY_AS_NAME,    /* through the `name` that request_get() derives from the field */
    KEY_AS_PATHS,   /* through the field's effect on paths in other fields; see base_dirs.h */
};

/* What a recording (see client/lib/record.h) does with the field. */
enum ONE_BYTE record_rule {
    RECORD_OMITS,
    RECORD_KEEPS,    /* stored, but requests that differ only in this field are recorded once */
    RECORD_COMPARES, /* stored, and each value makes a separate recorded request */
};

struct field {
    struct span name; /* the name on the wire */
    enum field_type type;
    enum field_scope scope;
    enum key_rule key;
    enum record_rule record;
    uint16_t offset; /* of the member, in struct request */
    uint16_t size;
    const char *label;
};

#endif
