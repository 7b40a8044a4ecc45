/* Serves a compiler that is a program, such as nvcc: does the compiler's work and exits, or returns
 * and lets the compiler run.
 *
 * The shim calls this module before the compiler's main(), however the compiler was found and
 * started. The warmjit command calls this module instead of starting the compiler, which spares a
 * hit an exec(). */
#ifndef CLIENT_PROGRAM_SERVE_H
#define CLIENT_PROGRAM_SERVE_H

/* Serves the command `argv`, which is not empty, if its `executable` has a descriptor
 * (protocol/program.h). `executable` is a path with no symbolic links. Returns only if the real
 * compiler is to run, and then marks the environment so that nothing serves the command again. */
void program_serve(const char *executable, char **argv);
/* Does the same for the compile that hipcc would start. `path` is hipcc, or the Perl whose first
 * argument is hipcc; `arguments` end with NULL. */
void program_serve_hipcc(const char *path, char **arguments);

#endif
