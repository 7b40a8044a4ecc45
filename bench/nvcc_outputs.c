#include "bench/nvcc_outputs.h"

#include <elf.h>

#define TEMPORARY_PREFIX "tmpxft_"
enum { PID_DIGITS = 8 };

static void blank_process_ids(struct buffer *output)
{
    char *end = (char *)output->data + output->size;
    char *at = (char *)output->data;
    while ((at = memmem(at, (size_t)(end - at), TEMPORARY_PREFIX, strlen(TEMPORARY_PREFIX)))) {
        at += strlen(TEMPORARY_PREFIX);
        if (end - at >= PID_DIGITS)
            memset(at, '0', PID_DIGITS);
    }
}

/* A host object's read-only data includes private names, so only its instructions count. */
static bool is_compared(const Elf64_Ehdr *header, const Elf64_Shdr *section)
{
    if (section->sh_type == SHT_NOBITS)
        return false;
    if (header->e_machine == EM_CUDA)
        return section->sh_flags & SHF_ALLOC;
    return section->sh_flags & SHF_EXECINSTR;
}

/* Appends the compared sections of the ELF image at the start of `image` to `code`. Returns whether
 * the image is a cubin that has instructions. */
static bool append_sections(struct span image, struct buffer *code)
{
    Elf64_Ehdr header;
    Elf64_Shdr section;
    if (image.size < sizeof header)
        return false;
    memcpy(&header, image.data, sizeof header);
    if (header.e_shoff > image.size ||
        header.e_shnum * sizeof section > image.size - header.e_shoff)
        return false;
    bool has_instructions = false;
    for (size_t i = 0; i < header.e_shnum; i++) {
        memcpy(&section, image.data + header.e_shoff + i * sizeof section, sizeof section);
        if (!is_compared(&header, &section))
            continue;
        if (section.sh_offset > image.size || section.sh_size > image.size - section.sh_offset)
            return false;
        buffer_append(code, image.data + section.sh_offset, section.sh_size);
        if (section.sh_flags & SHF_EXECINSTR)
            has_instructions = true;
    }
    return has_instructions && header.e_machine == EM_CUDA;
}

/* Appends the compared sections of every ELF image in `output` to `code`. Returns whether any
 * instructions for a GPU were found. */
static bool gather_code(struct span output, struct buffer *code)
{
    bool has_device_code = false;
    for (const char *found; (found = memmem(output.data, output.size, ELFMAG, SELFMAG));) {
        output = span_from(output, (size_t)(found - output.data));
        if (append_sections(output, code))
            has_device_code = true;
        output = span_from(output, SELFMAG);
    }
    return has_device_code;
}

enum likeness nvcc_outputs_compare(struct buffer *direct, struct buffer *served)
{
    if (!direct->size || !served->size)
        return LIKENESS_NONE;
    blank_process_ids(direct);
    blank_process_ids(served);
    if (span_equal(buffer_span(direct), buffer_span(served)))
        return LIKENESS_BYTES;
    struct buffer expected = {0}, got = {0};
    enum likeness likeness = LIKENESS_NONE;
    if (gather_code(buffer_span(direct), &expected) && gather_code(buffer_span(served), &got) &&
        span_equal(buffer_span(&expected), buffer_span(&got)))
        likeness = LIKENESS_CODE;
    buffer_free(&expected);
    buffer_free(&got);
    return likeness;
}
