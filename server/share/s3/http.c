#include "server/share/s3/http.h"

#include "server/share/s3/libcurl.h"

#ifdef WARMJIT_HAS_LIBCURL

#include <assert.h>
#include <stdio.h>
#include <sys/socket.h>

#include "common/clock.h"
#include "common/text.h"
#include "server/base/alloc.h"

/* A large entry may take many timeouts. But even a steady trickle ends after this many. */
enum { LONGEST_TRANSFER_TIMEOUTS = 60 };
enum { LONGEST_POLL_MILLISECONDS = 50 };

struct transfer {
    const struct http_request *request;
    CURL *handle; /* NULL once the transfer has ended */
    struct curl_slist *headers;
    curl_off_t moved; /* bytes of the two bodies */
    int64_t moved_at;
};

/* ---- libcurl's callbacks. ---- */

static size_t on_body(char *data, size_t one, size_t size, void *argument)
{
    (void)one;
    const struct http_request *request = ((struct transfer *)argument)->request;
    struct buffer *body = &request->reply->body;
    if (size > request->reply_limit - body->size)
        return 0;
    buffer_append(body, data, size);
    if (body->failed)
        out_of_memory();
    return size;
}

static int64_t parse_date(const char *text)
{
    int64_t seconds = libcurl.getdate(text, NULL);
    if (seconds < 0 || seconds > INT64_MAX / SECOND / 2)
        return 0;
    return seconds;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the type is libcurl's */
static size_t on_header(char *data, size_t one, size_t size, void *argument)
{
    (void)one;
    struct http_reply *reply = ((struct transfer *)argument)->request->reply;
    struct span rest = {data, size};
    struct span name = span_cut(&rest, ':');
    rest = text_trim(rest);
    char value[sizeof reply->etag];
    if (rest.size >= sizeof value || text_has_control_character(rest))
        return size;
    snprintf(value, sizeof value, "%.*s", SPAN_ARG(rest));
    if (text_is_any_case(name, "etag"))
        strcpy(reply->etag, value);
    else if (text_is_any_case(name, "x-amz-bucket-region"))
        strcpy(reply->region, value);
    else if (text_is_any_case(name, "date"))
        reply->date = parse_date(value);
    else if (text_is_any_case(name, "last-modified"))
        reply->last_modified = parse_date(value);
    return size;
}

static int on_progress(void *argument, curl_off_t to_receive, curl_off_t received,
                       curl_off_t to_send, curl_off_t sent)
{
    (void)to_receive;
    (void)to_send;
    struct transfer *transfer = argument;
    if (received + sent != transfer->moved)
        transfer->moved_at = clock_now();
    transfer->moved = received + sent;
    return 0;
}

/* libcurl's own sockets would be inherited by the workers. */
static curl_socket_t open_socket(void *unused, curlsocktype purpose, struct curl_sockaddr *address)
{
    (void)unused;
    (void)purpose;
    return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

/* ---- Transfers. ---- */

static void add_header(struct transfer *transfer, const char *line)
{
    transfer->headers = libcurl.slist_append(transfer->headers, line);
    if (!transfer->headers)
        out_of_memory();
}

static void set_session_options(const struct http_session *session, CURL *handle)
{
    libcurl.easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    libcurl.easy_setopt(handle, CURLOPT_USERAGENT, "warmjit/" WARMJIT_VERSION);
    libcurl.easy_setopt(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    libcurl.easy_setopt(handle, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    libcurl.easy_setopt(handle, CURLOPT_TIMEOUT_MS,
                        (long)(session->timeout / MILLISECOND * LONGEST_TRANSFER_TIMEOUTS));
    /* Even when empty, these two keep libcurl from reading the daemon's own environment. */
    libcurl.easy_setopt(handle, CURLOPT_PROXY, session->proxy);
    libcurl.easy_setopt(handle, CURLOPT_NOPROXY, session->no_proxy);
    libcurl.easy_setopt(handle, CURLOPT_SSL_VERIFYPEER, 1L);
    libcurl.easy_setopt(handle, CURLOPT_SSL_VERIFYHOST, 2L);
    if (session->ca_bundle[0]) {
        libcurl.easy_setopt(handle, CURLOPT_CAINFO, session->ca_bundle);
        libcurl.easy_setopt(handle, CURLOPT_CAPATH, NULL);
    }
}

static void start(const struct http_session *session, struct transfer *transfer)
{
    const struct http_request *request = transfer->request;
    CURL *handle = transfer->handle = libcurl.easy_init();
    if (!handle)
        out_of_memory();
    set_session_options(session, handle);
    for (struct span rest = xspan(&request->headers); rest.size;)
        add_header(transfer, span_cut(&rest, '\0').data);
    if (request->body.data) {
        add_header(transfer, "Expect:"); /* would cost a round trip */
        add_header(transfer, "Content-Type: application/octet-stream");
        libcurl.easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
        libcurl.easy_setopt(handle, CURLOPT_POSTFIELDS, request->body.data);
    }
    libcurl.easy_setopt(handle, CURLOPT_CUSTOMREQUEST, request->method);
    libcurl.easy_setopt(handle, CURLOPT_URL, xspan(&request->url).data);
    libcurl.easy_setopt(handle, CURLOPT_HTTPHEADER, transfer->headers);
    libcurl.easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_body);
    libcurl.easy_setopt(handle, CURLOPT_WRITEDATA, transfer);
    libcurl.easy_setopt(handle, CURLOPT_HEADERFUNCTION, on_header);
    libcurl.easy_setopt(handle, CURLOPT_HEADERDATA, transfer);
    libcurl.easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, on_progress);
    libcurl.easy_setopt(handle, CURLOPT_XFERINFODATA, transfer);
    libcurl.easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
    transfer->moved_at = clock_now();
    if (libcurl.multi_add_handle(session->connections, handle) != CURLM_OK)
        out_of_memory();
}

/* The texts are constant, so that no secret gets into a warning and a warning is not repeated. */
static void note_ending(struct http_reply *reply, CURLcode code)
{
    reply->failure = libcurl.easy_strerror(code);
    reply->ending = HTTP_FAILED;
    if (code == CURLE_OK)
        reply->ending = HTTP_ANSWERED;
    else if (code == CURLE_WRITE_ERROR)
        reply->ending = HTTP_TOO_LARGE;
    else if (code == CURLE_SEND_ERROR || code == CURLE_RECV_ERROR || code == CURLE_GOT_NOTHING ||
             code == CURLE_PARTIAL_FILE)
        reply->ending = HTTP_INTERRUPTED;
    else if (code == CURLE_OPERATION_TIMEDOUT)
        reply->failure = "it did not answer in time";
    else if (code == CURLE_SSL_CACERT || code == CURLE_PEER_FAILED_VERIFICATION)
        reply->failure = "its certificate cannot be verified; name its authority in AWS_CA_BUNDLE";
    else if (code == CURLE_SSL_CACERT_BADFILE)
        reply->failure = "cannot read the certificates in AWS_CA_BUNDLE, or else the system's";
}

static void end(const struct http_session *session, struct transfer *transfer, CURLcode code)
{
    struct http_reply *reply = transfer->request->reply;
    note_ending(reply, code);
    libcurl.easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &reply->status);
    libcurl.multi_remove_handle(session->connections, transfer->handle);
    libcurl.easy_cleanup(transfer->handle);
    libcurl.slist_free_all(transfer->headers);
    transfer->handle = NULL;
}

/* Ends the transfers that are done or have stalled, and returns whether any are left. */
static bool collect(const struct http_session *session, struct transfer *transfers, size_t count)
{
    for (CURLMsg *done; (done = libcurl.multi_info_read(session->connections, &(int){0}));) {
        size_t i = 0;
        while (i < count && transfers[i].handle != done->easy_handle)
            i++;
        assert(i < count && done->msg == CURLMSG_DONE);
        end(session, &transfers[i], done->data.result);
    }
    bool any_left = false;
    for (size_t i = 0; i < count; i++) {
        if (transfers[i].handle && clock_now() - transfers[i].moved_at >= session->timeout)
            end(session, &transfers[i], CURLE_OPERATION_TIMEDOUT);
        if (transfers[i].handle)
            any_left = true;
    }
    return any_left;
}

/* While a name is being looked up, an older libcurl has no socket to wait on, and returns at once.
 */
static void await_activity(const struct http_session *session)
{
    int ready = 0;
    libcurl.multi_wait(session->connections, NULL, 0, LONGEST_POLL_MILLISECONDS, &ready);
    if (!ready)
        nanosleep(&(struct timespec){.tv_nsec = 50 * MICROSECOND}, NULL);
}

bool http_perform(struct http_session *session, const struct http_request *requests, size_t count,
                  struct error *error)
{
    assert(count <= HTTP_BATCH_LIMIT);
    if (!libcurl_load(error))
        return false;
    if (!session->connections)
        session->connections = libcurl.multi_init();
    if (!session->connections)
        return error_set(error, ERROR_UNREACHABLE, "libcurl lacks memory or file descriptors");
    libcurl.multi_setopt(session->connections, CURLMOPT_MAXCONNECTS, (long)count);
    struct transfer transfers[HTTP_BATCH_LIMIT] = {0};
    for (size_t i = 0; i < count; i++) {
        transfers[i].request = &requests[i];
        start(session, &transfers[i]);
    }
    for (;; await_activity(session)) {
        libcurl.multi_perform(session->connections, &(int){0});
        if (!collect(session, transfers, count))
            return true;
    }
}

void http_session_close(struct http_session *session)
{
    if (session->connections)
        libcurl.multi_cleanup(session->connections);
    session->connections = NULL;
}

#else

bool http_perform(struct http_session *session, const struct http_request *requests, size_t count,
                  struct error *error)
{
    (void)session;
    (void)requests;
    (void)count;
    return libcurl_load(error);
}

void http_session_close(struct http_session *session)
{
    (void)session;
}

#endif
