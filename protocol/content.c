#include "protocol/content.h"

#include <elf.h>

static enum content content_of_elf(struct span bytes)
{
    Elf64_Ehdr header;
    if (bytes.size < sizeof header)
        return CONTENT_UNKNOWN;
    memcpy(&header, bytes.data, sizeof header);
    if (header.e_machine == EM_CUDA)
        return CONTENT_CUBIN;
    if (header.e_machine == EM_AMDGPU)
        return CONTENT_HSACO;
    if (header.e_type == ET_REL)
        return CONTENT_OBJECT;
    return CONTENT_UNKNOWN;
}

/* PTX starts with a .version directive, after any comments and white space. */
static bool is_ptx(struct span text)
{
    while (text.size) {
        if (span_starts(text, span_of("//"))) {
            span_cut(&text, '\n');
        } else if (span_starts(text, span_of("/*"))) {
            const char *end = memmem(text.data + 2, text.size - 2, "*/", 2);
            if (!end)
                return false;
            text = span_from(text, (size_t)(end + 2 - text.data));
        } else if (strchr(" \t\r\n", text.data[0])) {
            text = span_from(text, 1);
        } else {
            break;
        }
    }
    return span_starts(text, span_of(".version"));
}

enum content content_of(struct span bytes)
{
    static const struct {
        const char *magic;
        enum content content;
    } magics[] = {
        {"\xed\x43\x4e\x7f", CONTENT_LTOIR}, {"\x50\xed\x55\xba", CONTENT_FATBIN},
        {"!<arch>\n", CONTENT_ARCHIVE},      {"!<thin>\n", CONTENT_THIN_ARCHIVE},
        {"BC\xc0\xde", CONTENT_BITCODE},
    };
    if (span_starts(bytes, span_of(ELFMAG)))
        return content_of_elf(bytes);
    for (size_t i = 0; i < COUNT_OF(magics); i++)
        if (span_starts(bytes, span_of(magics[i].magic)))
            return magics[i].content;
    if (is_ptx(bytes))
        return CONTENT_PTX;
    if (bytes.size && !memchr(bytes.data, '\0', bytes.size))
        return CONTENT_SOURCE;
    return CONTENT_UNKNOWN;
}

const char *content_name(enum content content)
{
    static const char *const names[] = {
        [CONTENT_UNKNOWN] = "of no known kind",
        [CONTENT_SOURCE] = "text",
        [CONTENT_CUBIN] = "a cubin",
        [CONTENT_PTX] = "PTX",
        [CONTENT_LTOIR] = "LTO IR",
        [CONTENT_FATBIN] = "a fatbin",
        [CONTENT_OBJECT] = "a host object",
        [CONTENT_ARCHIVE] = "a static archive",
        [CONTENT_THIN_ARCHIVE] = "a thin archive, whose members are elsewhere",
        [CONTENT_BITCODE] = "LLVM bitcode",
        [CONTENT_HSACO] = "an AMD code object",
    };
    return names[content];
}
