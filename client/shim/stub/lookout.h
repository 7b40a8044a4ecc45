/* Notices when the program has loaded a library of client/lib/sightings.h, and tells the core.
 *
 * The stub cannot replace dlopen(), whose search for a library depends on who the caller is. So the
 * stub looks at the loaded libraries before main(), and again when the program calls dlsym() with a
 * new handle. Python makes such a call for each extension module that it imports. */
#ifndef CLIENT_SHIM_STUB_LOOKOUT_H
#define CLIENT_SHIM_STUB_LOOKOUT_H

/* Call for each dlsym() whose `handle` came from dlopen(). Calls nothing in libc until the stub's
 * constructors have run. */
void lookout_check(const void *handle);

#endif
