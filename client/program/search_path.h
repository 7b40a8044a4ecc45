/* Keeps out of a request the directories of PATH and LD_LIBRARY_PATH in which the compiler finds
 * nothing, so that callers with the same programs and libraries share results.
 *
 * The request's variable has only the directories that are likely to matter. Before, between and
 * after those stands a directory that does not exist, in place of whatever was left out there:
 *
 *     the caller's PATH    /home/a/bin:/opt/tools/bin:/usr/bin:/bin
 *     the request's PATH   /warmjit-search/PATH/0:/usr/bin:/warmjit-search/PATH/1
 *
 * A result lists each path that a step tried in a stand-in, such as /warmjit-search/PATH/0/gcc. If
 * no directory that the stand-in replaces has that name, every search of the caller's would end
 * where the worker's did. Otherwise the client keeps that directory too, and asks again. */
#ifndef CLIENT_PROGRAM_SEARCH_PATH_H
#define CLIENT_PROGRAM_SEARCH_PATH_H

#include "client/program/command_line.h"

enum { SEARCH_DIRECTORY_LIMIT = 256 };

struct search_path {
    const char *variable;
    bool is_reduced; /* if false, the request has the caller's own value */
    size_t count;
    struct search_directory {
        struct span path; /* empty for the working directory */
        bool is_kept;
    } directories[SEARCH_DIRECTORY_LIMIT];
};

struct search_paths {
    struct search_path programs;
    struct search_path libraries;
};

/* Reads this process's variables, and chooses the directories to keep for `command`. */
void search_paths_read(struct search_paths *paths, const struct program_command *command);
/* Adds a "NAME=value" for each reduced variable to `environment`. Fails if memory runs out. */
bool search_paths_add(const struct search_paths *paths, msgpack_zone *arena,
                      struct spans *environment);
/* Keeps each directory that has something at a path in `probes`, which come from a result. Returns
 * whether there was any such directory, in which case the result must not be used. */
bool search_paths_keep_found(struct search_paths *paths, struct spans probes);
/* Gives up reducing LD_LIBRARY_PATH. Returns whether any directory had been left out. */
bool search_paths_keep_all_libraries(struct search_paths *paths);

#endif
