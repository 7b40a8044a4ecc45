/* The digests of the programs and libraries that a warm parent's jobs have run. nvcc's come to some
 * 200 MB, which would take as long to hash as a small kernel takes to compile. Each job leaves them
 * in a file for the next. It runs in a job, and frees nothing. */
#ifndef SERVER_WORKER_TRACE_PROGRAM_KNOWN_CODE_H
#define SERVER_WORKER_TRACE_PROGRAM_KNOWN_CODE_H

void known_code_load(const char *work_directory);
/* Adds the file at `path` to the trace. The file is hashed only if it is new or has changed. */
void known_code_trace(const char *path);
void known_code_save(const char *work_directory);

#endif
