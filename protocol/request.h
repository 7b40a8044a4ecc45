/* A request to compile or to link, as it travels from client to daemon to worker. It borrows all
 * its text. */
#ifndef PROTOCOL_REQUEST_H
#define PROTOCOL_REQUEST_H

#include "protocol/arena.h"
#include "protocol/field.h"

enum { REQUEST_LIST_LIMIT = 1 << 16, SOURCE_LIMIT = 256 << 20, BASE_DIR_LIMIT = 64 };
#define SOURCE_TOO_LONG "is longer than the limit of 256 MiB"

/* No such directory exists, and so it holds no header. */
#define SCRATCH_ROOT "/warmjit-scratch"
#define SCRATCH_DIRECTORY SCRATCH_ROOT "/"

/* The process id that nvcc and its front ends put in names; see
 * server/worker/trace/preload/identity.c. */
#define STAND_IN_PID "7654321"

/* The target in the depfile that a program writes. The caller puts its own in its place. */
#define DEPFILE_TARGET "warmjit-target"

#define UNNAMED "(unnamed)"

/* The one list of a request's fields. The structs below, the frames, the key, recordings and
 * `explain` are all made from it. field.h describes the columns, but for the last: that is what
 * `explain` calls one such value, or NULL where it has other words.
 *
 * The key takes the fields in this order, so a new one goes at the end. */
/* clang-format off */
#define REQUEST_FIELDS(TOOLCHAIN, COMMON, COMPILE, LINK, SHARING)                                  \
    /*        name              type      key         recording  label */                          \
    TOOLCHAIN(compiler,         COMPILER, ALWAYS,     COMPARES,  NULL)                             \
    TOOLCHAIN(library,          PATH,     AS_FILES,   COMPARES,  NULL)                             \
    /* Files to load before the library, since the caller has them loaded. */                      \
    TOOLCHAIN(companions,       PATHS,    AS_FILES,   COMPARES,  NULL)                             \
    /* The caller's LD_LIBRARY_PATH. */                                                            \
    TOOLCHAIN(loader_path,      TEXT,     AS_FILES,   KEEPS,     NULL)                             \
    /* "NAME=value" for each variable that the compiler reads, sorted. */                          \
    TOOLCHAIN(environment,      LIST,     ALWAYS,     COMPARES,  "variable")                       \
    COMPILE  (header_names,     LIST,     AS_HEADERS, COMPARES,  NULL)                             \
    COMPILE  (header_texts,     LIST,     AS_HEADERS, COMPARES,  NULL)                             \
    COMMON   (options,          OPTIONS,  ALWAYS,     COMPARES,  "option")                         \
    COMPILE  (tools,            TOOLS,    AS_TOOLS,   COMPARES,  "tool")                           \
    COMPILE  (view,             VIEW,     AS_TOOLS,   COMPARES,  "view")                           \
    /* The working directory, and the variable PWD. Manifests cover relative includes. */          \
    COMMON   (cwd,              PATH,     IF_IN_CODE, COMPARES,  NULL)                             \
    COMMON   (pwd,              TEXT,     IF_IN_CODE, COMPARES,  NULL)                             \
    /* The program's name. Without it, the compiler has a default. */                              \
    COMPILE  (name,             TEXT,     ALWAYS,     COMPARES,  NULL)                             \
    /* The name's directory holds nothing, so SCRATCH_DIRECTORY takes its place. */                \
    COMPILE  (scratch,          FLAG,     AS_NAME,    COMPARES,  NULL)                             \
    COMPILE  (source,           TEXT,     AS_CONTENT, COMPARES,  NULL)                             \
    LINK     (inputs,           INPUTS,   AS_CONTENT, COMPARES,  NULL)                             \
    COMPILE  (name_expressions, LIST,     ALWAYS,     COMPARES,  "name expression")                \
    /* The variable TZ. What mentions __DATE__ or __TIME__ is not stored. */                       \
    COMMON   (time_zone,        TEXT,     NEVER,      KEEPS,     NULL)                             \
    /* Which to send back. An entry holds them all. */                                             \
    COMMON   (outputs,          OUTPUTS,  NEVER,      KEEPS,     NULL)                             \
    SHARING  (bundles,          PATHS,    NEVER,      OMITS,     NULL)                             \
    /* A URL, which may hold a password: never log or store it. */                                 \
    SHARING  (remote,           TEXT,     NEVER,      OMITS,     NULL)                             \
    SHARING  (remote_read_only, FLAG,     NEVER,      OMITS,     NULL)                             \
    /* It yields to other requests, and wants entry ids instead of code. */                        \
    SHARING  (background,       FLAG,     NEVER,      OMITS,     NULL)                             \
    /* Trees that may be elsewhere in another job. Each is absolute, or else empty. */             \
    COMMON   (base_dirs,        LIST,     AS_PATHS,   COMPARES,  NULL)                             \
    /* It wants what `warmjit report` shows. */                                                    \
    SHARING  (describe,         FLAG,     NEVER,      OMITS,     NULL)                             \
    /* It compiles a hit again, so it saves no time and gets a receipt. */                         \
    SHARING  (verifies,         FLAG,     NEVER,      OMITS,     NULL)                             \
    /* For a program: the path by which it was started, from which it finds its toolkit. */        \
    COMPILE  (command,          TEXT,     IF_SET,     COMPARES,  "command")                        \
    /* For a program: `name` as realpath() has it. */                                              \
    COMPILE  (real_name,        TEXT,     IF_SET,     COMPARES,  "path")                           \
    /* What a compiler in the caller's process has produced: a map of `result` and `cpu`. */       \
    COMPILE  (uploaded_files,   BYTES,    NEVER,      KEEPS,     NULL)

