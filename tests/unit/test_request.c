/* Tests that each field of a request crosses the wire, and is in the key if it should be. The tests
 * walk the table of fields, so a new field is tested as soon as it is added. */
#include "server/cache/entry_summary.h"
#include "server/cache/key.h"
#include "tests/testing.h"

#define TEXT(literal) ((struct span){literal, sizeof(literal) - 1})
#define LIST_OF(literal) ((struct spans){(struct span[]){{literal, sizeof(literal) - 1}}, 1})

/* This list repeats what the table says, so that one slip in the table cannot drop a field from the
 * key. */
static const char *const outside_the_key[] =
    {"time_zone",  "outputs",      "bundles",     "remote",           "remote_read_only",
     "background", "describe",     "verifies",    "home_store",       "upstream",
     "no_ahead",   "trusted_keys", "signing_key", "framework_has_it", "made",
     "base_dirs" /* unless the request has a path below one */};
static const char *const keyed_by_contents[] = {"library", "companions", "loader_path"};
static const char *const keyed_if_in_code[] = {"cwd", "pwd"};

#define IS_AMONG(field, names) (span_index((field)->name, names, COUNT_OF(names)) < COUNT_OF(names))

static struct request plain_request(const struct field *field, const char *option)
{
    static struct span options[1];
    static struct span header[] = {{"h.h", 3}};
    static struct link_input input = {{"a.ptx", 5}, {"one", 3}, NULL};
    options[0] = span_of(option);
    struct request request = {.toolchain = {&nvrtc_compiler, .library = TEXT("/lib.so")},
                              .cwd = TEXT("/"),
                              .options = {options, 1}};
    if (field->scope == SCOPE_LINK) {
        request.toolchain.compiler = &nvjitlink_compiler;
        request.links = true;
        request.inputs = (struct link_inputs){&input, 1};
    } else {
        request.name = TEXT("/tmp/k.cu");
        request.source = TEXT("");
        request.header_names = request.header_texts = (struct spans){header, 1};
    }
    return request;
}

static struct request with_change(struct request request, const struct field *field)
{
    static struct span item[] = {{"/other", 6}};
    static struct span slots[SLOT_COUNT] = {{"k.o", 3}, {"", 0}, {"", 0}};
    static struct link_input input = {{"a.ptx", 5}, {"two", 3}, NULL};
    switch (field->type) {
    case FIELD_FLAG:
        FIELD_VALUE(FLAG, &request, field) = true;
        break;
    case FIELD_BYTES:
    case FIELD_TEXT:
    case FIELD_PATH:
        FIELD_VALUE(TEXT, &request, field) = item[0];
        if (span_is(field->name, "remote") || span_is(field->name, "upstream"))
            FIELD_VALUE(TEXT, &request, field) = TEXT("redis://other");
        if (span_is(field->name, "trusted_keys") || span_is(field->name, "signing_key"))
            FIELD_VALUE(TEXT, &request, field) = TEXT("thirty-two bytes, as a key has..");
        break;
    case FIELD_LIST:
    case FIELD_PATHS:
    case FIELD_OPTIONS:
        FIELD_VALUE(LIST, &request, field) = (struct spans){item, 1};
        if (field == &request_fields[ROW_output_paths])
            request.output_paths = (struct spans){slots, SLOT_COUNT};
        break;
    case FIELD_COMPILER:
        FIELD_VALUE(COMPILER, &request, field) = &hiprtc_compiler;
        break;
    case FIELD_OUTPUTS:
    case FIELD_TOOLS:
        FIELD_VALUE(TOOLS, &request, field) = 2;
        break;
    case FIELD_VIEW:
        FIELD_VALUE(VIEW, &request, field) = VIEW_EXPANDED;
        break;
    case FIELD_INPUTS:
        FIELD_VALUE(INPUTS, &request, field) = (struct link_inputs){&input, 1};
        break;
    }
    return request;
}

/* A request as the daemon has it after parsing a client's frame and computing the key. */
struct received {
    struct writer sent;
    struct frame frame;
    struct keyed_request keyed;
};

static void receive(struct received *received, struct request request)
{
    struct error error;
    *received = (struct received){0};
    request_put(&received->sent, 1, &request);
    assert_true(frame_end(&received->sent, &error));
    assert_true(frame_parse(&received->frame, buffer_span(&received->sent.bytes), &error));
    if (!request_get(&received->keyed.request, &received->frame, &error))
        fail_msg("%s", error.text);
    key_hash_contents(&received->keyed, received->frame.document.zone);
    key_make(&received->keyed);
}

static void discard(struct received *received)
{
    document_free(&received->frame.document);
    writer_free(&received->sent);
}

typedef struct digest measure(const struct keyed_request *keyed, const struct field *field);

