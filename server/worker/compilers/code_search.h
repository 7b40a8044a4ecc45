/* Searches compiled code, PTX or an ELF object, for a string or a symbol. */
#ifndef SERVER_WORKER_COMPILERS_CODE_SEARCH_H
#define SERVER_WORKER_COMPILERS_CODE_SEARCH_H

#include "common/span.h"

/* Whether the data of a PTX module contains `string`. PTX writes a string as a list of numbers. */
bool ptx_holds_string(struct span ptx, struct span string);
/* Whether a host object or library defines a symbol whose name contains `part`, and which a second
 * copy of the object would clash with or share. A weak constant that is a single zero byte does not
 * count, since all such constants are equal; libcu++'s empty objects are of that kind. An object
 * that cannot be read is taken to define such a symbol. */
bool object_exports_name_with(struct span object, const char *part);
/* Whether every function of an AMD code object is a kernel. False if the symbols cannot be read. */
bool hsaco_has_only_kernels(struct span hsaco);

#endif
