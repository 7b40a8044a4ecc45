#include "server/manifest/pasted_names.h"

#include <ctype.h>

#include "common/hash.h"
#include "rewrite/lexer.h"
#include "server/base/alloc.h"

enum { NAME_LIMIT = 256 }; /* a longer name is not cut up, and counts as made */

struct words ARRAY_OF(struct word *);

/* The places that a word can have in a name that is made. */
enum role { ROLE_FIRST = 1 << 0, ROLE_MIDDLE = 1 << 1, ROLE_LAST = 1 << 2 };

/* What stands beside a word. ## reaches only the first and the last token of an argument or a body,
 * so another token there shields the word, unless that token is a macro and expands to nothing. */
struct side {
    bool is_end;             /* a parenthesis, a comma, ##, or the end of a macro's body */
    const struct word *word; /* the neighbour, if that is a word */
};

/* A place where a word stands, in a macro's body or in parentheses. */
struct member {
    struct word *word;
    struct side left, right;
};

/* An identifier or a number. */
struct word {
    struct table_entry entry;
    ARRAY(struct member) members; /* in its body, and directly in the parentheses after it */
    struct words users;           /* the words whose arguments it may be called with */
    bool is_defined;
    bool has_paste;    /* its body has a ##, other than GNU's `, ##`, which makes no name */
    bool is_spliced;   /* it is written somewhere with a line splice inside */
    bool is_left_open; /* a macro's body ends within the parentheses after it */
    /* What pasting_solve() has found: */
    struct finding {
        bool pastes;
        bool gives_operands; /* its members are operands */
        unsigned roles;      /* not 0 if it is an operand */
    } found;
    char text[];
};

/* ---- Reading texts. ---- */

/* The state of a walk through a text outside its directives, or through a single directive. */
struct walk {
    struct pasting *pasting;
    struct word *macro;      /* whose body is being read, or NULL */
    struct words parameters; /* of that macro */
    struct words owners;     /* for each open parenthesis, whose arguments are inside; or NULL */
    struct word *next_owner; /* the owner of a parenthesis that opens now */
    struct side left;        /* of the next token */
    struct word *last_owner; /* whose last member is the last token, or NULL */
    struct token before;
    struct buffer scratch;
};

static void walk_free(struct walk *walk)
{
    ARRAY_FREE(&walk->parameters);
    ARRAY_FREE(&walk->owners);
    buffer_free(&walk->scratch);
}

static struct word *find_or_add(struct walk *walk, const struct token *token)
{
    struct span text = token_spelling(token, &walk->scratch);
    struct word *word = table_find(&walk->pasting->words, text);
    if (!word) {
        word = xcalloc(sizeof *word + text.size + 1, 1);
        memcpy(word->text, text.data, text.size);
        table_add(&walk->pasting->words, word, (struct span){word->text, text.size});
    }
    if (token->spliced)
        word->is_spliced = true;
    return word;
}

static void add_user(struct word *word, struct word *user)
{
    if (!word || !user)
        return;
    struct words *users = &word->users;
    if (!users->count || users->items[users->count - 1] != user)
        XARRAY_PUSH(users, user);
}

static struct word *current_owner(const struct walk *walk)
{
    if (!walk->owners.count)
        return walk->macro;
    return walk->owners.items[walk->owners.count - 1];
}

static bool is_parameter(const struct walk *walk, const struct word *word)
{
    for (size_t i = 0; i < walk->parameters.count; i++)
        if (walk->parameters.items[i] == word)
            return true;
    return false;
}

/* Notes that `side` follows the last token, and so precedes the next. */
static void pass_side(struct walk *walk, struct side side)
{
    struct word *owner = walk->last_owner;
    if (owner)
        owner->members.items[owner->members.count - 1].right = side;
    walk->last_owner = NULL;
    walk->left = side;
}

static void take_word(struct walk *walk, const struct token *token)
{
    struct word *word = find_or_add(walk, token);
    /* An argument may be empty, and may be the name of a macro. */
    if (is_parameter(walk, word) || token_is(token, "__VA_ARGS__")) {
        pass_side(walk, (struct side){.is_end = true});
        for (size_t i = 0; i < walk->owners.count; i++)
            add_user(walk->owners.items[i], walk->macro);
        walk->next_owner = walk->macro;
        return;
    }
    struct member member = {word, walk->left, .right.is_end = true};
    pass_side(walk, (struct side){.word = word});
    struct word *owner = current_owner(walk);
    if (walk->pasting->skips_letters && !word->text[1] && islower((unsigned char)word->text[0]))
        owner = NULL;
    if (owner)
        XARRAY_PUSH(&owner->members, member);
    walk->last_owner = owner;
    walk->next_owner = word;
}

