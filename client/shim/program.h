/* Serves a compiler that is a program, such as nvcc. The shim is preloaded into the compiler as
 * into any other process, however the compiler was found and started, and runs before main(). If
 * the executable has a descriptor (protocol/program.h), the shim either does the compiler's work
 * and exits, or returns and lets the compiler run. */
#ifndef CLIENT_SHIM_PROGRAM_H
#define CLIENT_SHIM_PROGRAM_H

/* Serves this process, whose executable has the name `file_name`, and whose arguments `argv` are
 * not empty. Returns only if the real compiler is to run. */
void program_serve(const char *file_name, char **argv);

#endif
