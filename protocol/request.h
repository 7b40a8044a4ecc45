/* A request to compile or to link, in the form that travels from the client to the daemon to a
 * worker. A request owns no memory: every span and list points into a frame or an arena.
 *
 * The table REQUEST_FIELDS lists the fields once. Code that handles every field, such as writing a
 * frame or making the cache key, loops over that table. */
#ifndef PROTOCOL_REQUEST_H
#define PROTOCOL_REQUEST_H

#include "protocol/arena.h"
#include "protocol/field.h"

enum { REQUEST_LIST_LIMIT = 1 << 16, SOURCE_LIMIT = 256 << 20, BASE_DIR_LIMIT = 64 };
#define SOURCE_TOO_LONG "is longer than the limit of 256 MiB"

/* The directory that replaces a temporary directory in a program's name; see
 * client/lib/scratch_name.h. The directory does not exist, so no header can be found there. */
#define SCRATCH_ROOT "/warmjit-scratch"
#define SCRATCH_DIRECTORY SCRATCH_ROOT "/"
/* For a compiler program, the stand-in for the source's file name without the extension. */
#define SCRATCH_STEM "warmjit-scratch"

/* Holds the stand-ins for the directories that a client has left out of a search path; see
 * client/program/search_path.h. This directory does not exist either. */
#define SEARCH_DIRECTORY "/warmjit-search/"
/* Ends the reason for a hand-back if a step has not run, as when the loader lacked a library. */
#define STEP_NEVER_REPORTED "cannot be traced; it may be linked statically"

/* The fixed process id that nvcc and nvcc's front ends are made to see, since the tools put the
 * id in generated names. See server/worker/trace/preload/identity.c. */
#define STAND_IN_PID "7654321"

/* The placeholder target in the depfile that a compiler program writes. The client substitutes the
 * real target. */
#define DEPFILE_TARGET "warmjit-target"

/* The files that a compiler program writes. A request's `output_paths` is either empty, or has an
 * item for each slot: the path as the program will spell it, or nothing if there is no such file.
 * The worker takes whatever the program writes at those paths into the result. */
enum output_slot { SLOT_OUTPUT, SLOT_DEPFILE, SLOT_SIDE_OUTPUT, SLOT_COUNT };
/* The name of the side output among a result's files. */
#define SIDE_OUTPUT_NAME "side-output"
/* An empty file of this name in a result says that the program has removed an earlier output. */
#define REMOVED_OUTPUT_NAME "removed-output"
/* A client names the outputs by stand-ins, so that the key leaves out the caller's names. The path
 * of each stand-in starts with OUTPUT_STAND_IN. The directory does not exist. */
#define OUTPUT_STEM "warmjit-output"
#define OUTPUT_STAND_IN "/" OUTPUT_STEM "s/" OUTPUT_STEM
/* The reason for withholding a result that only a request with the caller's own names can give. */
#define NEEDS_REAL_NAMES "the result depends on the name of the source or of an output"

/* Ends the type of a frame whose request has keys. An older daemon would skip the keys' fields, and
 * serve what the client does not trust. But every release hands back a frame of an unknown type. */
#define WITH_KEYS "_with_keys"

#define UNNAMED "(unnamed)"

/* The fields of a request. The structs below, the frames, the cache key, recordings and `warmjit
 * explain` are all generated from this table. field.h describes the columns. The last column is the
 * noun that `explain` uses for a value of the field, or NULL where `explain` has special wording.
 *
 * The key hashes the fields in this order, so add a new field at the end. */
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
    /* The program's name. If absent, the compiler uses a default. */                              \
    COMPILE  (name,             TEXT,     ALWAYS,     COMPARES,  NULL)                             \
    /* The name's directory is temporary and empty, and is replaced by SCRATCH_DIRECTORY. */       \
    COMPILE  (scratch,          FLAG,     AS_NAME,    COMPARES,  NULL)                             \
    COMPILE  (source,           BYTES,    AS_CONTENT, COMPARES,  NULL)                             \
    LINK     (inputs,           INPUTS,   AS_CONTENT, COMPARES,  NULL)                             \
    COMPILE  (name_expressions, LIST,     ALWAYS,     COMPARES,  "name expression")                \
    /* The variable TZ. Results that use __DATE__ or __TIME__ are never stored. */                 \
    COMMON   (time_zone,        TEXT,     NEVER,      KEEPS,     NULL)                             \
    /* The outputs to send back. A cache entry always holds every output. */                       \
    COMMON   (outputs,          OUTPUTS,  NEVER,      KEEPS,     NULL)                             \
    SHARING  (bundles,          PATHS,    NEVER,      OMITS,     NULL)                             \
    /* The remote cache's address, which may hold credentials: never log or store it. */           \
    SHARING  (remote,           TEXT,     NEVER,      OMITS,     NULL)                             \
    SHARING  (remote_read_only, FLAG,     NEVER,      OMITS,     NULL)                             \
    /* The request yields to other requests, and gets entry ids back instead of code. */           \
    SHARING  (background,       FLAG,     NEVER,      OMITS,     NULL)                             \
    /* Trees that may be elsewhere in another batch job. Each is absolute or empty. */             \
    COMMON   (base_dirs,        LIST,     AS_PATHS,   COMPARES,  NULL)                             \
    /* The client wants the details that `warmjit report` shows. */                                \
    SHARING  (describe,         FLAG,     NEVER,      OMITS,     NULL)                             \
    /* The client will recompile a hit, so the hit saves no time and comes with a receipt. */      \
    SHARING  (verifies,         FLAG,     NEVER,      OMITS,     NULL)                             \
    /* For a compiler program: the path as invoked, which leads to the toolkit. */                 \
    COMPILE  (command,          TEXT,     IF_SET,     COMPARES,  "command")                        \
    /* For a compiler program: `name` as resolved by realpath(). */                                \
    COMPILE  (real_name,        TEXT,     IF_SET,     COMPARES,  "path")                           \
    /* What a compiler in the caller's process has produced: a map of `result` and `cpu`. */       \
    COMPILE  (uploaded_files,   BYTES,    NEVER,      KEEPS,     NULL)                             \
    /* The directory that stands in for an absent `remote`; see common/home_store.h. */            \
    SHARING  (home_store,       TEXT,     NEVER,      OMITS,     NULL)                             \
    /* The URL of a store that is only read, after the remote cache. As secret as `remote`. */     \
    SHARING  (upstream,         TEXT,     NEVER,      OMITS,     NULL)                             \
    /* The framework's own cache has the result too, so that warmjit saves no time. */             \
    COMPILE  (framework_has_it, FLAG,     NEVER,      OMITS,     NULL)                             \
    /* `command` with its directory resolved, which replaces `command` in the key. */              \
    COMPILE  (real_command,     TEXT,     IF_SET,     COMPARES,  "toolkit")                        \
    /* The key leaves out `name` and `real_name`; see server/manifest/spellings.h. */              \
    COMPILE  (movable_source,   FLAG,     IF_SET,     COMPARES,  "movable source")                 \
    /* For a compiler program whose options name its outputs: a path for each `output_slot`. */    \
    COMPILE  (output_paths,     LIST,     IF_SET,     COMPARES,  "output")                         \
    /* WARMJIT_AHEAD is off: the daemon neither remembers the request nor predicts from it. */     \
    SHARING  (no_ahead,         FLAG,     NEVER,      OMITS,     NULL)                             \
    /* The bytes of the keys in WARMJIT_TRUSTED_KEYS and WARMJIT_SIGNING_KEY, a secret. */         \
    SHARING  (trusted_keys,     BYTES,    NEVER,      OMITS,     NULL)                             \
    SHARING  (signing_key,      BYTES,    NEVER,      OMITS,     NULL)

