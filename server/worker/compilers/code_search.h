/* Looking for a name or a string in compiled code. */
#ifndef SERVER_WORKER_COMPILERS_CODE_SEARCH_H
#define SERVER_WORKER_COMPILERS_CODE_SEARCH_H

#include "common/span.h"

/* Whether the data of a PTX module has these bytes. PTX writes a string as a list of numbers. */
bool ptx_holds_string(struct span ptx, struct span string);
/* Whether a host object defines a symbol with `part` in its name that a second copy of the object
 * would clash with or share. A constant of one zero byte that a linker merges does not count,
 * since all such are equal; libcu++'s empty objects are of that kind. An object that cannot be read
 * is taken to define such a symbol. */
bool object_exports_name_with(struct span object, const char *part);

#endif
