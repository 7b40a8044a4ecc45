/* None of the layouts here is documented. The layouts were worked out from the output of NVRTC
 * 12.0 to 13.5 and of nvcc 13.0. A wrong reading costs only a less helpful message. */
#include "server/worker/compilers/cuda_release.h"

#include <ctype.h>
#include <elf.h>

#include "protocol/content.h"

enum {
    /* Byte offsets. LTO IR starts with a magic number, the container's major and minor versions,
     * and the IR's major and minor versions. */
    LTOIR_IR_MINOR = 7,
    /* Byte offsets in a fatbin's header, and in the header of each entry of a fatbin. */
    FATBIN_HEADER_SIZE = 6,
    FATBIN_SIZE = 8,
    ENTRY_KIND = 0,
    ENTRY_HEADER_SIZE = 4,
    ENTRY_SIZE = 8,
    ENTRY_MINOR = 24,
    ENTRY_MAJOR = 26,
    KIND_PTX = 1,
    KIND_LTOIR = 8,
    /* From this cubin ABI version on, the release is in an ELF note, and the architecture is in the
     * second byte of e_flags instead of the first. */
    CUBIN_NOTES_ABI = 8,
};

/* The versions of each format that each release writes. */
static const struct {
    struct release release;
    unsigned container; /* the minor version of LTO IR's container */
    unsigned ir;        /* the minor version of the IR */
    unsigned ptx;       /* ten times the PTX version */
} history[] = {
    {{12, 0}, 57, 51, 80},  {{12, 1}, 57, 53, 81},  {{12, 2}, 59, 58, 82},  {{12, 3}, 60, 63, 83},
    {{12, 4}, 61, 71, 84},  {{12, 5}, 61, 83, 85},  {{12, 6}, 62, 84, 85},  {{12, 8}, 64, 89, 87},
    {{12, 9}, 64, 93, 88},  {{13, 0}, 65, 98, 90},  {{13, 1}, 66, 107, 91}, {{13, 2}, 66, 114, 92},
    {{13, 3}, 67, 115, 93}, {{13, 4}, 67, 120, 94}, {{13, 5}, 67, 131, 95},
};

/* Returns the little-endian number of `width` bytes at `offset`, or 0 if that lies past the end. */
static uint64_t number_at(struct span bytes, size_t offset, size_t width)
{
    uint64_t number = 0;
    for (size_t i = width; offset + width <= bytes.size && i-- > 0;)
        number = number << 8 | (unsigned char)bytes.data[offset + i];
    return number;
}

/* Returns the first release that writes at least the given versions. For versions beyond the
 * table, guesses the release that follows the table. */
static struct release earliest_with(uint64_t container, uint64_t ir, uint64_t ptx)
{
    for (size_t i = 0; i < COUNT_OF(history); i++)
        if (history[i].container >= container && history[i].ir >= ir && history[i].ptx >= ptx)
            return history[i].release;
    struct release last = history[COUNT_OF(history) - 1].release;
    return (struct release){last.major, last.minor + 1};
}

static unsigned take_number(struct span *text)
{
    unsigned number = 0;
    for (; text->size && isdigit((unsigned char)text->data[0]); *text = span_from(*text, 1))
        number = number * 10 + (unsigned)(text->data[0] - '0');
    return number;
}

/* Advances `bytes` to the next occurrence of `text`. Returns false if there is none. */
static bool seek(struct span *bytes, const char *text)
{
    if (!bytes->size)
        return false;
    const char *found = memmem(bytes->data, bytes->size, text, strlen(text));
    if (found)
        *bytes = span_from(*bytes, (size_t)(found - bytes->data));
    return found;
}

static struct release from_banner(struct span bytes)
{
    static const char banner[] = "Cuda compilation tools, release ";
    struct release release = {0};
    if (seek(&bytes, banner)) {
        bytes = span_from(bytes, strlen(banner));
        release.major = take_number(&bytes);
        span_cut(&bytes, '.');
        release.minor = take_number(&bytes);
    }
    return release;
}

/* Returns what follows the first `size` bytes, which is empty if `bytes` is shorter than that. */
static struct span skip(struct span bytes, uint64_t size)
{
    if (size > bytes.size)
        size = bytes.size;
    return span_from(bytes, size);
}

/* Finds every fatbin in `bytes`, and returns the newest release among the entries. An entry may
 * be compressed, so only the entry's header is read. */
static struct release from_fatbins(struct span bytes)
{
    uint64_t container = 0;
    uint64_t ptx = 0;
    for (; seek(&bytes, "\x50\xed\x55\xba"); bytes = skip(bytes, 1)) {
        struct span entries = skip(bytes, number_at(bytes, FATBIN_HEADER_SIZE, 2));
        entries.size -= skip(entries, number_at(bytes, FATBIN_SIZE, 8)).size;
        while (number_at(entries, ENTRY_HEADER_SIZE, 4) > ENTRY_MAJOR) {
            uint64_t kind = number_at(entries, ENTRY_KIND, 2);
            uint64_t minor = number_at(entries, ENTRY_MINOR, 2);
            uint64_t version = number_at(entries, ENTRY_MAJOR, 2) * 10 + minor;
            if (kind == KIND_LTOIR && minor > container)
                container = minor;
            if (kind == KIND_PTX && version > ptx)
                ptx = version;
            entries = skip(skip(entries, number_at(entries, ENTRY_HEADER_SIZE, 4)),
                           number_at(entries, ENTRY_SIZE, 8));
        }
    }
    if (!container && !ptx)
        return (struct release){0};
    return earliest_with(container, 0, ptx);
}

struct release cuda_release_of(struct span bytes)
{
    enum content content = content_of(bytes);
    if (content == CONTENT_LTOIR)
        return earliest_with(0, number_at(bytes, LTOIR_IR_MINOR, 1), 0);
    if (content == CONTENT_CUBIN && number_at(bytes, EI_ABIVERSION, 1) < CUBIN_NOTES_ABI) {
        unsigned version = (unsigned)number_at(bytes, offsetof(Elf64_Ehdr, e_version), 4);
        return (struct release){version / 10, version % 10};
    }
    struct release release = from_banner(bytes);
    if (release.major)
        return release;
    return from_fatbins(bytes);
}

unsigned cubin_architecture(struct span bytes)
{
    if (content_of(bytes) != CONTENT_CUBIN)
        return 0;
    size_t offset = offsetof(Elf64_Ehdr, e_flags);
    if (number_at(bytes, EI_ABIVERSION, 1) >= CUBIN_NOTES_ABI)
        offset++;
    return (unsigned)number_at(bytes, offset, 1);
}
