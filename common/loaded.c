#include "common/loaded.h"

#include "common/files.h"

struct visitor {
    bool (*visit)(const struct loaded *library, void *context);
    void *context;
};

static const void *at(uintptr_t address)
{
    return (const void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

static int visit_one(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    const struct visitor *visitor = context;
    struct loaded library = {info->dlpi_name, info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum,
                             NULL};
    for (size_t i = 0; i < library.segment_count; i++)
        if (library.segments[i].p_type == PT_DYNAMIC)
            library.dynamic = at(library.base + library.segments[i].p_vaddr);
    return library.dynamic && visitor->visit(&library, visitor->context);
}

bool loaded_visit(bool (*visit)(const struct loaded *library, void *context), void *context)
{
    return dl_iterate_phdr(visit_one, &(struct visitor){visit, context});
}

/* The loader has made some of these entries addresses, and has left others offsets. */
static const void *table_of(const struct loaded *library, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = library->dynamic; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return at(entry->d_un.d_ptr + (entry->d_un.d_ptr < library->base ? library->base : 0));
    return NULL;
}

static const char *string_at(const struct loaded *library, size_t offset)
{
    return (const char *)table_of(library, DT_STRTAB) + offset;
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
    return soname ? span_of(soname) : path_base(span_of(library->path));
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

/* The second word of either kind of hash table is where the imports end at the latest: the old kind
 * counts all symbols there, and the GNU kind those before the first that can be looked up. */
static size_t import_limit(const struct loaded *library)
{
    const uint32_t *hash = table_of(library, DT_GNU_HASH);
    if (hash && hash[1] > 1)
        return hash[1];
    hash = table_of(library, DT_HASH);
    if (hash)
        return hash[1];
    /* With nothing to look up, the GNU kind says nothing; but the strings follow the symbols. */
    const char *symbols = table_of(library, DT_SYMTAB);
    const char *strings = table_of(library, DT_STRTAB);
    return strings > symbols ? (size_t)(strings - symbols) / sizeof(ElfW(Sym)) : 0;
}

const char *loaded_next_import(const struct loaded *library, size_t *place)
{
    const ElfW(Sym) *symbols = table_of(library, DT_SYMTAB);
    for (size_t limit = import_limit(library); ++*place < limit;)
        if (symbols[*place].st_shndx == SHN_UNDEF)
            return string_at(library, symbols[*place].st_name);
    return NULL;
}

/* Each of these records says how far off the next one is, or 0. */
static const void *following(const void *record, size_t distance)
{
    return distance ? (const char *)record + distance : NULL;
}

struct import_version loaded_import_version(const struct loaded *library, size_t place)
{
    const ElfW(Half) *numbers = table_of(library, DT_VERSYM);
    for (const ElfW(Verneed) *file = numbers ? table_of(library, DT_VERNEED) : NULL; file;
         file = following(file, file->vn_next))
        for (const ElfW(Vernaux) *version = following(file, file->vn_aux); version;
             version = following(version, version->vna_next))
            if (version->vna_other == numbers[place])
                return (struct import_version){string_at(library, version->vna_name),
                                               string_at(library, file->vn_file)};
    return (struct import_version){"", ""};
}
