#include "common/loaded.h"

#include "common/paths.h"

struct visitor {
    bool (*visit)(const struct loaded *library, void *context);
    void *context;
};

static const void *pointer_to(uintptr_t address)
{
    return (const void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

static int visit_library(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    const struct visitor *visitor = context;
    struct loaded library = {info->dlpi_name, info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum,
                             NULL};
    for (size_t i = 0; i < library.segment_count; i++)
        if (library.segments[i].p_type == PT_DYNAMIC)
            library.dynamic = pointer_to(library.base + library.segments[i].p_vaddr);
    return library.dynamic && visitor->visit(&library, visitor->context);
}

bool loaded_visit(bool (*visit)(const struct loaded *library, void *context), void *context)
{
    return dl_iterate_phdr(visit_library, &(struct visitor){visit, context});
}

/* Returns the table that the dynamic entry `tag` points to, or NULL. The loader has turned some
 * entries into addresses, and has left others as offsets from the library's base. */
static const void *dynamic_table(const struct loaded *library, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = library->dynamic; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag != tag)
            continue;
        if (entry->d_un.d_ptr < library->base)
            return pointer_to(library->base + entry->d_un.d_ptr);
        return pointer_to(entry->d_un.d_ptr);
    }
    return NULL;
}

static const char *string_at(const struct loaded *library, size_t offset)
{
    return (const char *)dynamic_table(library, DT_STRTAB) + offset;
}

static const char *next_string(const struct loaded *library, ElfW(Sxword) tag, size_t *place)
{
    while (library->dynamic[*place].d_tag != DT_NULL) {
        const ElfW(Dyn) *entry = &library->dynamic[(*place)++];
        if (entry->d_tag == tag)
            return string_at(library, entry->d_un.d_val);
    }
    return NULL;
}

static struct span name_of(const struct loaded *library)
{
    const char *soname = next_string(library, DT_SONAME, &(size_t){0});
    if (soname)
        return span_of(soname);
    return path_base(span_of(library->path));
}

struct search {
    const void *wanted;
    struct loaded *found;
};

static bool holds_address(const struct loaded *library, void *context)
{
    const struct search *search = context;
    uintptr_t offset = (uintptr_t)search->wanted - library->base;
    for (size_t i = 0; i < library->segment_count; i++) {
        const ElfW(Phdr) *segment = &library->segments[i];
        if (segment->p_type == PT_LOAD && offset - segment->p_vaddr < segment->p_memsz) {
            *search->found = *library;
            return true;
        }
    }
    return false;
}

bool loaded_at(const void *address, struct loaded *library)
{
    return loaded_visit(holds_address, &(struct search){address, library});
}

static bool has_name(const struct loaded *library, void *context)
{
    const struct search *search = context;
    if (!span_is(name_of(library), search->wanted) && strcmp(library->path, search->wanted) != 0)
        return false;
    *search->found = *library;
    return true;
}

bool loaded_named(const char *name, struct loaded *library)
{
    return loaded_visit(has_name, &(struct search){name, library});
}

static int read_counts(struct dl_phdr_info *info, size_t size, void *counts)
{
    (void)size;
    *(struct loaded_counts *)counts = (struct loaded_counts){info->dlpi_adds, info->dlpi_subs};
    return 1;
}

struct loaded_counts loaded_counts(void)
{
    struct loaded_counts counts = {0};
    dl_iterate_phdr(read_counts, &counts);
    return counts;
}

bool loaded_is_libc(const struct loaded *library)
{
    static const char *const starts[] = {"ld-linux", "ld64.so",     "libc.so",
                                         "libm.so",  "libdl.so",    "librt.so",
                                         "libutil.", "libresolv.s", "libpthread.so"};
    struct span name = name_of(library);
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (span_starts(name, span_of(starts[i])))
            return true;
    return false;
}

const char *loaded_next_needed(const struct loaded *library, size_t *place)
{
    return next_string(library, DT_NEEDED, place);
}

/* Returns an index in the symbol table below which all the imports lie. The second word of either
 * kind of hash table gives such an index: in DT_HASH that word counts all symbols, and in
 * DT_GNU_HASH the symbols before the first exported symbol. */
static size_t import_limit(const struct loaded *library)
{
    const uint32_t *hash = dynamic_table(library, DT_GNU_HASH);
    if (hash && hash[1] > 1)
        return hash[1];
    hash = dynamic_table(library, DT_HASH);
    if (hash)
        return hash[1];
    /* In a library that exports nothing, DT_GNU_HASH gives no count. But the string table follows
     * the symbol table, so the distance between the two does. */
    const char *symbols = dynamic_table(library, DT_SYMTAB);
    const char *strings = dynamic_table(library, DT_STRTAB);
    if (strings <= symbols)
        return 0;
    return (size_t)(strings - symbols) / sizeof(ElfW(Sym));
}

const char *loaded_next_import(const struct loaded *library, size_t *place)
{
    const ElfW(Sym) *symbols = dynamic_table(library, DT_SYMTAB);
    for (size_t limit = import_limit(library); ++*place < limit;)
        if (symbols[*place].st_shndx == SHN_UNDEF)
            return string_at(library, symbols[*place].st_name);
    return NULL;
}

static size_t dynamic_number(const struct loaded *library, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = library->dynamic; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

void loaded_visit_slots(const struct loaded *library, const char *name,
                        void (*visit)(const struct loaded *library, void **slot))
{
    const struct {
        const ElfW(Rela) * items;
        size_t first; /* the relocations before this index name no symbol */
        size_t size;
    } tables[] = {
        {dynamic_table(library, DT_JMPREL), 0, dynamic_number(library, DT_PLTRELSZ)},
        {dynamic_table(library, DT_RELA), dynamic_number(library, DT_RELACOUNT),
         dynamic_number(library, DT_RELASZ)},
    };
    const ElfW(Sym) *symbols = dynamic_table(library, DT_SYMTAB);
    const char *strings = dynamic_table(library, DT_STRTAB);
    for (size_t table = 0; table < COUNT_OF(tables); table++) {
        for (size_t i = tables[table].first; i < tables[table].size / sizeof(ElfW(Rela)); i++) {
            const ElfW(Rela) *relocation = &tables[table].items[i];
            const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocation->r_info)];
            if (symbol->st_shndx == SHN_UNDEF && strcmp(strings + symbol->st_name, name) == 0)
                visit(library, (void **)pointer_to(library->base + relocation->r_offset));
        }
    }
}

/* Follows a link in a list of version records. A link is a distance in bytes, and 0 ends the
 * list. */
static const void *next_record(const void *record, size_t distance)
{
    if (!distance)
        return NULL;
    return (const char *)record + distance;
}

struct import_version loaded_import_version(const struct loaded *library, size_t place)
{
    const ElfW(Half) *numbers = dynamic_table(library, DT_VERSYM);
    if (!numbers)
        return (struct import_version){"", ""};
    for (const ElfW(Verneed) *file = dynamic_table(library, DT_VERNEED); file;
         file = next_record(file, file->vn_next))
        for (const ElfW(Vernaux) *version = next_record(file, file->vn_aux); version;
             version = next_record(version, version->vna_next))
            if (version->vna_other == numbers[place])
                return (struct import_version){string_at(library, version->vna_name),
                                               string_at(library, file->vn_file)};
    return (struct import_version){"", ""};
}