#define MEMBER(name, type, key, recording, label) field_##type name;
#define ABSENT(name, type, key, recording, label)

/* A compiler, with everything that affects how the compiler loads. The daemon keeps a separate
 * worker process (a warm parent) for each distinct spec. */
struct toolchain_spec {
    REQUEST_FIELDS(MEMBER, ABSENT, ABSENT, ABSENT, ABSENT)
};

/* The client's settings for where else to look for a result, and for how to reply. */
struct sharing {
    REQUEST_FIELDS(ABSENT, ABSENT, ABSENT, ABSENT, MEMBER)
    bool is_prediction; /* never on the wire: the daemon has made the request itself */
};

struct request {
    struct toolchain_spec toolchain;
    REQUEST_FIELDS(ABSENT, MEMBER, MEMBER, MEMBER, ABSENT)
    struct sharing sharing; /* a link's units use the link's values */
    bool links;             /* true: the LINK fields apply; false: the COMPILE fields */

    /* Derived by request_get(). */
    unsigned traits;          /* the TRAIT_ flags of the options */
    struct span callers_name; /* with `scratch`, the name before the replacement */
};

#undef MEMBER
#undef ABSENT

/* ROW_name is the index of each field in request_fields. */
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

/* Returns whether `request` has a value for `field`: a present span, a list with items, or a value
 * other than zero. */
bool field_is_set(const struct field *field, const struct request *request);
/* Copies every string and list of a compile request into `arena`, and points the request at the
 * copies, each of which ends with a NUL. A link's inputs are not copied. Fails if memory runs
 * out. */
bool request_keep(struct request *request, msgpack_zone *arena);

/* Advances `*index` past any dropped options (TRAIT_DROPPED), which neither the compiler nor the
 * key is to see. Returns false at the end of the options. Use as:
 *     for (size_t i = 0; request_next_option(request, &i); i++) use(request->options.items[i]); */
bool request_next_option(const struct request *request, size_t *index);
/* Returns the program's name for messages, or UNNAMED. A link goes by the name of the first
 * input. */
struct span request_title(const struct request *request);
/* Returns whether paths mean the same in both requests, which needs the same working directory,
 * the same base directories, and the same spelling of the paths that the key leaves out. */
bool request_same_place(const struct request *a, const struct request *b);
/* Returns whether a compiler program is to find the source in SCRATCH_DIRECTORY. */
bool request_is_in_scratch(const struct request *request);
/* Returns whether a compiler program is to see the caller's own names for the outputs. */
bool request_has_real_outputs(const struct request *request);
/* Returns whether any input of a link is a compile that has yet to run. */
bool request_has_units(const struct request *request);

/* ---- request_write.c ---- */

/* Begins a "compile" or "link" frame and writes the request. The caller ends the frame. */
void request_put(struct writer *writer, uint64_t id, const struct request *request);
/* Writes the fields of `spec` into a map that the caller has begun. */
void toolchain_spec_put(struct writer *writer, const struct toolchain_spec *spec);
/* Writes the value of a single field, without the field's name. */
void field_put(struct writer *writer, const struct field *field, const struct request *request);

/* ---- request_read.c ---- */

/* Both functions read from a parsed frame and validate every field; an error names the field at
 * fault. The lists in the result belong to the frame's document. */
bool request_get(struct request *request, struct frame *frame, struct error *error);
bool toolchain_spec_get(struct toolchain_spec *spec, struct frame *frame, struct error *error);
/* Fails unless the keys in `sharing` have the sizes of whole keys. */
bool sharing_check_keys(const struct sharing *sharing, struct error *error);

#endif
