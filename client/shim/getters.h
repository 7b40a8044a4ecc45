/* Handlers for the calls that compilers and linkers have in common. */
#ifndef CLIENT_SHIM_GETTERS_H
#define CLIENT_SHIM_GETTERS_H

#include "client/shim/call.h"

/* For any call (handle, ...) that only the real library can answer. Before the compile, such a call
 * makes the handle a bypass. After the compile, the real library first catches up. */
handler handle_unknown;
/* (handle *) */
handler handle_destroy;
/* (handle, size *) and (handle, bytes). Both answer from the daemon's result where they can. */
handler handle_get_size, handle_get;

#endif
