#include "bench/raw.h"

#include <arpa/inet.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client/lib/record.h"
#include "common/files.h"
#include "common/places.h"
#include "common/process.h"

static char room[1 << 20]; /* receives every message, whose contents are then dropped */

struct recorded *raw_find(const char *directory, const char *word)
{
    glob_t files = {0};
    glob(text("%s/*" RECORD_SUFFIX, directory), 0, NULL, &files);
    struct recorded *recorded = calloc(1, sizeof *recorded);
    for (size_t i = 0; recorded && i < files.gl_pathc; i++) {
        struct error error;
        recorded->file.size = 0;
        if (!file_read(files.gl_pathv[i], &recorded->file) ||
            !record_parse(buffer_span(&recorded->file), files.gl_pathv[i], &recorded->frame,
                          &recorded->request, &error))
            break;
        if (span_contains(recorded->request.source, word)) {
            globfree(&files);
            return recorded;
        }
        document_free(&recorded->frame.document);
    }
    die("%s has no request with %s in it", directory, word);
}

static void send_all(int fd, struct span bytes)
{
    if (!file_write_fd(fd, bytes))
        die("cannot send");
}

size_t raw_receive(int fd)
{
    for (;;) {
        uint32_t length;
        if (recv(fd, &length, sizeof length, MSG_WAITALL) != sizeof length ||
            ntohl(length) > sizeof room ||
            recv(fd, room, ntohl(length), MSG_WAITALL) != ntohl(length))
            die("the daemon has hung up");
        struct span type = {room + 2, ntohl(length) - 2};
        if (span_starts(type, span_of("error")))
            die("the daemon has sent an error");
        if (!span_starts(type, span_of("alive")))
            return sizeof length + ntohl(length);
    }
}

int raw_connect(void)
{
    struct places places;
    struct error error;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (!places_find(&places, &error))
        die("%s", error.text);
    memcpy(address.sun_path, places.socket, sizeof address.sun_path);
    if (connect(fd, (struct sockaddr *)&address, sizeof address) != 0)
        die("cannot connect to the daemon: %s", strerror(errno));
    struct writer hello = {0};
    frame_begin(&hello, "hello", 0);
    put_uint(put_key(&hello, "protocol"), PROTOCOL_VERSION);
    frame_end(&hello, &error);
    send_all(fd, buffer_span(&hello.bytes));
    writer_free(&hello);
    raw_receive(fd);
    return fd;
}

struct traffic raw_traffic(const wj_request *request)
{
    const char *directory = text("recording-%u", next_serial());
    setenv("WARMJIT_RECORD", directory, 1);
    time_request(request, WJ_CACHE_HIT, NULL);
    unsetenv("WARMJIT_RECORD");
    struct writer writer = {0};
    struct error error;
    request_put(&writer, 1, &raw_find(directory, "__global__")->request);
    frame_end(&writer, &error);
    int fd = raw_connect();
    send_all(fd, buffer_span(&writer.bytes));
    struct traffic traffic = {writer.bytes, raw_receive(fd)};
    close(fd);
    return traffic;
}

int echo_open(const struct traffic *traffic)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0)
        die("cannot make a socket");
    pid_t child = fork();
    if (child == 0 && fork() != 0)
        _exit(EXIT_SUCCESS);
    if (child == 0) {
        setsid(); /* as the daemon does, which matters to the kernel's scheduler */
        dup2(pair[1], STDIN_FILENO);
        process_close_from(STDIN_FILENO + 1);
        while (recv(STDIN_FILENO, room, traffic->request.size, MSG_WAITALL) > 0)
            send_all(STDIN_FILENO, (struct span){room, traffic->reply_size});
        _exit(EXIT_SUCCESS);
    }
    await_success(child);
    close(pair[1]);
    return pair[0];
}

int64_t time_echo(int fd, const struct traffic *traffic)
{
    int64_t start = clock_now();
    send_all(fd, buffer_span(&traffic->request));
    if (recv(fd, room, traffic->reply_size, MSG_WAITALL) != (ssize_t)traffic->reply_size)
        die("the echo has hung up");
    return clock_now() - start;
}
