/* A libcuda.so.1 whose cuInit(), like the real driver's, fails in the child of a process that has
 * called cuInit(). Each call creates the file $DRIVER_WITNESS, so that a test can detect the
 * call. */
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
