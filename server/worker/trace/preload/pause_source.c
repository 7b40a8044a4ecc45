#include "server/worker/trace/preload/pause_source.h"

#include <sys/mman.h>
#include <unistd.h>

#include "common/files.h"
#include "server/worker/trace/preload/report.h"

bool pause_source_read(struct pause_source *source, const char *path)
{
    source->text.size = 0;
    report_mute(true);
    bool is_read = file_read(path, &source->text);
    report_mute(false);
    return is_read && source->text.size > source->cut &&
           source->text.size <= PAUSE_SOURCE_LIMIT - (size_t)getpagesize();
}

char *pause_source_place(struct pause_source *source)
{
    size_t page_size = (size_t)getpagesize();
    size_t before = (source->cut / page_size + 1) * page_size;
    char *room = mmap(NULL, before + PAUSE_SOURCE_LIMIT + page_size, PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED || mprotect(room, before, PROT_READ | PROT_WRITE) != 0)
        return NULL;
    source->edge = room + before;
    return memcpy(source->edge - source->cut, source->text.data, source->cut);
}

char *pause_source_complete(struct pause_source *source, const char *path)
{
    if (!pause_source_read(source, path))
        report_abandon();
    struct span rest = span_from(buffer_span(&source->text), source->cut);
    if (mprotect(source->edge, rest.size + (size_t)getpagesize(), PROT_READ | PROT_WRITE) != 0)
        report_abandon();
    return mempcpy(source->edge, rest.data, rest.size);
}
