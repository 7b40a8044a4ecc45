#include "server/cache/key.h"

#include "common/files.h"
#include "server/base/builtin.h"

static struct digest digest_of_inputs(const struct request *request)
{
    struct hasher hasher;
    hasher_begin(&hasher);
    for (size_t i = 0; i < request->input_count; i++) {
        hasher_field(&hasher, 'n', request->inputs[i].name);
        hasher_field(&hasher, 'd', request->inputs[i].data);
    }
    return hasher_end(&hasher);
}

struct request_digests key_digests(const struct request *request)
{
    struct hasher headers;
    hasher_begin(&headers);
    hasher_list(&headers, 'h', request->header_names);
    hasher_list(&headers, 't', request->header_texts);
    return (struct request_digests){request->links ? digest_of_inputs(request)
                                                   : digest_of(request->source),
                                    hasher_end(&headers)};
}

static void begin(struct hasher *hasher, const char *format, const struct request *request,
                  const struct request_digests *digests, const struct digest *toolchain)
{
    hasher_begin(hasher);
    hasher_field(hasher, 'f', span_of(format));
    hasher_field(hasher, 'c', span_of(request->toolchain.compiler->name));
    hasher_field(hasher, 'i', digest_span(toolchain));
    hasher_list(hasher, 'e', request->toolchain.environment);
    hasher_field(hasher, 'h', digest_span(&digests->headers));
    for (size_t i = 0; request_next_option(request, &i); i++)
        hasher_field(hasher, 'o', request->options.items[i]);
    if (request->tools || request->view) {
        const char choice[] = {(char)request->tools, (char)request->view};
        hasher_field(hasher, 'r', (struct span){choice, sizeof choice});
        hasher_field(hasher, 'b', span_of(builtins_id));
    }
    /* The toolkit's headers are found from the library's place, which its contents do not give. */
    if (request->tools & 1U << TOOL_STD_HEADERS &&
        request->toolchain.compiler->id == COMPILER_NVRTC)
        hasher_field(hasher, 'l', request->toolchain.library);
    if (request->traits & TRAIT_DIRECTORY) {
        hasher_field(hasher, 'd', request->cwd);
        hasher_field(hasher, 'p', request->pwd);
    }
}

struct digest key_of(const struct request *request, const struct request_digests *digests,
                     const struct digest *toolchain)
{
    struct hasher hasher;
    begin(&hasher, request->links ? "link 1" : "compile 1", request, digests, toolchain);
    hasher_field(&hasher, 'n', request->name);
    hasher_field(&hasher, 's', digest_span(&digests->source));
    hasher_list(&hasher, 'x', request->name_expressions);
    return hasher_end(&hasher);
}

void key_begin_pch(struct hasher *hasher, const struct request *request,
                   const struct request_digests *digests, const struct digest *toolchain)
{
    begin(hasher, "pch 1", request, digests, toolchain);
    hasher_field(hasher, 'n', path_directory(request->name.data ? request->name : span_of("")));
}
