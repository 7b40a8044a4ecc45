#include "server/worker/library_hasher.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/files.h"
#include "protocol/worker.h"
#include "server/base/alloc.h"
#include "server/manifest/manifest.h"
#include "server/worker/compilers/libraries.h"

void library_hasher_start(struct library_hasher *hasher, struct span earlier_files)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    hasher->pid = fork();
    if (hasher->pid == 0) {
        struct buffer files = {0};
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* a daemon that is exiting waits for this process */
        close(WORKER_CONTROL_FD);
        close(ends[0]);
        libraries_describe(earlier_files, &files);
        _exit(file_write_fd(ends[1], xspan(&files)) ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    close(ends[1]);
    hasher->pipe = ends[0];
}

bool library_hasher_read(const struct library_hasher *hasher, struct buffer *files)
{
    enum { CHECK_MILLISECONDS = 200, CHUNK = 16384 };
    if (hasher->pipe < 0 || hasher->pid < 0)
        return false;
    for (;;) {
        if (poll(&(struct pollfd){hasher->pipe, POLLIN, 0}, 1, CHECK_MILLISECONDS) <= 0) {
            /* The daemon cannot see the child, so if a signal has stopped the child, only the
             * worker can continue it. */
            kill(hasher->pid, SIGCONT);
            continue;
        }
        char chunk[CHUNK];
        ssize_t size = read(hasher->pipe, chunk, sizeof chunk);
        if (size <= 0)
            break;
        buffer_append(files, chunk, (size_t)size);
    }
    /* A child that was killed may have written only part of the manifest. */
    struct manifest *manifest = manifest_decode(xspan(files));
    bool is_whole = manifest != NULL;
    free(manifest);
    return is_whole;
}