/* Whether the tokens are the digraph for #, or the end of the trigraph for # or for a backslash. */
static bool ends_digraph(const struct token *before, const struct token *token)
{
    if (token->spaced)
        return false;
    if (token_is(before, "%"))
        return token_is(token, ":");
    return token_is(before, "?") && TOKEN_IS_ANY(token, "=", "/");
}

static void take_punctuation(struct walk *walk, const struct token *token)
{
    pass_side(walk, (struct side){.is_end = TOKEN_IS_ANY(token, "(", ")", ",", "##")});
    if (token_is(token, "(")) {
        XARRAY_PUSH(&walk->owners, walk->next_owner);
        return;
    }
    /* After `F()`, another parenthesis holds the arguments of whatever F expands to. */
    walk->next_owner = current_owner(walk);
    if (token_is(token, ")") && walk->owners.count)
        walk->owners.count--;
    else if (walk->macro && token_is(token, "##") && !token_is(&walk->before, ","))
        walk->macro->has_paste = true;
    else if (ends_digraph(&walk->before, token))
        walk->pasting->has_digraph = true;
}

static bool is_word(const struct token *token)
{
    return token->kind == TOKEN_NAME || token->kind == TOKEN_NUMBER;
}

/* For a word or a call that has just ended, and may get its arguments elsewhere: from the macro
 * that it is passed to, or from whatever follows the macro in whose body it stands. */
static void hand_on_callee(struct walk *walk)
{
    if (!is_word(&walk->before) && !token_is(&walk->before, ")"))
        return;
    add_user(walk->next_owner, current_owner(walk));
    add_user(walk->next_owner, walk->macro);
}

/* Passes over a token that is in no body and no parentheses, as most tokens are. A word there
 * matters only if a parenthesis follows. Returns false if the token must be taken in full. */
static bool pass_outer_token(struct walk *walk, const struct token *token)
{
    if (walk->macro || walk->owners.count || token->spliced)
        return false;
    if (token->kind == TOKEN_PUNCTUATOR && strchr("(:=/", token->text.data[0])) {
        if (token_is(token, "(") && is_word(&walk->before))
            walk->next_owner = find_or_add(walk, &walk->before);
        return false;
    }
    walk->next_owner = NULL;
    walk->before = *token;
    return true;
}

static void take_token(struct walk *walk, const struct token *token)
{
    if (pass_outer_token(walk, token))
        return;
    if (is_word(token) || TOKEN_IS_ANY(token, ",", ")", "##"))
        hand_on_callee(walk);
    if (is_word(token))
        take_word(walk, token);
    else
        take_punctuation(walk, token);
    walk->before = *token;
}

/* Sets `token` to the next token. Returns false at the end of the directive or the text. */
static bool next_in_line(struct lexer *lexer, struct token *token)
{
    *token = lexer_next(lexer);
    return token->kind != TOKEN_DIRECTIVE_END && token->kind != TOKEN_END;
}

/* Reads a macro's name, parameters and body, up to the end of the directive or the text. */
static void read_definition(struct pasting *pasting, struct lexer *lexer)
{
    struct token token;
    if (!next_in_line(lexer, &token))
        return;
    struct walk walk = {.pasting = pasting, .left.is_end = true};
    walk.macro = walk.next_owner = find_or_add(&walk, &token);
    walk.macro->is_defined = true;
    bool has_more = next_in_line(lexer, &token);
    if (has_more && !token.spaced && token_is(&token, "("))
        while ((has_more = next_in_line(lexer, &token)) && !token_is(&token, ")"))
            if (token.kind == TOKEN_NAME)
                XARRAY_PUSH(&walk.parameters, find_or_add(&walk, &token));
    if (has_more && token_is(&token, ")"))
        has_more = next_in_line(lexer, &token);
    /* The body of a -D follows an "=". */
    if (has_more && token_is(&token, "="))
        has_more = next_in_line(lexer, &token);
    for (; has_more; has_more = next_in_line(lexer, &token))
        take_token(&walk, &token);
    hand_on_callee(&walk);
    /* A lone "(" opens a call only within another macro's arguments, which count already. */
    bool is_lone = !walk.macro->members.count && !walk.parameters.count;
    for (size_t i = 0; i < walk.owners.count && !is_lone; i++)
        walk.owners.items[i]->is_left_open = pasting->has_open_call = true;
    walk_free(&walk);
}

/* Reads the directive whose `#` the lexer has just passed. An #if or an #include can paste too. */
static void read_directive(struct pasting *pasting, struct lexer *lexer)
{
    struct token token;
    if (!next_in_line(lexer, &token))
        return;
    if (token_is(&token, "define")) {
        read_definition(pasting, lexer);
        return;
    }
    struct walk walk = {.pasting = pasting};
    while (next_in_line(lexer, &token))
        take_token(&walk, &token);
    walk_free(&walk);
}

