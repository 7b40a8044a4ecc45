#include "common/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* A message with a single byte of data, and room for a single descriptor. */
struct fd_message {
    char byte;
    struct iovec data;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr message;
};

static void fd_message_init(struct fd_message *carrier)
{
    *carrier = (struct fd_message){
        .data = {&carrier->byte, 1},
        .message = {.msg_iov = &carrier->data,
                    .msg_iovlen = 1,
                    .msg_control = carrier->control,
                    .msg_controllen = sizeof carrier->control},
    };
}

bool descriptor_send(int socket, int fd)
{
    struct fd_message carrier;
    fd_message_init(&carrier);
    struct cmsghdr *header = CMSG_FIRSTHDR(&carrier.message);
    header->cmsg_len = CMSG_LEN(sizeof fd);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(header), &fd, sizeof fd);
    return TEMP_FAILURE_RETRY(sendmsg(socket, &carrier.message, MSG_NOSIGNAL | MSG_DONTWAIT)) == 1;
}

int descriptor_receive(int socket)
{
    struct fd_message carrier;
    int fd = -1;
    fd_message_init(&carrier);
    if (TEMP_FAILURE_RETRY(recvmsg(socket, &carrier.message, MSG_CMSG_CLOEXEC)) != 1)
        return -1;
    const struct cmsghdr *header = CMSG_FIRSTHDR(&carrier.message);
    if (header && header->cmsg_type == SCM_RIGHTS)
        memcpy(&fd, CMSG_DATA(header), sizeof fd);
    return fd;
}

int descriptor_raise(int fd)
{
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    int raised = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return raised;
}
