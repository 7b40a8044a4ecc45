/* The kinds of column in request.h's table of fields, and a row of it as data. */
#ifndef PROTOCOL_FIELD_H
#define PROTOCOL_FIELD_H

#include "protocol/compiler.h"
#include "protocol/tools.h"

/* What a link takes in: bytes, or a unit, which is a compile whose output they will be. */
struct link_input {
    struct span name; /* for the linker's messages */
    struct span data;
    struct request *unit;
};

struct link_inputs {
    struct link_input *items;
    size_t count;
};

/* X(type, its C type). None but BYTES may hold a NUL. */
#define FIELD_TYPES(X)                                                                    \
    X(FLAG, bool)                                                                         \
    X(BYTES, struct span)                                                                 \
    X(TEXT, struct span)                                                                  \
    X(PATH, struct span) /* absolute, and always given */                                 \
    X(LIST, struct spans)                                                                 \
    X(PATHS, struct spans)   /* each absolute */                                          \
    X(OPTIONS, struct spans) /* less those that are dropped; see request_next_option() */ \
    X(COMPILER, const struct compiler *)                                                  \
    X(OUTPUTS, unsigned) /* see OUTPUTS_FIRST */                                          \
    X(TOOLS, unsigned)   /* see enum tool */                                              \
    X(VIEW, enum source_view)                                                             \
    X(INPUTS, struct link_inputs)

#define X(type, c_type) typedef c_type field_##type;
FIELD_TYPES(X)
#undef X

enum field_type {
#define X(type, c_type) FIELD_##type,
    FIELD_TYPES(X)
#undef X
};

/* Which requests have the field, and in which of their structs. */
enum field_scope {
    SCOPE_TOOLCHAIN = 1 << 0,
    SCOPE_COMMON = 1 << 1,
    SCOPE_COMPILE = 1 << 2,
    SCOPE_LINK = 1 << 3,
    SCOPE_SHARING = 1 << 4,
};

/* How the field reaches the key. A new field is one of the first two. */
enum key_rule {
    KEY_NEVER,  /* it cannot change a result that is stored */
    KEY_IF_SET, /* so requests that lack it keep the keys that they had */
    KEY_ALWAYS,
    KEY_IF_IN_CODE, /* when an option puts it in the code; see TRAIT_DIRECTORY */
    KEY_AS_FILES,   /* as the contents of the libraries that the compiler loads */
    KEY_AS_HEADERS, /* as the digest of the in-memory headers */
    KEY_AS_CONTENT, /* as the digest of the source, or of a link's inputs */
    KEY_AS_TOOLS,   /* with a digest of the tools' code, if any is used */
    KEY_AS_NAME,    /* as the name that request_get() makes of it */
    KEY_AS_PATHS,   /* by what it makes of the paths in other fields; see base_dirs.h */
};

/* What a recording does with the field. */
enum record_rule {
    RECORD_OMITS,
    RECORD_KEEPS,    /* of requests that differ only in this, it has the first */
    RECORD_COMPARES, /* it has each */
};

struct field {
    struct span name; /* on the wire, and of the member */
    enum field_type type;
    enum field_scope scope;
    enum key_rule key;
    enum record_rule record;
    const char *label;
    size_t offset; /* of the member, in struct request */
    size_t size;
};

#endif