#define MEMBER(name, type, key, recording, label) field_##type name;
#define ABSENT(name, type, key, recording, label)

/* Which compiler, and all that decides how it loads. One warm parent serves each. */
struct toolchain_spec {
    REQUEST_FIELDS(MEMBER, ABSENT, ABSENT, ABSENT, ABSENT)
};

/* The settings of the caller's job that say where else to look. */
struct sharing {
    REQUEST_FIELDS(ABSENT, ABSENT, ABSENT, ABSENT, MEMBER)
};

struct request {
    struct toolchain_spec toolchain;
    REQUEST_FIELDS(ABSENT, MEMBER, MEMBER, MEMBER, ABSENT)
    struct sharing sharing; /* a unit has its link's */
    bool links;             /* it has the LINK fields, and not the COMPILE ones */

    /* Derived by request_get(). */
    unsigned traits;          /* of its options */
    struct span callers_name; /* with `scratch`, what `name` was */
};

#undef MEMBER
#undef ABSENT

/* The place of each field in the table. */
#define ROW(name, type, key, recording, label) ROW_##name,
enum { REQUEST_FIELDS(ROW, ROW, ROW, ROW, ROW) FIELD_COUNT };
#undef ROW
/* clang-format on */

extern const struct field request_fields[FIELD_COUNT];

#define FOREACH_FIELD(row) \
    for (const struct field *row = request_fields; (row) < request_fields + FIELD_COUNT; (row)++)

/* The member of `request` that `field` describes, as a field_TYPE. */
#define FIELD_VALUE(type, request, field) \
    (*(field_##type *)(void *)((char *)(request) + (field)->offset))

/* ---- request.c ---- */

bool field_is_set(const struct field *field, const struct request *request);
/* Gives the text of a compile, which has no inputs, to `arena`. Each span then ends with a NUL.
 * Fails if memory runs out. */
bool request_keep(struct request *request, msgpack_zone *arena);

/* Steps to each option in turn that the compiler is to see, or the key to hold:
 *     for (size_t i = 0; request_next_option(request, &i); i++) use(request->options.items[i]); */
bool request_next_option(const struct request *request, size_t *index);
/* The program name for people to read; for a link, that of its first input. */
struct span request_title(const struct request *request);
/* Whether paths mean the same to both: they have one working directory, and the same base ones. */
bool request_same_place(const struct request *a, const struct request *b);
/* Whether a program is to find the source in SCRATCH_DIRECTORY. */
bool request_is_in_scratch(const struct request *request);
bool request_has_units(const struct request *request);

/* ---- request_write.c ---- */

/* Writes a "compile" or "link" frame, for the caller to end. */
void request_put(struct writer *writer, uint64_t id, const struct request *request);
/* Writes its fields into a map that the caller has begun. */
void toolchain_spec_put(struct writer *writer, const struct toolchain_spec *spec);
/* Writes the value alone. */
void field_put(struct writer *writer, const struct field *field, const struct request *request);

/* ---- request_read.c. Both check every field, and name the one at fault. The arrays belong to the
 * frame's document. ---- */

bool request_get(struct request *request, struct frame *frame, struct error *error);
bool toolchain_spec_get(struct toolchain_spec *spec, struct frame *frame, struct error *error);

#endif
