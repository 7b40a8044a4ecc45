/* Recognises a compiler that is a program by the name of its executable. The shim's stub does this
 * in every process, and so has this module but no descriptors. */
#ifndef COMMON_PROGRAM_NAMES_H
#define COMMON_PROGRAM_NAMES_H

#include "common/span.h"

/* The shim sets this variable in a compiler that runs for real. The programs that the compiler
 * starts are steps of that compile, and are neither served nor counted. */
#define INSIDE_COMPILER_VARIABLE "_WARMJIT_INSIDE_COMPILER"

/* The file name of hipcc, which is a wrapper and so has no row. */
#define HIPCC_NAME "hipcc"
/* The shim sets this variable in a wrapper that runs for real, so that no other tries to serve it.
 */
#define INSIDE_WRAPPER_VARIABLE "_WARMJIT_INSIDE_WRAPPER"

/* Returns the name of the row of PROGRAM_COMPILERS whose executable is called `file_name`, or NULL.
 */
const char *program_name_of_file(struct span file_name);

#endif
