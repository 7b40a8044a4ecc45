#include "common/program_names.h"

#include "common/compiler_list.h"

/* Returns `name` without a version at its end, as in g++-12. */
static struct span without_version(struct span name)
{
    size_t size = name.size;
    while (size && strchr("0123456789.", name.data[size - 1]))
        size--;
    if (size && size < name.size && name.data[size - 1] == '-')
        name.size = size - 1;
    return name;
}

/* Returns `name` without a target at its start, as in x86_64-linux-gnu-g++. A target has at least
 * two parts, so a tool such as afl-gcc keeps its name. */
static struct span without_target(struct span name)
{
    size_t parts = 0;
    struct span last = name;
    for (struct span rest = name; rest.size; parts++)
        last = span_cut(&rest, '-');
    if (parts > 2)
        return last;
    return name;
}

const char *program_name_of_file(struct span file_name)
{
#define X(NAME, name) #name,
    static const char *const rows[] = {PROGRAM_COMPILERS(X)};
#undef X
    static const char *const gcc_names[] = {"gcc", "g++", "cc", "c++"};
    struct span driver = without_target(without_version(file_name));
    if (span_index(driver, gcc_names, COUNT_OF(gcc_names)) < COUNT_OF(gcc_names))
        return "gcc";
    if (span_is(driver, "clang") || span_is(driver, "clang++"))
        return "clang";
    /* The file hipcc only starts Clang, which is then served under hipcc's descriptor. */
    unsigned index = span_index(file_name, rows, COUNT_OF(rows));
    if (index == COUNT_OF(rows) || span_is(file_name, HIPCC_NAME))
        return NULL;
    return rows[index];
}
