#include "server/cache/second_release.h"

#include "server/manifest/pasted_names.h"

static bool may_paste_date(const struct request *request)
{
    struct name_pieces pieces = {0};
    name_pieces_add_request(&pieces, request);
    return name_pieces_make_date(&pieces);
}

const char *second_release_fault(const struct request *request)
{
    if (request->toolchain.compiler->id == COMPILER_NVCC)
        return "did not track all that nvcc's steps depend on";
    if (request->toolchain.compiler->id == COMPILER_HIPRTC && !request->links)
        return "could give hiprtc's code other names of files and types";
    if (request->scratch)
        return "let a program see the stand-in for its temporary directory";
    if (may_paste_date(request))
        return "did not notice a __DATE__ or __TIME__ that is pasted together";
    return NULL;
}
