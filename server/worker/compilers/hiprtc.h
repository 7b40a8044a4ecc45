/* The back end for hiprtc, AMD's run-time compiler. hiprtc's few entry points are declared in
 * hiprtc.c, so that warmjit builds without ROCm.
 *
 * Left alone, hiprtc never produces the same bytes twice. It draws a random compilation unit id.
 * It also writes the source into a directory with a random name, which then shows in bitcode, in
 * debug information and in __FILE__. So this back end derives the id from the request
 * (hiprtc_unit_id.h), and replaces random numbers with a fixed sequence (hiprtc_setup.h).
 *
 * An option that warmjit does not know (TRAIT_UNVETTED) may make Clang show its command line, so
 * warmjit then adds no option of its own. Clang derives its own unit id from the directory's
 * name in that case, so the random sequence is seeded from the request. */
#ifndef SERVER_WORKER_COMPILERS_HIPRTC_H
#define SERVER_WORKER_COMPILERS_HIPRTC_H

/* For the snapshot operations: creates a program from `source` and adds the name `expression`,
 * without compiling. The text that hiprtc generates for the expression stays in the heap. */
void hiprtc_begin_program(const char *source, const char *expression);

#endif
