#include "server/worker/compilers/code_search.h"

#include <elf.h>

#include "common/paths.h"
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

/* Reads the symbol at `index` in `table`, and its name from the string table `names`. */
static bool read_symbol(struct span object, const Elf64_Shdr *table, const Elf64_Shdr *names,
                        size_t index, Elf64_Sym *symbol, struct span *name)
{
    if (!read_at(object, table->sh_offset + index * sizeof *symbol, symbol, sizeof *symbol) ||
        names->sh_offset + symbol->st_name >= object.size)
        return false;
    struct span rest = span_from(object, names->sh_offset + symbol->st_name);
    *name = span_cut(&rest, '\0');
    return true;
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
        read_at(object, section.sh_offset + symbol->st_value - section.sh_addr, &value,
                sizeof value);
    return value != 0;
}

static bool table_exports_name_with(struct span object, const Elf64_Shdr *table, const char *part)
{
    Elf64_Shdr names;
    if (!read_section(object, table->sh_link, &names))
        return true;
    for (size_t i = 0; i < table->sh_size / sizeof(Elf64_Sym); i++) {
        Elf64_Sym symbol;
        struct span name;
        if (!read_symbol(object, table, &names, i, &symbol, &name))
            return true;
        if (is_exported(object, &symbol) && span_contains(name, part))
            return true;
    }
    return false;
}

static bool find_symbol_table(struct span object, Elf64_Shdr *table)
{
    for (size_t i = 0; read_section(object, i, table); i++)
        if (table->sh_type == SHT_SYMTAB)
            return true;
    return false;
}

bool object_exports_name_with(struct span object, const char *part)
{
    Elf64_Shdr table;
    if (find_symbol_table(object, &table))
        return table_exports_name_with(object, &table, part);
    return span_contains(object, part);
}

/* Each kernel has a function symbol, and a descriptor whose name is the kernel's with ".kd". */
bool hsaco_has_only_kernels(struct span hsaco)
{
    Elf64_Shdr table, names;
    if (!find_symbol_table(hsaco, &table) || !read_section(hsaco, table.sh_link, &names))
        return false;
    size_t functions = 0, descriptors = 0;
    for (size_t i = 0; i < table.sh_size / sizeof(Elf64_Sym); i++) {
        Elf64_Sym symbol;
        struct span name;
        if (!read_symbol(hsaco, &table, &names, i, &symbol, &name))
            return false;
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC)
            functions++;
        else if (span_is(path_extension(name), ".kd"))
            descriptors++;
    }
    return functions == descriptors;
}
