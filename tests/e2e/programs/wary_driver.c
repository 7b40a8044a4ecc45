/* A libcuda.so.1 whose cuInit(), like the real one, fails in the child of a process that has called
 * it. It creates the file that DRIVER_WITNESS names, so that a test can tell that it was called. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

int cuInit(unsigned flags);

int cuInit(unsigned flags)
{
    enum { NOT_INITIALIZED = 3 };
    static pid_t first;
    const char *witness = getenv("DRIVER_WITNESS");
    if (witness)
        close(creat(witness, 0600));
    first = first ? first : getpid();
    return first == getpid() && !flags ? 0 : NOT_INITIALIZED;
}
