/* Warns about code that assumes a warp of 32 lanes, where gfx9 has 64, and widens full lane masks.
 *
 * Tokens alone cannot prove the assumption, so this file looks for the usual signs.
 * docs/reference/hipify.md lists the signs. */
#include <strings.h>

#include "rewrite/hipify/pass.h"

#define ON_64 ", but this target has 64; use warpSize"

static const char shuffles[] = "__shfl_sync __shfl_up_sync __shfl_down_sync __shfl_xor_sync "
                               "__shfl __shfl_up __shfl_down __shfl_xor";
static const char votes[] = "__all_sync __any_sync __uni_sync __all __any __reduce_add_sync "
                            "__reduce_min_sync __reduce_max_sync __reduce_and_sync "
                            "__reduce_or_sync __reduce_xor_sync";
/* Functions that return a bit for each lane. */
static const char lane_sets[] =
    "__ballot_sync __ballot __activemask __match_any_sync __match_all_sync";
static const char full_masks[] =
    "0xffffffff 0xffffffffu 0xffffffffU 0xFFFFFFFF 0xFFFFFFFFu 0xFFFFFFFFU";

static bool is_warp_call(const struct token *token)
{
    return token->kind == TOKEN_NAME && *token->text.data == '_' && token_is(token + 1, "(") &&
           (token_among(token, shuffles) || token_among(token, votes) ||
            token_among(token, lane_sets) || token_is(token, "__syncwarp"));
}

/* Whether `name` contains `word`, in any case. `word` must be in lower case. */
static bool contains_word(const struct token *name, const char *word)
{
    size_t size = strlen(word);
    for (size_t i = 0; i + size <= name->text.size; i++)
        if ((name->text.data[i] | 0x20) == *word && !strncasecmp(name->text.data + i, word, size))
            return true;
    return false;
}

/* Whether `name` is about warps or lanes, like WARP_SIZE and laneId, but unlike WARPS_PER_BLOCK or
 * plane. */
static bool is_lane_name(const struct token *name)
{
    return (contains_word(name, "warp") &&
            (!contains_word(name, "warps") || contains_word(name, "warpsize"))) ||
           (contains_word(name, "lane") && !contains_word(name, "plane"));
}

static bool is_number(const struct token *token, const char *spellings)
{
    return token->kind == TOKEN_NUMBER && token_among(token, spellings);
}

#define SIXTEEN "16 16u 16U"
#define THIRTY_ONE "31 31u 31U 0x1f 0x1F 0x1fu 0x1Fu 0x1FU"
#define THIRTY_TWO "32 32u 32U"

static struct mentions mentions_in(const struct token *token, const struct token *end)
{
    struct mentions mentions = {0};
    for (; token < end; token++) {
        mentions.warp_size |= token_is(token, "warpSize");
        mentions.lane_set |= is_warp_call(token) && token_among(token, lane_sets);
    }
    return mentions;
}

/* Returns the mentions of the macro or function that contains `token`. */
static struct mentions mentions_around(const struct lanes *lanes, const struct token *token)
{
    if (token->in_directive)
        return lanes->macro;
    if (token < lanes->function_end)
        return lanes->function;
    return (struct mentions){0};
}

struct lanes lanes_start(const struct pass *pass)
{
    const struct token *token = pass->tokens.items;
    while (token->kind != TOKEN_END && !is_warp_call(token))
        token++;
    return (struct lanes){.source_has_warp_calls = is_warp_call(token),
                          .function_end = pass->tokens.items,
                          .loop_end = pass->tokens.items};
}

/* Records the end of the loop at `keyword`, if the loop looks like a reduction over 32 lanes: `for
 * (int d = 16; d > 0; d /= 2)` or `for (int d = 1; d < 32; d *= 2)`. */
static void visit_loop(struct lanes *lanes, const struct token *keyword)
{
    const struct token *close = token_closing_parenthesis(keyword + 1);
    bool counts_lanes = false;
    for (const struct token *token = keyword; close && token < close && token - keyword < 32;
         token++)
        counts_lanes |= is_number(token, SIXTEEN " " THIRTY_TWO) &&
                        token_among(token - 1, "= < <=") && token_is(token + 1, ";");
    if (!counts_lanes)
        return;
    const struct token *end = close + 1;
    if (token_is(end, "{") && token_partner(end))
        end = token_partner(end);
    else
        while (end->kind != TOKEN_END && end - close < SEARCH_LIMIT && !token_is(end, ";"))
            end++;
    if (end > lanes->loop_end)
        lanes->loop_end = end;
}

/* Returns the number of arguments after the `(` at `open`, and sets `*last` to the first token of
 * the last argument. */
static int count_arguments(const struct token *open, const struct token **last)
{
    int count = 1;
    const struct token *token = *last = open + 1;
    for (int steps = 0; steps < SEARCH_LIMIT && token < open + open->reach; steps++, token++) {
        if (token_is(token, ",")) {
            *last = token + 1;
            count++;
        }
        token = token_group_end(token);
    }
    return count;
}

