#include "server/cache/old_releases/library_imports.h"

#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/base/alloc.h"

/* No real table of symbols or of their names is larger than this. */
enum { TABLE_LIMIT = 64 << 20 };

/* A "64" in a name is left out, as in scandir64 or __open64_2. */
static const char *const unhooked_in_first_release[] = {"__open",
                                                        "__open_2",
                                                        "__openat_2",
                                                        "__readlink_chk",
                                                        "__readlinkat_chk",
                                                        "__realpath_chk",
                                                        "_IO_file_fopen",
                                                        "_IO_fopen",
                                                        "canonicalize_file_name",
                                                        "catopen",
                                                        "eaccess",
                                                        "euidaccess",
                                                        "faccessat",
                                                        "freopen",
                                                        "fts_open",
                                                        "ftw",
                                                        "getxattr",
                                                        "glob",
                                                        "lgetxattr",
                                                        "listxattr",
                                                        "llistxattr",
                                                        "name_to_handle_at",
                                                        "nftw",
                                                        "open_by_handle_at",
                                                        "open_tree",
                                                        "openat2",
                                                        "pathconf",
                                                        "readlinkat",
                                                        "scandir",
                                                        "scandirat",
                                                        "setmntent",
                                                        "statx",
                                                        "wordexp"};

static bool was_unhooked(const char *function)
{
    char *name = xstring(span_of(function));
    char *bits = strstr(name, "64");
    if (bits)
        memmove(bits, bits + 2, strlen(bits + 2) + 1);
    unsigned count = COUNT_OF(unhooked_in_first_release);
    bool is_listed = span_index(span_of(name), unhooked_in_first_release, count) < count;
    free(name);
    return is_listed;
}

/* Returns that part of the file with a NUL after it, for the caller to free; or NULL. The file is
 * not mapped, because the daemon would die if the file were truncated meanwhile. */
static void *read_part(int fd, uint64_t offset, uint64_t size)
{
    if (size > TABLE_LIMIT)
        return NULL;
    void *part = xcalloc(size + 1, 1);
    if (pread(fd, part, size, (off_t)offset) == (ssize_t)size)
        return part;
    free(part);
    return NULL;
}

static bool are_imports_hooked(int fd, const ElfW(Shdr) * symbol_table,
                               const ElfW(Shdr) * name_table)
{
    ElfW(Sym) *symbols = read_part(fd, symbol_table->sh_offset, symbol_table->sh_size);
    char *names = read_part(fd, name_table->sh_offset, name_table->sh_size);
    bool are_hooked = symbols && names;
    for (size_t i = 0; are_hooked && i < symbol_table->sh_size / sizeof *symbols; i++)
        if (symbols[i].st_shndx == SHN_UNDEF)
            are_hooked = symbols[i].st_name < name_table->sh_size &&
                         !was_unhooked(names + symbols[i].st_name);
    free(symbols);
    free(names);
    return are_hooked;
}

/* Whether the file has a table of dynamic symbols, in which every import was hooked. */
static bool is_fully_hooked(int fd)
{
    ElfW(Ehdr) header;
    if (pread(fd, &header, sizeof header, 0) != sizeof header)
        return false;
    ElfW(Shdr) *sections = read_part(fd, header.e_shoff, header.e_shnum * sizeof *sections);
    bool is_hooked = false;
    for (size_t i = 0; sections && i < header.e_shnum; i++)
        if (sections[i].sh_type == SHT_DYNSYM && sections[i].sh_link < header.e_shnum)
            is_hooked = are_imports_hooked(fd, &sections[i], &sections[sections[i].sh_link]);
    free(sections);
    return is_hooked;
}

bool library_may_escape_first_hooks(const struct dependency *library)
{
    int fd = open(library->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return true;
    bool is_hooked = is_fully_hooked(fd);
    close(fd);
    struct path_state now = path_state_of_path(library->path, true, &library->state);
    return !is_hooked || dependency_mismatch(library, &now, false);
}
