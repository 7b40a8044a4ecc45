#include "server/worker/compilers/hiprtc_unit_id.h"

#include "server/base/alloc.h"
#include "server/base/digest.h"
#include "server/manifest/base_dirs.h"

struct span hiprtc_unit_id(const struct request *request)
{
    struct request portable = *request;
    msgpack_zone *arena = xarena_new();
    request_make_portable(&portable, arena);
    struct hasher hasher;
    hasher_begin(&hasher);
    hasher_field(&hasher, 'n', portable.name);
    hasher_field(&hasher, 's', portable.source);
    hasher_list(&hasher, 'h', portable.header_names);
    hasher_list(&hasher, 't', portable.header_texts);
    hasher_list(&hasher, 'o', portable.options);
    hasher_list(&hasher, 'x', portable.name_expressions);
    struct digest digest = hasher_end(&hasher);
    return span_of(xformat("%.32s", digest_hex(&digest).text));
}