static void visit_warp_call(struct pass *pass, struct lanes *lanes, const struct token *name)
{
    const struct token *mask = name + 2, *last;
    bool takes_mask = span_contains(pass_spelling(pass, name), "_sync");
    bool has_literal_mask =
        takes_mask && mask->kind == TOKEN_NUMBER && token_among(mask + 1, ", )");
    bool is_full = has_literal_mask && token_among(mask, full_masks);
    /* A full mask means every lane, and HIP accepts only a 64-bit mask. */
    if (is_full)
        pass_change(pass, mask)->instead = "0xffffffffffffffffull";
    if (pass->options.has_32_lanes)
        return;

    int count = count_arguments(name + 1, &last);
    if (takes_mask)
        count--;
    bool has_width = count >= 3; /* a shuffle takes a value, a lane, and optionally a width */
    bool uses_warp_size = mentions_around(lanes, name).warp_size;
    bool is_shuffle = token_among(name, shuffles);
    if (has_literal_mask && !is_full && mask->text.size <= strlen("0x0000ffffU"))
        pass_warn(pass, TOPIC_LANES, name, "has a mask for 32 lanes, but this target has 64");
    else if (token_among(name, lane_sets) && !lanes->is_wide)
        pass_warn(pass, TOPIC_LANES, name,
                  "gives a bit for each of 64 lanes on this target, not 32; keep it in an unsigned "
                  "long long");
    else if (is_shuffle && !has_width &&
             (!uses_warp_size || name < lanes->loop_end || is_number(last, SIXTEEN " " THIRTY_ONE)))
        pass_warn(pass, TOPIC_LANES, name,
                  "spans 64 lanes on this target, not 32; use warpSize, or pass a width of 32");
    else if (token_among(name, votes) && !uses_warp_size)
        pass_warn(pass, TOPIC_LANES, name, "spans 64 lanes on this target, not 32; use warpSize");
}

/* Warns about a 32 that is given a name such as WARP_SIZE, and about `% 32`, `/ 32`, `& 31` or `>>
 * 5` applied to a thread's index. */
static void visit_number(struct pass *pass, const struct lanes *lanes, const struct token *number)
{
    const struct token *sign = number - 1;
    if (sign->kind == TOKEN_END || !token_among(number, "5 5u " THIRTY_ONE " " THIRTY_TWO))
        return;
    const struct token *name = sign;
    if (number != pass->body)
        name--;
    bool is_macro =
        pass->body && (number == pass->body || (sign == pass->body && token_is(sign, "(")));
    if (is_number(number, THIRTY_TWO) && (is_macro || token_among(sign, "= == {")) &&
        name->kind == TOKEN_NAME && is_lane_name(name))
        pass_warn(pass, TOPIC_LANES, name, "takes a warp to have 32 lanes" ON_64);

    bool splits = (token_among(sign, "% /") && is_number(number, THIRTY_TWO)) ||
                  (token_is(sign, "&") && is_number(number, THIRTY_ONE)) ||
                  (token_is(sign, ">>") && is_number(number, "5 5u"));
    bool is_thread =
        token_among(name, "tid tx") || (token_is(name, "x") && token_is(name - 1, ".") &&
                                        token_among(name - 2, "threadIdx blockDim"));
    if (splits && (lanes->names_lanes || (is_thread && lanes->source_has_warp_calls)))
        pass_warn(pass, TOPIC_LANES, number, "splits threads into warps of 32 lanes" ON_64);
}

/* Whether `token` starts a 32-bit operation that is typical for a set of lanes, such as
 * __popc(ballot) or 1u << lane. */
static bool works_on_32_bits(const struct token *token)
{
    return (token_is(token + 1, "(") && token_among(token, "__popc __ffs __clz __brev __fns")) ||
           (is_number(token, "1 1u 1U") && token_is(token + 1, "<<") && is_lane_name(token + 2));
}

void lanes_visit(struct pass *pass, struct lanes *lanes, const struct token *token)
{
    if (is_warp_call(token))
        visit_warp_call(pass, lanes, token);
    if (pass->options.has_32_lanes)
        return;
    if (mentions_around(lanes, token).lane_set && works_on_32_bits(token))
        pass_warn(pass, TOPIC_LANES, token,
                  "has 32 bits, but the sets of lanes here have 64 on this target; use __popcll, "
                  "__ffsll, 1ull and the like");
    if (token->kind == TOKEN_NAME) {
        lanes->names_lanes |=
            (token + 1 == pass->body || token_among(token + 1, "= (")) && is_lane_name(token);
        lanes->is_wide |= token_among(token, "long uint64_t auto __popcll __ffsll");
        if (token_is(token, "for"))
            visit_loop(lanes, token);
    } else if (token->kind == TOKEN_NUMBER) {
        visit_number(pass, lanes, token);
    } else if (token->kind == TOKEN_DIRECTIVE) {
        lanes->macro = mentions_in(token, token_partner(token));
    } else if (token->kind == TOKEN_DIRECTIVE_END || token_among(token, "; { }")) {
        lanes->names_lanes = lanes->is_wide = false;
        /* Does this `{` open a function's body? */
        if (token >= lanes->function_end && token->reach > 0 &&
            token_among(token - 1, ") const noexcept")) {
            lanes->function_end = token_partner(token);
            lanes->function = mentions_in(token, lanes->function_end);
        }
    }
}
