/* Finds a name to show in reports for a program that has none of its own: the names of the
 * program's kernels, as in "Grad, Interp and 2 more". C++ names are shown without namespaces or
 * arguments. Malformed code or source is safe to pass. */
#ifndef PROTOCOL_KERNEL_NAMES_H
#define PROTOCOL_KERNEL_NAMES_H

#include "protocol/request.h"

struct kernel_names {
    char text[160]; /* empty if none was found */
    /* Hashes of the first few kernels' whole symbols, which tell the instances of a template apart.
     * There are none unless the names come from compiled code. */
    uint32_t symbols[8];
    size_t symbol_count;
};

/* Reads the kernels' names from the compiled code in `result`. If `result` is NULL or yields no
 * names, reads the request's source instead. Only reports need the names, so the function is
 * compiled for size. */
struct kernel_names kernel_names_find(const struct request *request, const struct result *result)
    __attribute__((cold));
/* Returns whether the request's source is a file in a scratch directory. A framework gives the same
 * name, such as "kernel.cu", to all such files. */
bool request_has_temporary_source(const struct request *request);
/* Returns the name that the caller gave the request, or for a link the name of the first input.
 * Returns an absent span if there is no name, or only a default name or a temporary file's. */
struct span request_own_name(const struct request *request);

#endif
