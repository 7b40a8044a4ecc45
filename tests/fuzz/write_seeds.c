/* Writes the fuzzers' seeds for the binary formats with warmjit's own writers, so that the seeds
 * stay current. Each seed goes in a subdirectory of the working directory that is named for its
 * target. */
#include <elf.h>
#include <err.h>
#include <stdlib.h>

#include "client/lib/record.h"
#include "common/files.h"
#include "protocol/program_rehearsal.h"
#include "server/cache/entry_summary.h"
#include "server/cache/notices.h"
#include "server/manifest/manifest.h"
#include "server/share/bundle_write.h"
#include "server/worker/trace/program/event.h"

#define TEXT(literal)                \
    {                                \
        literal, sizeof(literal) - 1 \
    }
#define LIST(...)                                                              \
    {                                                                          \
        (struct span[]){__VA_ARGS__}, COUNT_OF(((struct span[]){__VA_ARGS__})) \
    }

static struct error error;

static void save(const char *path, struct buffer *bytes)
{
    if (!file_replace(path, buffer_span(bytes)))
        err(EXIT_FAILURE, "%s", path);
    buffer_free(bytes);
}

static void must(bool done)
{
    if (!done)
        errx(EXIT_FAILURE, "%s", error.text);
}

static void write_request(const char *path, const struct request *request)
{
    struct writer writer = {0};
    request_put(&writer, 1, request);
    must(frame_end(&writer, &error));
    save(path, &writer.bytes);
    record_request(request);
}

static void write_requests(void)
{
    struct request unit = {
        .toolchain = {&nvrtc_compiler, .library = TEXT("/"),
                      .environment = LIST(TEXT("NVRTC_APPEND_FLAGS=-G"))},
        .cwd = TEXT("/"),
        .name = TEXT("k.cu"),
        .source = TEXT("int i;"),
        .header_names = LIST(TEXT("h.h")),
        .header_texts = LIST(TEXT("")),
        .options = LIST(TEXT("-arch=sm_90"), TEXT("--pch-dir"), TEXT("d")),
        .name_expressions = LIST(TEXT("k<1>")),
        .tools = 1 << TOOL_WRAP,
    };
    struct request link = {
        .toolchain = {&nvjitlink_compiler, .library = TEXT("/")},
        .cwd = TEXT("/absent"),
        .options = LIST(TEXT("-arch"), TEXT("sm_90")),
        .links = true,
        .inputs = {(struct link_input[]){{TEXT("a.ptx"), TEXT(".version 8.0"), NULL},
                                         {.unit = &unit}},
                   2},
    };
    struct request shared = {
        .toolchain = {&hiprtc_compiler, .library = TEXT("/")},
        .cwd = TEXT("/"),
        .name = TEXT("/tmp/a/k.cu"),
        .scratch = true,
        .source = TEXT(""),
        .options = LIST(TEXT("--offload-arch=gfx942")),
        .view = VIEW_EXPANDED,
        .sharing = {LIST(TEXT("/b")), TEXT("redis://h:1/2"), true, true, .describe = true},
        .outputs = 1 << OUTPUT_TEXT,
    };
    write_request("frame/compile", &unit);
    write_request("frame/link", &link);
    write_request("frame/shared", &shared);
}

static void put_result(struct writer *writer)
{
    struct result result = {
        .log = TEXT("log"), .lowered = LIST(TEXT("_Z1k")), .outputs = {TEXT("cubin"), TEXT("ptx")}};
    result_put(writer, &result, OUTPUTS_ALL);
}

static void write_answers(void)
{
    struct writer writer = {0};
    frame_begin(&writer, "result", 1);
    put_result(&writer);
    must(frame_end(&writer, &error));
    save("frame/result", &writer.bytes);
    frame_error(&writer, 1, &(struct error){ERROR_DISCONNECTED, "again"});
    save("frame/error", &writer.bytes);
}

static void write_rehearsal(void)
{
    const struct path_mark mark = {0};
    const struct rehearsal rehearsal = {.driver = LIST(TEXT("/clang"), TEXT("-c")),
                                        .executable = TEXT("/clang"),
                                        .changes = LIST(TEXT("A=1"), TEXT("B")),
                                        .log = TEXT(DRIVER_MESSAGES),
                                        .prefixes = LIST(TEXT("HIP_")),
                                        .variables = LIST(TEXT("HIP_PATH=/")),
                                        .paths = LIST(TEXT("absent")),
                                        .marks = {(const char *)&mark, sizeof mark}};
    struct writer writer = {0};
    frame_begin(&writer, "rehearsal", 0);
    rehearsal_put(&writer, &rehearsal);
    must(frame_end(&writer, &error));
    save("frame/rehearsal", &writer.bytes);
}

static void summarise(struct buffer *summary)
{
    const struct keyed_request keyed = {
        .request = {.toolchain = {&nvrtc_compiler, .environment = LIST(TEXT("NVRTC_A=1"))},
                    .header_names = LIST(TEXT("h.h")),
                    .header_texts = LIST(TEXT("")),
                    .options = LIST(TEXT("-DN=2"), TEXT("-I"), TEXT("b"))}};
    entry_summary_encode(&keyed, &(struct compile_facts){.spared_time = 1}, summary);
}