void pasting_add(struct pasting *pasting, struct span text)
{
    struct lexer lexer = lexer_start(text);
    struct walk walk = {.pasting = pasting};
    for (struct token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        if (token.kind == TOKEN_DIRECTIVE)
            read_directive(pasting, &lexer);
        else
            take_token(&walk, &token);
    }
    walk_free(&walk);
}

/* Reads an option or a variable. The text may be the argument of a -D, and may hold any number of
 * definitions, each of which is taken to reach the end of the text. */
static void add_setting(struct pasting *pasting, struct span text)
{
    static const char *const flags[] = {"-D", "--define-macro=", "--define-macro "};
    struct lexer lexer = lexer_start(text);
    read_definition(pasting, &lexer);
    for (; text.size; text = span_from(text, 1)) {
        for (size_t i = 0; i < COUNT_OF(flags); i++) {
            if (span_starts(text, span_of(flags[i]))) {
                lexer = lexer_start(span_from(text, strlen(flags[i])));
                read_definition(pasting, &lexer);
            }
        }
    }
}

static void add_each(struct pasting *pasting, struct spans texts,
                     void (*add)(struct pasting *, struct span))
{
    for (size_t i = 0; i < texts.count; i++)
        add(pasting, texts.items[i]);
}

void pasting_add_request(struct pasting *pasting, const struct request *request)
{
    pasting_add(pasting, request->source);
    add_each(pasting, request->header_texts, pasting_add);
    add_each(pasting, request->name_expressions, pasting_add);
    add_each(pasting, request->options, add_setting);
    add_each(pasting, request->toolchain.environment, add_setting);
}

/* ---- Finding the operands. ---- */

/* Whether `word` is named as the standard library names its own macros. A name that ends with an
 * underscore is the compiler's instead, as __LINE__ is, and pastes nothing. */
static bool is_library_macro(const struct word *word)
{
    if (word->text[0] != '_' || word->is_defined)
        return false;
    const char *rest = word->text + strspn(word->text, "_");
    return isupper((unsigned char)*rest) && !strpbrk(rest, "abcdefghijklmnopqrstuvwxyz") &&
           rest[strlen(rest) - 1] != '_';
}

static bool is_reachable(struct side side)
{
    return side.is_end || (side.word && (side.word->is_defined || is_library_macro(side.word)));
}

static size_t filter_bit(uint64_t hash)
{
    return (hash ^ hash >> 32) % PASTING_FILTER_BITS;
}

static void take_operand(struct pasting *pasting, const struct member *member)
{
    unsigned roles = 0;
    if (is_reachable(member->right))
        roles |= ROLE_FIRST;
    if (is_reachable(member->left))
        roles |= ROLE_LAST;
    if (roles == (ROLE_FIRST | ROLE_LAST))
        roles |= ROLE_MIDDLE;
    struct word *word = member->word;
    if (!(roles & ~word->found.roles))
        return;
    word->found.roles |= roles;
    size_t bit = filter_bit(hash_bytes(HASH_SEED, word->entry.key));
    pasting->operand_filter[bit / 8] |= (uint8_t)(1U << bit % 8);
    pasting->findings++;
}

/* Makes operands of the members of `start`, and of the members of each macro among those. */
static void take_operands(struct pasting *pasting, struct word *start)
{
    struct words pending = {0};
    XARRAY_PUSH(&pending, start);
    while (pending.count) {
        struct word *giver = pending.items[--pending.count];
        if (giver->found.gives_operands)
            continue;
        giver->found.gives_operands = true;
        if (giver->is_left_open)
            pasting->makes_any_name = true;
        ARRAY_FOREACH (const struct member, member, &giver->members) {
            take_operand(pasting, member);
            if (member->word->is_defined)
                XARRAY_PUSH(&pending, member->word);
        }
    }
    ARRAY_FREE(&pending);
}

/* Marks `start` as a macro that pastes, and so every macro that uses it. */
static void mark_as_pasting(struct pasting *pasting, struct word *start)
{
    struct words pending = {0};
    XARRAY_PUSH(&pending, start);
    while (pending.count) {
        struct word *macro = pending.items[--pending.count];
        if (macro->found.pastes)
            continue;
        macro->found.pastes = true;
        take_operands(pasting, macro);
        for (size_t i = 0; i < macro->users.count; i++)
            if (macro->users.items[i]->is_defined)
                XARRAY_PUSH(&pending, macro->users.items[i]);
    }
    ARRAY_FREE(&pending);
}

