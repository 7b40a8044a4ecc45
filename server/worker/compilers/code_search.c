#include "server/worker/compilers/code_search.h"

#include <elf.h>

#include "server/base/alloc.h"

bool ptx_holds_string(struct span ptx, struct span string)
{
    if (!string.size)
        return false;
    struct buffer numbers = {0};
    buffer_printf(&numbers, "%u", (unsigned char)string.data[0]);
    for (size_t i = 1; i < string.size; i++)
        buffer_printf(&numbers, ", %u", (unsigned char)string.data[i]);
    bool found = span_contains(ptx, xspan(&numbers).data);
    buffer_free(&numbers);
    return found;
}

/* Copies `size` bytes at `offset` to `out`. Fails if the bytes are not all inside `object`. */
static bool read_at(struct span object, uint64_t offset, void *out, size_t size)
{
    if (offset > object.size || size > object.size - offset)
        return false;
    memcpy(out, object.data + offset, size);
    return true;
}

static bool read_section(struct span object, size_t index, Elf64_Shdr *section)
{
    Elf64_Ehdr header;
    if (!read_at(object, 0, &header, sizeof header) || index >= header.e_shnum)
        return false;
    return read_at(object, header.e_shoff + index * sizeof *section, section, sizeof *section);
}

/* Whether other objects can see `symbol`, unless the symbol is a weak, constant zero byte. */
static bool is_exported(struct span object, const Elf64_Sym *symbol)
{
    if (ELF64_ST_BIND(symbol->st_info) == STB_LOCAL || symbol->st_shndx == SHN_UNDEF)
        return false;
    Elf64_Shdr section;
    if (ELF64_ST_BIND(symbol->st_info) == STB_GLOBAL ||
        !read_section(object, symbol->st_shndx, &section))
        return true;
    char value = 1;
    if (symbol->st_size == sizeof value && !(section.sh_flags & (SHF_WRITE | SHF_EXECINSTR)))
        read_at(object, section.sh_offset + symbol->st_value, &value, sizeof value);
    return value != 0;
}

static bool table_exports_name_with(struct span object, const Elf64_Shdr *table, const char *part)
{
    Elf64_Shdr names;
    if (!read_section(object, table->sh_link, &names))
        return true;
    for (size_t i = 0; i < table->sh_size / sizeof(Elf64_Sym); i++) {
        Elf64_Sym symbol;
        if (!read_at(object, table->sh_offset + i * sizeof symbol, &symbol, sizeof symbol) ||
            names.sh_offset + symbol.st_name >= object.size)
            return true;
        struct span rest = span_from(object, names.sh_offset + symbol.st_name);
        if (is_exported(object, &symbol) && span_contains(span_cut(&rest, '\0'), part))
            return true;
    }
    return false;
}

bool object_exports_name_with(struct span object, const char *part)
{
    Elf64_Shdr section;
    for (size_t i = 0; read_section(object, i, &section); i++)
        if (section.sh_type == SHT_SYMTAB)
            return table_exports_name_with(object, &section, part);
    return span_contains(object, part);
}
