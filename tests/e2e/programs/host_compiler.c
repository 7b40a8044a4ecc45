/* A host compiler for nvcc's -ccbin, which obeys these options and then runs g++:
 *
 *     -DGATE=PATH     sends the value of -DN to the socket at PATH, and waits for a byte
 *     -DEAT=MIB       allocates that much memory before waiting
 *     -DDIE           kills the process
 *     SITE_VALUE=X    in the environment, defines SITE as X */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* glibc's other name for connect(). The tracer hands back a compile that calls connect(). */
int connect_unseen(int fd, const void *address, socklen_t size) __asm__("__connect");

static const char *value_of(char **arguments, const char *start)
{
    for (; *arguments; arguments++) {
        int is_apart = strcmp(*arguments, "-D") == 0 && arguments[1];
        if (is_apart && strncmp(arguments[1], start, strlen(start)) == 0)
            return arguments[1] + strlen(start);
    }
    return NULL;
}

static void wait_at(const char *gate, const char *number)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", gate);
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    if (connect_unseen(fd, &address, sizeof address) == 0 &&
        dprintf(fd, "< %s\n", number ? number : "") > 0 && read(fd, &(char){0}, 1) < 0)
        exit(EXIT_FAILURE);
    close(fd);
}

int main(int count, char **arguments)
{
    const char *eat = value_of(arguments, "EAT=");
    if (eat && mmap(NULL, strtoul(eat, NULL, 10) << 20, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) == MAP_FAILED)
        return EXIT_FAILURE;
    if (value_of(arguments, "GATE="))
        wait_at(value_of(arguments, "GATE="), value_of(arguments, "N="));
    if (value_of(arguments, "DIE"))
        raise(SIGKILL);
    char site[256];
    char *longer[count + 2];
    memcpy(longer, arguments, (size_t)count * sizeof *longer);
    snprintf(site, sizeof site, "-DSITE=%s", getenv("SITE_VALUE") ? getenv("SITE_VALUE") : "0");
    longer[0] = "g++";
    longer[count] = site;
    longer[count + 1] = NULL;
    execvp(longer[0], longer);
    return EXIT_FAILURE;
}