/* Returns the operand that can be the characters of `name` from `start` to `end`, whose hash is
 * `hash`; or NULL. */
static struct word *find_piece(const struct pasting *pasting, struct span name, size_t start,
                               size_t end, uint64_t hash)
{
    size_t bit = filter_bit(hash);
    if (end - start == name.size || !(pasting->operand_filter[bit / 8] & 1U << bit % 8))
        return NULL;
    enum role role = ROLE_MIDDLE;
    if (start == 0)
        role = ROLE_FIRST;
    else if (end == name.size)
        role = ROLE_LAST;
    struct word *word = table_find(&pasting->words, (struct span){name.data + start, end - start});
    if (!word || !(word->found.roles & role))
        return NULL;
    return word;
}

/* Returns whether `name` can be made. Adds to `endings`, unless NULL, each operand that can be the
 * last piece. */
static bool cut_into_operands(const struct pasting *pasting, struct span name,
                              struct words *endings)
{
    if (name.size > NAME_LIMIT)
        return true;
    bool can_cut_at[NAME_LIMIT + 1] = {true};
    for (size_t start = 0; start < name.size; start++) {
        if (!can_cut_at[start])
            continue;
        /* A number can also come from __LINE__ or __COUNTER__. */
        if (isdigit((unsigned char)name.data[start]))
            can_cut_at[start + 1] = true;
        uint64_t hash = HASH_SEED;
        for (size_t end = start + 1; end <= name.size; end++) {
            hash = hash_byte(hash, (unsigned char)name.data[end - 1]);
            struct word *piece = find_piece(pasting, name, start, end, hash);
            if (!piece)
                continue;
            can_cut_at[end] = true;
            if (endings && end == name.size)
                XARRAY_PUSH(endings, piece);
        }
    }
    return can_cut_at[name.size];
}

/* Takes the operands of each macro whose name can now be made. The macro's arguments follow the
 * last piece, as in CAT(IMPL_, add(1, 2)). Returns whether that gave any new operand. */
static bool take_made_macros(struct pasting *pasting)
{
    struct words givers = {0};
    TABLE_FOREACH (struct word, word, &pasting->words) {
        if (word->is_defined && cut_into_operands(pasting, word->entry.key, &givers))
            XARRAY_PUSH(&givers, word);
    }
    size_t before = pasting->findings;
    for (size_t i = 0; i < givers.count; i++)
        take_operands(pasting, givers.items[i]);
    ARRAY_FREE(&givers);
    return pasting->findings > before;
}

void pasting_solve(struct pasting *pasting)
{
    memset(pasting->operand_filter, 0, sizeof pasting->operand_filter);
    pasting->findings = 0;
    pasting->makes_any_name = pasting->has_digraph;
    TABLE_FOREACH (struct word, word, &pasting->words)
        word->found = (struct finding){0};
    TABLE_FOREACH (struct word, word, &pasting->words) {
        if (word->has_paste || is_library_macro(word))
            mark_as_pasting(pasting, word);
    }
    while (pasting->findings && take_made_macros(pasting))
        continue;
}

bool pasting_makes(const struct pasting *pasting, struct span name)
{
    return pasting->makes_any_name || cut_into_operands(pasting, name, NULL);
}

/* Whether `name` from `start` on can be cut into words that the texts have anywhere. */
static bool has_words_for(const struct pasting *pasting, struct span name, size_t start)
{
    for (size_t end = start + 1; end <= name.size; end++)
        if (table_find(&pasting->words, (struct span){name.data + start, end - start}) &&
            (end == name.size || has_words_for(pasting, name, end)))
            return true;
    return false;
}

/* Solving writes to every word, which costs a resumed job milliseconds of page faults. So the words
 * are looked for first. */
bool pasting_makes_date(struct pasting *pasting)
{
    static const char *const names[] = {"__DATE__", "__TIME__", "__TIMESTAMP__"};
    bool needs_solving = pasting->has_digraph || pasting->has_open_call;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (has_words_for(pasting, span_of(names[i]), 0))
            needs_solving = true;
    if (!needs_solving)
        return false;
    pasting_solve(pasting);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct word *word = table_find(&pasting->words, span_of(names[i]));
        if ((word && word->is_spliced) || pasting_makes(pasting, span_of(names[i])))
            return true;
    }
    return false;
}

void pasting_free(struct pasting *pasting)
{
    TABLE_FOREACH (struct word, word, &pasting->words) {
        table_remove(&pasting->words, word);
        ARRAY_FREE(&word->members);
        ARRAY_FREE(&word->users);
        free(word);
    }
    *pasting = (struct pasting){0};
}