static void expect(bool changes, measure *take, const struct field *field, const char *option)
{
    struct received before, after;
    receive(&before, plain_request(field, option));
    receive(&after, with_change(plain_request(field, option), field));
    struct digest old = take(&before.keyed, field);
    struct digest new = take(&after.keyed, field);
    discard(&before);
    discard(&after);
    if (digest_equal(&old, &new) == changes)
        fail_msg("a change to \"%s\" is %s", field->name.data, changes ? "missed" : "seen");
}

static struct digest the_value(const struct keyed_request *keyed, const struct field *field)
{
    struct writer writer = {0};
    field_put(&writer, field, &keyed->request);
    struct digest digest = digest_of(buffer_span(&writer.bytes));
    writer_free(&writer);
    return digest;
}

static void each_field_crosses_the_wire(void **state)
{
    (void)state;
    FOREACH_FIELD (field)
        expect(true, the_value, field, "-DN");
}

static struct digest the_key(const struct keyed_request *keyed, const struct field *field)
{
    (void)field;
    return keyed->key;
}

static void each_field_is_in_the_key_unless_it_is_listed(void **state)
{
    (void)state;
    FOREACH_FIELD (field) {
        bool keyed = !IS_AMONG(field, outside_the_key) && !IS_AMONG(field, keyed_by_contents);
        expect(keyed && !IS_AMONG(field, keyed_if_in_code), the_key, field, "-DN");
        expect(keyed, the_key, field, "-lineinfo");
    }
}

static struct digest the_spec(const struct keyed_request *keyed, const struct field *field)
{
    (void)field;
    return key_of_toolchain_spec(&keyed->request);
}

/* Each toolchain is loaded separately, and the contents of the loaded files are in the key. */
static void what_is_keyed_by_contents_makes_another_toolchain(void **state)
{
    (void)state;
    FOREACH_FIELD (field)
        expect(IS_AMONG(field, keyed_by_contents) || field->scope == SCOPE_TOOLCHAIN, the_spec,
               field, "-DN");
    struct received received;
    receive(&received, plain_request(request_fields, "-DN"));
    struct digest before = received.keyed.key;
    received.keyed.toolchain.bytes[0]++;
    key_make(&received.keyed);
    assert_false(digest_equal(&before, &received.keyed.key));
    discard(&received);
}

static void explain_has_words_for_each_change_of_the_key(void **state)
{
    (void)state;
    FOREACH_FIELD (field) {
        struct received before, after;
        struct buffer then = {0}, now = {0}, words = {0};
        receive(&before, plain_request(field, "-lineinfo"));
        receive(&after, with_change(plain_request(field, "-lineinfo"), field));
        after.keyed.toolchain.bytes[0] = field->type == FIELD_COMPILER;
        entry_summary_encode(&before.keyed, &(struct compile_facts){0}, &then);
        entry_summary_encode(&after.keyed, &(struct compile_facts){0}, &now);
        entry_summary_compare(buffer_span(&now), buffer_span(&then), &words);
        if (digest_equal(&before.keyed.key, &after.keyed.key) != !words.size)
            fail_msg("of a change to \"%s\", it says: %s", field->name.data,
                     buffer_span(&words).data);
        buffer_free(&then);
        buffer_free(&now);
        buffer_free(&words);
        discard(&before);
        discard(&after);
    }
}

static bool is_served_with_needs(struct spans needs, struct error *error)
{
    struct request request = plain_request(request_fields, "-DN");
    struct writer writer = {0};
    struct frame frame;
    request_put(&writer, 1, &request);
    put_bool(put_key(&writer, "later"), true);
    put_list(put_key(&writer, "needs"), needs);
    assert_true(frame_end(&writer, error) &&
                frame_parse(&frame, buffer_span(&writer.bytes), error));
    bool served = request_get(&request, &frame, error);
    document_free(&frame.document);
    writer_free(&writer);
    return served;
}

static void a_later_releases_field_is_skipped_unless_it_is_needed(void **state)
{
    (void)state;
    struct error error;
    assert_true(is_served_with_needs(LIST_OF("options"), &error));
    assert_false(is_served_with_needs(LIST_OF("later"), &error));
    assert_int_equal(error.kind, ERROR_HANDBACK);
    assert_non_null(strstr(error.text, "no field \"later\""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_field_crosses_the_wire),
        cmocka_unit_test(each_field_is_in_the_key_unless_it_is_listed),
        cmocka_unit_test(what_is_keyed_by_contents_makes_another_toolchain),
        cmocka_unit_test(explain_has_words_for_each_change_of_the_key),
        cmocka_unit_test(a_later_releases_field_is_skipped_unless_it_is_needed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
