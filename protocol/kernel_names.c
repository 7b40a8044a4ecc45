#include "protocol/kernel_names.h"

#include <ctype.h>
#include <elf.h>
#include <stdio.h>

#include "common/hash.h"

enum { SHOWN = 3, NAME_SIZE = 44, CUDA_ENTRY = 0x10 };

/* The first SHOWN names in alphabetical order, and a count of the others. Sorting makes the text
 * independent of the order of the kernels in the code. */
struct name_list {
    char first[SHOWN + 1][NAME_SIZE];
    size_t kept;
    size_t more;
    struct kernel_names names;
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

/* Removes `prefix` from the front of `text`. Returns false if `text` does not start that way. */
static bool skip_prefix(struct span *text, const char *prefix)
{
    if (!span_starts(*text, span_of(prefix)))
        return false;
    *text = span_from(*text, strlen(prefix));
    return true;
}

/* Returns the unqualified name in a mangled symbol, such as "k" for _ZN2ns1kEPi. Returns any other
 * symbol unchanged. */
static struct span demangle(struct span symbol)
{
    struct span rest = symbol;
    if (!skip_prefix(&rest, "_Z"))
        return symbol;
    bool nested = skip_prefix(&rest, "N");
    do {
        skip_prefix(&rest, "L"); /* marks internal linkage */
        size_t length = 0;
        for (; rest.size && isdigit((unsigned char)rest.data[0]) && length < rest.size;
             rest = span_from(rest, 1))
            length = length * 10 + (size_t)(rest.data[0] - '0');
        if (!length || length > rest.size)
            break;
        symbol = (struct span){rest.data, length};
        rest = span_from(rest, length);
    } while (nested);
    return symbol;
}

static void add_name(struct name_list *list, struct span symbol)
{
    char name[NAME_SIZE];
    symbol = demangle(symbol);
    if (symbol.size > NAME_SIZE)
        symbol.size = NAME_SIZE;
    snprintf(name, sizeof name, "%.*s", SPAN_ARG(symbol));
    size_t place = 0;
    while (place < list->kept && strcmp(list->first[place], name) < 0)
        place++;
    if (!name[0] || (place < list->kept && strcmp(list->first[place], name) == 0))
        return;
    if (place < list->kept)
        memmove(list->first[place + 1], list->first[place], (list->kept - place) * NAME_SIZE);
    memcpy(list->first[place], name, NAME_SIZE);
    if (list->kept == SHOWN)
        list->more++; /* the last name has fallen into the spare row */
    else
        list->kept++;
}

static void add_symbol(struct name_list *list, struct span symbol)
{
    struct kernel_names *names = &list->names;
    if (names->symbol_count < COUNT_OF(names->symbols))
        names->symbols[names->symbol_count++] = (uint32_t)hash_bytes(HASH_SEED, symbol);
    add_name(list, symbol);
}

/* Returns `size` bytes at `offset`, or an absent span if that range is out of bounds. */
static struct span slice(struct span bytes, uint64_t offset, uint64_t size)
{
    if (offset >= bytes.size || size > bytes.size - offset)
        return (struct span){0};
    return (struct span){bytes.data + offset, size};
}

static Elf64_Shdr section_of(struct span elf, const Elf64_Ehdr *header, size_t index)
{
    Elf64_Shdr section = {0};
    struct span bytes = slice(elf, header->e_shoff + index * sizeof section, sizeof section);
    if (bytes.data)
        memcpy(&section, bytes.data, sizeof section);
    return section;
}

/* Adds the kernels in an ELF symbol table. NVIDIA sets CUDA_ENTRY on a kernel's symbol, and AMD
 * gives each kernel a descriptor symbol, NAME.kd. */
static void add_from_symbols(struct name_list *list, struct span symbols, struct span strings)
{
    for (Elf64_Sym symbol; symbols.size >= sizeof symbol;
         symbols = span_from(symbols, sizeof symbol)) {
        memcpy(&symbol, symbols.data, sizeof symbol);
        bool marked = ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_other & CUDA_ENTRY;
        struct span rest = slice(strings, symbol.st_name, strings.size - symbol.st_name);
        if (!rest.data)
            continue;
        struct span name = cut_word(&rest);
        if (marked || span_starts(rest, (struct span){".kd", sizeof ".kd"}))
            add_symbol(list, name);
    }
}

static void add_from_elf(struct name_list *list, struct span elf)
{
    Elf64_Ehdr header;
    if (elf.size < sizeof header || !span_starts(elf, span_of(ELFMAG)))
        return;
    memcpy(&header, elf.data, sizeof header);
    for (size_t i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr symbols = section_of(elf, &header, i);
        if (symbols.sh_type != SHT_SYMTAB)
            continue;
        Elf64_Shdr strings = section_of(elf, &header, symbols.sh_link);
        add_from_symbols(list, slice(elf, symbols.sh_offset, symbols.sh_size),
                         slice(elf, strings.sh_offset, strings.sh_size));
        return;
    }
}

/* Advances `text` past the next occurrence of `mark`. Returns false if there is none. */
static bool skip_past(struct span *text, const char *mark)
{
    if (!text->size)
        return false;
    const char *found = memmem(text->data, text->size, mark, strlen(mark));
    if (!found)
        return false;
    *text = span_from(*text, (size_t)(found - text->data) + strlen(mark));
    return true;
}

static void add_from_ptx(struct name_list *list, struct span ptx)
{
    while (skip_past(&ptx, ".entry "))
        add_symbol(list, cut_word(&ptx));
}

/* After each __global__, takes the word before the first parenthesis as the kernel's name. Skips
 * the parentheses of attributes such as __launch_bounds__. */
static void add_from_source(struct name_list *list, struct span source)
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
            add_name(list, name);
    }
}

static void add_from_code(struct name_list *list, const struct result *result)
{
    struct span elf = result->outputs[OUTPUT_CUBIN];
    struct span ptx = result->outputs[OUTPUT_PTX];
    if (!elf.size)
        elf = result->outputs[OUTPUT_HSACO];
    /* A compiler program's output may be of either kind. */
    if (result->files.count)
        elf = ptx = result->files.items[0].bytes;
    add_from_elf(list, elf);
    if (!list->kept)
        add_from_ptx(list, ptx);
}

struct kernel_names kernel_names_find(const struct request *request, const struct result *result)
{
    struct name_list list = {0};
    if (result)
        add_from_code(&list, result);
    if (!list.kept)
        add_from_source(&list, request->source);
    struct kernel_names names = list.names;
    char *end = names.text;
    for (size_t i = 0; i < list.kept; i++) {
        if (i > 0)
            end = stpcpy(end, ", ");
        end = stpcpy(end, list.first[i]);
    }
    if (list.more)
        snprintf(end, (size_t)(names.text + sizeof names.text - end), " and %zu more", list.more);
    return names;
}

bool request_has_temporary_source(const struct request *request)
{
    return request->scratch || request_is_in_scratch(request);
}

struct span request_own_name(const struct request *request)
{
    if (request_has_temporary_source(request))
        return (struct span){0};
    struct span name = request->name;
    if (request->links) {
        if (!request->inputs.count)
            return (struct span){0};
        name = request->inputs.items[0].name;
    }
    if (!name.size || span_is(name, "default_program") || span_is(name, UNNAMED))
        return (struct span){0};
    return name;
}
