#include "server/worker/tools/cpp_option.h"

static struct span trim_front(struct span text, const char *characters)
{
    while (text.size && strchr(characters, text.data[0]))
        text = span_from(text, 1);
    return text;
}

struct cpp_option cpp_option_next(struct spans options, size_t *index)
{
    /* The first spelling in each row is also cpp's. */
    static const char *const spellings[][2] = {
        {"-I", "--include-path"},
        {"-D", "--define-macro"},
        {"-U", "--undefine-macro"},
        {"-include", "--pre-include"},
    };
    struct span option = trim_front(options.items[(*index)++], " ");
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        for (size_t j = 0; j < 2; j++) {
            if (!span_starts(option, span_of(spellings[i][j])))
                continue;
            struct span value = span_from(option, strlen(spellings[i][j]));
            if (!value.size && *index < options.count)
                value = options.items[(*index)++];
            return (struct cpp_option){spellings[i][0], trim_front(value, " =")};
        }
    }
    return (struct cpp_option){0};
}
