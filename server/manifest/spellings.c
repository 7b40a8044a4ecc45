#include "server/manifest/spellings.h"

#include "common/paths.h"
#include "protocol/request.h"

unsigned spellings_outside_key(const struct request *request)
{
    unsigned set = 0;
    if (request->real_command.size)
        set |= PIN_COMMAND;
    if (request->movable_source)
        set |= PIN_SOURCE;
    return set;
}

struct span spelling_of(const struct request *request, enum spelling spelling)
{
    switch (spelling) {
    case SPELLING_COMMAND:
        return request->command;
    case SPELLING_SOURCE_DIRECTORY:
        return path_directory(request->name);
    case SPELLING_SOURCE_FILE:
        return path_base(request->name);
    default:
        return request->real_name;
    }
}

const char *spelling_title(enum spelling spelling)
{
    static const char *const titles[SPELLING_COUNT] = {
        "the compiler's path", "the source's directory", "the source's file name",
        "the source's real path"};
    return titles[spelling];
}
