/* Writes a request's in-memory texts to disk, laid out so that the host's cpp finds the headers
 * that NVRTC would find. For the Nth run of cpp, the job's directory gets
 *
 *     cpp-N/program/source    the program, alone in its directory
 *     cpp-N/memory/...        the in-memory headers, first on the search path
 *     cpp-N/beside            a link to the directory in the program's name
 *
 * and those prefixes are taken out of everything that cpp prints. */
#ifndef SERVER_WORKER_TOOLS_CPP_FILES_H
#define SERVER_WORKER_TOOLS_CPP_FILES_H

#include "protocol/request.h"
#include "server/worker/trace/program/process_group.h"

struct cpp_files {
    const struct request *request;
    struct spans options;          /* the request's, followed by NVRTC_APPEND_FLAGS */
    struct span program_directory; /* the directory in the program's name */
    const char *root;              /* the path of cpp-N */
    const char *program;
    const char *memory;     /* ends with a slash */
    const char *beside;     /* ends with a slash */
    bool searches_beside;   /* no option keeps NVRTC from searching the program's directory */
    bool computes_includes; /* the program has an #include MACRO */
};

/* Writes the files of `request` below the job's directory `temporary`, and fills in `files`. */
bool cpp_files_write(struct cpp_files *files, const struct request *request, const char *temporary,
                     struct error *error);
/* Appends cpp's arguments for the search path, the request's macros, and the program. */
void cpp_files_add_arguments(const struct cpp_files *files, struct string_list *arguments);
/* Returns the text of the file at `path`, which cpp has written, with the caller's names in place
 * of the copies' paths. With `quoted`, the program's name is escaped as in a line marker. */
struct span cpp_files_read_output(const struct cpp_files *files, const char *path, bool quoted);

#endif
