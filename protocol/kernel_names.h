/* Finds a name to show in reports for a program that was given none: the names of the program's
 * kernels, as in "Grad, Interp and 2 more". C++ names are shown without namespaces or arguments.
 * Malformed code or source is safe to pass. */
#ifndef PROTOCOL_KERNEL_NAMES_H
#define PROTOCOL_KERNEL_NAMES_H

#include "protocol/request.h"

struct kernel_names {
    char text[160]; /* empty if none was found */
};

/* Reads the kernels' names from the compiled code in `result`. If `result` is NULL or yields no
 * names, reads the request's source instead. Only reports need the names, so the function is
 * compiled for size. */
struct kernel_names kernel_names_find(const struct request *request, const struct result *result)
    __attribute__((cold));
/* Returns the name that the caller gave the request, or for a link the name of the first input.
 * Returns an absent span if there is no name, or only a default name. */
struct span request_own_name(const struct request *request);

#endif