static struct encoded_entry make_entry(const char *name, bool timed)
{
    struct dependency dependencies[] = {
        {.path = "gone.h"}, {.path = "/h.h", .state = {PATH_FILE, .hashed = true}, .same_as = 1}};
    struct encoded_entry encoded = {.id.key = digest_of(span_of(name))};
    struct writer result = {0};
    manifest_encode(
        &(struct manifest){dependencies, COUNT_OF(dependencies), timed, .directory = "/"}, false,
        &encoded.manifest);
    encoded.id.manifest = digest_of(buffer_span(&encoded.manifest));
    map_begin(&result);
    put_result(&result);
    struct buffer summary = {0};
    const struct signature signature = {{1}, {2}};
    summarise(&summary);
    encoded_entry_fill(&encoded,
                       &(struct entry){.result = buffer_span(&result.bytes),
                                       .name = span_of(name),
                                       .summary = buffer_span(&summary),
                                       .signature = {(const char *)&signature, sizeof signature}});
    buffer_free(&summary);
    writer_free(&result);
    return encoded;
}

/* Writes a seed for fuzz_shared.c: the file of `encoded`, beside a lease that has expired. */
static void write_shared(const struct encoded_entry *encoded)
{
    struct writer writer = {0};
    struct buffer bytes = {0};
    struct digest seal = entry_seal(&encoded->id, buffer_span(&encoded->contents));
    put_array(&writer, 3);
    put_bytes(&writer, buffer_span(&encoded->manifest));
    put_bytes(&writer, buffer_span(&encoded->contents));
    put_bytes(&writer, digest_span(&seal));
    buffer_printf(&bytes, "lease.2\nalive.2.a.0.5\n%s\n\n", digest_hex(&encoded->id.manifest).text);
    buffer_append(&bytes, writer.bytes.data, writer.bytes.size);
    save("shared/entry", &bytes);
    writer_free(&writer);
}

static void write_entries(void)
{
    struct encoded_entry entries[] = {make_entry("a", true), make_entry("a", false),
                                      make_entry("b", false)};
    struct buffer loose = {0};
    buffer_append(&loose, &(uint8_t){(uint8_t)entries->manifest.size}, 1);
    buffer_append(&loose, entries->manifest.data, entries->manifest.size);
    buffer_append(&loose, entries->contents.data, entries->contents.size);
    save("entry/timed", &loose);
    write_shared(entries);

    struct bundler *bundler = bundler_open("bundle/three", 0600, &error);
    must(bundler);
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        must(bundler_add(bundler, &entries[i], &error));
        encoded_entry_free(&entries[i]);
    }
    must(bundler_commit(bundler, &(struct bundle_totals){0}, &error));
    bundler_free(bundler);
}

/* Writes a seed for fuzz_names.c or fuzz_outputs.c: an ELF file with one kernel's symbol. */
static void write_code(const char *path, Elf64_Word table_type)
{
    struct code {
        Elf64_Ehdr header;
        Elf64_Shdr sections[2];
        Elf64_Sym symbol;
        char strings[8];
    } code = {
        .header = {.e_shoff = offsetof(struct code, sections), .e_shnum = 2},
        .sections = {{.sh_type = table_type,
                      .sh_offset = offsetof(struct code, symbol),
                      .sh_size = sizeof(Elf64_Sym),
                      .sh_link = 1},
                     {.sh_offset = offsetof(struct code, strings), .sh_size = 8}},
        .strings = "k.kd",
    };
    struct buffer bytes = {0};
    buffer_append(&bytes, &code, sizeof code);
    save(path, &bytes);
}

static void write_loader_cache(void)
{
    struct cache {
        char magic[20];
        uint32_t row_count, unused[6];
        uint32_t row[6]; /* flags, the name, the path, and more that is unused */
        char path[12];
    } cache = {.row_count = 1, .path = "/libk.so"};
    memcpy(cache.magic, "glibc-ld.so.cache1.1", sizeof cache.magic);
    cache.row[1] = offsetof(struct cache, path) + 1;
    cache.row[2] = offsetof(struct cache, path);
    struct buffer bytes = {0};
    buffer_append(&bytes, &cache, sizeof cache);
    save("outputs/loader_cache", &bytes);
}

static void write_notices(void)
{
    const struct notice notices[] = {{.kind = NOTICE_CONDEMNED},
                                     {.kind = NOTICE_CONDEMNED, .result.seal = {{1}}},
                                     {.kind = NOTICE_CLEARED},
                                     {.kind = NOTICE_ACQUITTED}};
    struct buffer bytes = {0};
    buffer_append(&bytes, notices, sizeof notices);
    save("notices/four", &bytes);
}

static void write_events(void)
{
    static const char body[] = "/h.h\0int i;";
    struct event event = {EVENT_READ, .text_size = strlen(body) + 1};
    struct buffer bytes = {0};
    event.contents_size = sizeof body - event.text_size;
    for (int i = 0; i < 2; i++) {
        buffer_append(&bytes, &event, sizeof event);
        buffer_append(&bytes, body, sizeof body);
    }
    save("events/reads", &bytes);
}

int main(void)
{
    if (setenv("WARMJIT_RECORD", "recording", 1) != 0 || !directory_create("frame") ||
        !directory_create("entry") || !directory_create("bundle") || !directory_create("shared") ||
        !directory_create("events") || !directory_create("notices"))
        err(EXIT_FAILURE, "cannot prepare");
    write_requests();
    write_answers();
    write_rehearsal();
    write_entries();
    write_code("names/code", SHT_SYMTAB);
    write_code("outputs/object", SHT_SYMTAB);
    write_code("outputs/library", SHT_DYNSYM);
    write_loader_cache();
    write_notices();
    write_events();
    return EXIT_SUCCESS;
}
