/* Finds a library that stands between this process and its files, as fakechroot and UnifyFS do. The
 * caller's compiler may then read other headers than the daemon would. */
#ifndef CLIENT_LIB_FILE_LAYER_H
#define CLIENT_LIB_FILE_LAYER_H

#include "common/error.h"

/* Fails with ERROR_HANDBACK if a library has replaced open(), unless that library is known to leave
 * every path its meaning. */
bool file_layer_check(struct error *error);

#endif
