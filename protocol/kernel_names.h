/* What to call a program that has no name: its kernels' names, as "Grad, Interp and 2 more". C++
 * names are shown without their arguments. Any bytes will do as input. */
#ifndef PROTOCOL_KERNEL_NAMES_H
#define PROTOCOL_KERNEL_NAMES_H

#include "protocol/request.h"

struct kernel_names {
    char text[160]; /* empty if none was found */
};

/* From the code, if `result` is given and has any that can be read; and else from the source. */
struct kernel_names kernel_names_find(const struct request *request, const struct result *result);
/* No span if the request has no name of its own. For a link, that is its first input's. */
struct span request_own_name(const struct request *request);

#endif
