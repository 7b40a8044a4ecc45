#include "protocol/kernel_names.h"

#include <ctype.h>
#include <elf.h>
#include <stdio.h>

enum { SHOWN = 3, NAME_SIZE = 44, CUDA_ENTRY = 0x10 };

/* The first few in alphabetical order, so that the order of the code plays no part. */
struct gathering {
    char first[SHOWN + 1][NAME_SIZE];
    size_t kept;
    size_t more;
};

static struct span cut_word(struct span *text)
{
    struct span word = {text->data, 0};
    while (word.size < text->size && (isalnum((unsigned char)word.data[word.size]) ||
                                      word.data[word.size] == '_' || word.data[word.size] == '$'))
        word.size++;
    *text = span_from(*text, word.size);
    return word;
}

/* The last of the identifiers that a mangled name starts with: "k" of _ZN2ns1kEPi. */
static struct span demangle(struct span symbol)
{
    if (!span_starts(symbol, span_of("_Z")))
        return symbol;
    struct span rest = span_from(symbol, strlen("_Z"));
    bool nested = span_starts(rest, span_of("N"));
    rest = span_from(rest, nested);
    for (bool first = true; first || nested; first = false) {
        rest = span_from(rest, span_starts(rest, span_of("L")));
        size_t length = 0;
        for (; rest.size && isdigit((unsigned char)rest.data[0]) && length < rest.size;
             rest = span_from(rest, 1))
            length = length * 10 + (size_t)(rest.data[0] - '0');
        if (!length || length > rest.size)
            break;
        symbol = (struct span){rest.data, length};
        rest = span_from(rest, length);
    }
    return symbol;
}

static void gather(struct gathering *all, struct span symbol)
{
    char name[NAME_SIZE];
    symbol = demangle(symbol);
    snprintf(name, sizeof name, "%.*s", (int)(symbol.size < NAME_SIZE ? symbol.size : NAME_SIZE),
             symbol.data ? symbol.data : "");
    size_t place = 0;
    while (place < all->kept && strcmp(all->first[place], name) < 0)
        place++;
    if (!name[0] || (place < all->kept && strcmp(all->first[place], name) == 0))
        return;
    memmove(all->first[place + (place < SHOWN)], all->first[place],
            (all->kept - place) * NAME_SIZE);
    memcpy(all->first[place], name, NAME_SIZE);
    all->more += all->kept == SHOWN;
    all->kept += all->kept < SHOWN;
}

static struct span slice(struct span bytes, uint64_t offset, uint64_t size)
{
    bool within = offset < bytes.size && size <= bytes.size - offset;
    return within ? (struct span){bytes.data + offset, size} : (struct span){0};
}

static Elf64_Shdr section_of(struct span elf, const Elf64_Ehdr *header, size_t index)
{
    Elf64_Shdr section = {0};
    struct span bytes = slice(elf, header->e_shoff + index * sizeof section, sizeof section);
    if (bytes.data)
        memcpy(&section, bytes.data, sizeof section);
    return section;
}

/* NVIDIA marks a kernel's symbol. AMD gives each a descriptor, NAME.kd. */
static void gather_symbols(struct gathering *all, struct span symbols, struct span strings)
{
    for (Elf64_Sym symbol; symbols.size >= sizeof symbol;
         symbols = span_from(symbols, sizeof symbol)) {
        memcpy(&symbol, symbols.data, sizeof symbol);
        bool marked = ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_other & CUDA_ENTRY;
        struct span rest = slice(strings, symbol.st_name, strings.size - symbol.st_name);
        struct span name = cut_word(&rest);
        if (marked || span_starts(rest, (struct span){".kd", sizeof ".kd"}))
            gather(all, name);
    }
}

static void gather_from_elf(struct gathering *all, struct span elf)
{
    Elf64_Ehdr header;
    if (elf.size < sizeof header)
        return;
    memcpy(&header, elf.data, sizeof header);
    for (size_t i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr symbols = section_of(elf, &header, i);
        if (symbols.sh_type != SHT_SYMTAB)
            continue;
        Elf64_Shdr strings = section_of(elf, &header, symbols.sh_link);
        gather_symbols(all, slice(elf, symbols.sh_offset, symbols.sh_size),
                       slice(elf, strings.sh_offset, strings.sh_size));
        return;
    }
}

static bool skip_past(struct span *text, const char *mark)
{
    const char *found = text->size ? memmem(text->data, text->size, mark, strlen(mark)) : NULL;
    if (found)
        *text = span_from(*text, (size_t)(found - text->data) + strlen(mark));
    return found;
}

static void gather_from_ptx(struct gathering *all, struct span ptx)
{
    while (skip_past(&ptx, ".entry "))
        gather(all, cut_word(&ptx));
}

/* The word before the first parenthesis that is not an attribute's. */
static void gather_from_source(struct gathering *all, struct span source)
{
    while (skip_past(&source, "__global__")) {
        struct span name = {0};
        while (source.size && !strchr("{;", source.data[0])) {
            struct span word = cut_word(&source);
            if (word.size) {
                name = word;
                continue;
            }
            if (source.data[0] == '(' && name.size && !span_starts(name, span_of("__")))
                break;
            source = span_from(source, 1);
        }
        if (span_starts(source, span_of("(")))
            gather(all, name);
    }
}

struct kernel_names kernel_names_find(const struct request *request, const struct result *result)
{
    struct gathering all = {0};
    struct kernel_names names = {""};
    if (result)
        gather_from_elf(
            &all,
            result->outputs[result->outputs[OUTPUT_CUBIN].size ? OUTPUT_CUBIN : OUTPUT_HSACO]);
    if (result && !all.kept)
        gather_from_ptx(&all, result->outputs[OUTPUT_PTX]);
    if (!all.kept)
        gather_from_source(&all, request->source);
    char *end = names.text;
    for (size_t i = 0; i < all.kept; i++)
        end = stpcpy(stpcpy(end, i ? ", " : ""), all.first[i]);
    if (all.more)
        snprintf(end, (size_t)(names.text + sizeof names.text - end), " and %zu more", all.more);
    return names;
}

struct span request_own_name(const struct request *request)
{
    struct span name = request->name;
    if (request->links)
        name = request->inputs.count ? request->inputs.items[0].name : (struct span){0};
    bool is_default = !name.size || span_is(name, "default_program") || span_is(name, UNNAMED);
    return is_default ? (struct span){0} : name;
}
