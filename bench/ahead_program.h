/* The programs of the group `ahead`. Each is `bench --program KIND COUNT ORDER`, which asks NVRTC
 * for COUNT kernels, one at a time, and prints a digest of each. The NVRTC is that of the toolkit
 * in PROGRAM_TOOLKIT, and the headers are in the working directory.
 *
 *     KIND    ceed, for finite-element operators in libCEED's manner; or a number of milliseconds,
 *             for which the stand-in compiler sleeps in each compile
 *     ORDER   same, shuffled, or diverging, in which only the first kernel is as in the others */
#ifndef BENCH_AHEAD_PROGRAM_H
#define BENCH_AHEAD_PROGRAM_H

/* Writes the header that every kernel includes. Each `edition` differs. */
void ahead_program_write_header(int edition);
/* Takes KIND, COUNT and ORDER, and returns the exit status. */
int ahead_program_run(char **arguments);

#endif
