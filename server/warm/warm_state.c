#include "server/warm/warm_state.h"

static const struct warm_kind *const kinds[] = {
#define X(name) &name##_kind,
    WARM_KINDS(X)
#undef X
};

void warm_open(uint64_t space)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        kinds[i]->open(space);
}

void warm_close(void)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        kinds[i]->close();
}

void warm_forget(uint64_t parent)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        kinds[i]->forget(parent);
}

uint64_t warm_bytes(void)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        bytes += kinds[i]->bytes();
    return bytes;
}

struct warm_match *warm_match(const struct keyed_request *keyed, wire_value loaded)
{
    struct warm_match *match = NULL;
    for (size_t i = 0; i < COUNT_OF(kinds) && !match; i++)
        match = kinds[i]->match(keyed, loaded);
    return match;
}

struct warm_plan warm_plan(const struct warm_match *match, uint64_t parent)
{
    return match ? match->kind->plan(match, parent) : (struct warm_plan){0};
}

void warm_begin(struct warm_use *use, uint64_t parent, const char *directory, struct writer *job)
{
    if (!use->match)
        return;
    use->began = moment_next();
    size_t outer = map_begin(put_key(job, "warm"));
    put_word(put_key(job, "kind"), use->match->kind->name);
    put_bool(put_key(job, "build"), use->builds);
    use->match->kind->begin(use, parent, directory, job);
    map_end(job, outer);
}

void warm_end(const struct warm_use *use, const struct request *request, wire_value done,
              const struct error *error)
{
    if (use->match)
        use->match->kind->end(use, request, done, error);
}
