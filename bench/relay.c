#include "bench/relay.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "bench/harness.h"
#include "common/files.h"

/* Each connection has two sockets: the client's at an even index, and then the server's. */
enum { SOCKET_LIMIT = 128 };

static struct sockaddr_in loopback(unsigned port)
{
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)port),
                                .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

int loopback_listen(unsigned *port)
{
    struct sockaddr_in address = loopback(0);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(fd, SOCKET_LIMIT) != 0 ||
        getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0)
        die("cannot listen on loopback");
    *port = ntohs(address.sin_port);
    return fd;
}

static void join(int listener, unsigned server_port, struct pollfd *sockets)
{
    size_t i = 0;
    while (i + 2 < SOCKET_LIMIT && sockets[i].fd >= 0)
        i += 2;
    struct sockaddr_in server = loopback(server_port);
    sockets[i].fd = accept(listener, NULL, NULL);
    sockets[i + 1].fd = socket(AF_INET, SOCK_STREAM, 0);
    if (sockets[i + 1].fd < 0 ||
        connect(sockets[i + 1].fd, (struct sockaddr *)&server, sizeof server) != 0)
        die("the relay cannot reach the server");
    for (size_t side = i; side < i + 2; side++)
        setsockopt(sockets[side].fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
}

static void pass_on(struct pollfd *sockets, size_t from, struct relay_counts *counts)
{
    static bool awaits_reply;
    static char bytes[1 << 16];
    size_t to = from ^ 1;
    ssize_t size = read(sockets[from].fd, bytes, sizeof bytes);
    if (size > 0 && from % 2) {
        awaits_reply = false;
    } else if (size > 0 && span_contains((struct span){bytes, (size_t)size}, " HTTP/1.1\r\n")) {
        counts->requests++;
        if (!awaits_reply)
            counts->round_trips++;
        awaits_reply = true;
    }
    if (size <= 0 || !file_write_fd(sockets[to].fd, (struct span){bytes, (size_t)size})) {
        close(sockets[from].fd);
        close(sockets[to].fd);
        sockets[from].fd = sockets[to].fd = -1;
    }
}

static _Noreturn void serve(int listener, unsigned server_port, struct relay_counts *counts)
{
    struct pollfd sockets[SOCKET_LIMIT + 1];
    for (size_t i = 0; i <= SOCKET_LIMIT; i++)
        sockets[i] = (struct pollfd){.fd = -1, .events = POLLIN};
    sockets[SOCKET_LIMIT].fd = listener;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGPIPE, SIG_IGN);
    for (;;) {
        poll(sockets, COUNT_OF(sockets), -1);
        for (size_t i = 0; i < SOCKET_LIMIT; i++)
            if (sockets[i].fd >= 0 && sockets[i].revents)
                pass_on(sockets, i, counts);
        if (sockets[SOCKET_LIMIT].revents)
            join(listener, server_port, sockets);
    }
}

struct relay relay_start(unsigned server_port)
{
    struct relay relay = {0};
    int listener = loopback_listen(&relay.port);
    relay.counts =
        mmap(NULL, sizeof *relay.counts, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (relay.counts == MAP_FAILED || (relay.pid = fork()) < 0)
        die("cannot start the relay");
    if (!relay.pid)
        serve(listener, server_port, relay.counts);
    close(listener);
    return relay;
}
