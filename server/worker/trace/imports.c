#include "server/worker/trace/imports.h"

#include <dlfcn.h>
#include <errno.h>

#include "common/files.h"
#include "server/base/alloc.h"

/* The list below has every function of this glibc release that can read or test a path,
 * put a file under a new name, change what paths mean, or start a program. A "64" in a name is
 * left out. */
#define NEWEST_GLIBC "GLIBC_2.43"

static const char path_functions[] =
    " __open __open_2 __openat_2 __readlink_chk __readlinkat_chk __realpath_chk _IO_file_fopen"
    " _IO_fopen canonicalize_file_name catopen eaccess euidaccess faccessat freopen fts_open ftw"
    " getxattr glob lgetxattr listxattr llistxattr name_to_handle_at nftw open_by_handle_at"
    " open_tree openat2 pathconf readlinkat scandir scandirat setmntent statx wordexp"
    " __fxstatat __lxstat __xstat _Fork _IO_popen access chdir chroot clone creat daemon dlmopen"
    " dlopen fanotify_mark fchdir fopen fork forkpty fstatat inotify_add_watch link linkat lstat"
    " mount open openat opendir pidfd_spawn pidfd_spawnp popen posix_spawn posix_spawnp readlink"
    " realpath rename renameat renameat2 setns stat statfs statvfs symlink symlinkat syscall"
    " system unshare vfork ";

static size_t own_library_count;

static bool count_library(const struct loaded *library, void *count)
{
    (void)library;
    ++*(size_t *)count;
    return false;
}

void imports_begin(void)
{
    loaded_visit(count_library, &own_library_count);
}

/* Returns whether `name`, without any "64", is a word of `list`. The list starts and ends with a
 * space. */
static bool is_listed(const char *name, const char *list)
{
    enum { LONGEST = 32 };
    char word[LONGEST + sizeof "  "] = " ";
    if (strlen(name) > LONGEST)
        return false;
    size_t stem = strlen(name);
    const char *ending = "";
    const char *bits = strstr(name, "64");
    if (bits) {
        stem = (size_t)(bits - name);
        ending = bits + strlen("64");
    }
    strcpy(stpcpy(mempcpy(word + 1, name, stem), ending), " ");
    return strstr(list, word);
}

/* Hooks are the only functions that the worker or the tracer exports. */
static bool is_hooked(const char *name)
{
    struct loaded owner;
    struct loaded own;
    return loaded_at(dlsym(RTLD_DEFAULT, name), &owner) && loaded_at(&own_library_count, &own) &&
           owner.dynamic == own.dynamic;
}

/* The list cannot know what a function of a later glibc does. libm is exempt, because no
 * function of libm takes a path. */
static bool is_newer_than_list(struct import_version version)
{
    return span_starts(span_of(version.name), span_of("GLIBC_2.")) &&
           !span_starts(span_of(version.library), span_of("libm.")) &&
           strverscmp(version.name, NEWEST_GLIBC) > 0;
}

static char *find_unhooked(const struct loaded *library, const char *excused)
{
    struct span file = path_base(span_of(library->path));
    if (!*library->path) /* the loader has no path for the main program */
        file = path_base(span_of(program_invocation_name));
    const char *name;
    for (size_t place = 0; (name = loaded_next_import(library, &place));) {
        struct import_version version = loaded_import_version(library, place);
        if (is_listed(name, path_functions) && !is_listed(name, excused) && !is_hooked(name))
            return xformat("%.*s imports %s, which warmjit cannot trace", SPAN_ARG(file), name);
        if (is_newer_than_list(version))
            return xformat("%.*s imports %s of %s, which is newer than this warmjit",
                           SPAN_ARG(file), name, version.name);
    }
    return NULL;
}

struct search {
    const char *excused;
    size_t libraries_visited;
    char *reason;
};

static bool search_library(const struct loaded *library, void *context)
{
    struct search *search = context;
    if (search->libraries_visited++ >= own_library_count && !loaded_is_libc(library))
        search->reason = find_unhooked(library, search->excused);
    return search->reason;
}

char *imports_find_unhooked(const char *excused)
{
    struct search search = {.excused = excused};
    loaded_visit(search_library, &search);
    return search.reason;
}
