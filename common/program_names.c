#include "common/program_names.h"

#include "common/compiler_list.h"

const char *program_name_of_file(struct span file_name)
{
#define X(NAME, name) #name,
    static const char *const names[] = {PROGRAM_COMPILERS(X)};
#undef X
    unsigned index = span_index(file_name, names, COUNT_OF(names));
    if (index == COUNT_OF(names))
        return NULL;
    return names[index];
}
