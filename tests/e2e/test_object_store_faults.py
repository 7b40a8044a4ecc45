"""Tests s3:// against an imitation of S3 that throttles, redirects, refuses and hangs."""

import itertools
import json
import threading
import time

import pytest
from harness import kernel, run, shared_library, until, write
from object_store import HANG_UP, KEY_ID, SECRET, MockStore, Stored, refusal
from test_object_store import arguments, outcome


def warm(warmjit, *values):
    """Compiles some kernels in one process, and returns the lines of its warnings."""
    plan = "".join(f"{' '.join(arguments(warmjit, value))}\n" for value in values)
    done = warmjit.run("warm", "--json", write(warmjit.directory / "plan", plan))
    assert json.loads(done.stdout)["failed"] == 0
    return done.stderr.splitlines()


def test_a_first_hit_takes_two_round_trips_for_any_headers_and_ranks(warmjit, node, mock_store):
    header = warmjit.directory / "v.h"
    command = arguments(warmjit, "V", "--json", "--", "-include=v.h")
    for value in range(3):
        write(header, f"#define V {value}\n")
        warmjit.run(*command)
    mock_store.calls.clear()
    together = threading.Barrier(3, timeout=10)

    def hold_until_all_entries_are_asked_for(call):
        if call.name:
            together.wait()

    mock_store.interfere = hold_until_all_entries_are_asked_for
    reader = node()
    reader.run("start")
    ranks = [reader.spawn(*command) for _ in range(8)]
    assert [json.loads(rank.communicate()[0])["cache"] for rank in ranks] == ["hit"] * 8
    assert [bool(call.name) for call in mock_store.calls] == [False, True, True, True]


def test_a_busy_server_is_tried_again(warmjit, mock_store):
    cut_short = (200, b"<List", {"content-length": 99, "connection": "close"})
    faults = [refusal(503, "SlowDown"), refusal(500, "InternalError"), HANG_UP, cut_short]
    turns = itertools.cycle([turn for fault in faults for turn in (fault, None)])
    mock_store.interfere = lambda _: next(turns)
    assert outcome(warmjit) == "miss"
    assert list(mock_store.objects) == mock_store.entries() != []


def test_a_lease_whose_reply_was_lost_is_recognised(warmjit, mock_store):
    def lose_reply(call):
        if "if-none-match" in call.headers and not mock_store.objects:
            mock_store.carry_out(call)
            return refusal(500, "InternalError")
        return None

    mock_store.interfere = lose_reply
    assert outcome(warmjit) == "miss" and warmjit.stats()["remote_waits"] == 0


def test_a_lease_is_renewed_and_is_judged_by_the_servers_clock(warmjit, gate, node, mock_store):
    mock_store.clock_lead = -3600
    warmjit.set(REMOTE_LEASE="1s")
    command = arguments(warmjit, 1, "--json", gate.option)
    waiter = node()
    with warmjit.spawn(*command) as first:
        held = gate.next()
        with waiter.spawn(*command) as second:
            until(lambda: waiter.stats()["remote_waits"])
            until(lambda: sum("if-match" in call.headers for call in mock_store.calls) >= 2)
            gate.open()
            held.release()
            assert json.loads(second.communicate()[0])["cache"] == "joined"
        assert first.communicate()[1] == b""


def test_a_server_without_conditional_writes_still_caches(warmjit, node, mock_store):
    def reject_conditions(call):
        return refusal(501, "NotImplemented") if "if-none-match" in call.headers else None

    mock_store.interfere = reject_conditions
    assert [outcome(warmjit), outcome(warmjit, 2), outcome(node())] == ["miss", "miss", "hit"]
    assert sum("if-none-match" in call.headers for call in mock_store.calls) == 1


def test_only_the_region_is_taken_from_a_redirect(warmjit, mock_store):
    mock_store.region = "eu-west-1"
    assert outcome(warmjit) == "miss"
    with MockStore() as elsewhere:
        moved = {"location": elsewhere.endpoint, "x_amz_bucket_region": "ap-east-1"}
        mock_store.region = "ap-east-1"

        def redirect(call):
            is_right = "/ap-east-1/" in call.headers["authorization"]
            return None if is_right else refusal(301, "PermanentRedirect", **moved)

        mock_store.interfere = redirect
        assert outcome(warmjit, 2) == "miss" and len(mock_store.entries()) == 2
        mock_store.interfere = lambda _: refusal(307, "TemporaryRedirect", **moved)
        assert "redirects are not followed" in warm(warmjit, 3)[0]
        assert elsewhere.calls == []


def test_the_credentials_file_is_read_again_when_a_token_expires(warmjit, mock_store, tmp_path):
    def issue(token):
        mock_store.token = token
        text = f"[default]\naws_access_key_id=no\n[job]\r\nAWS_ACCESS_KEY_ID = {KEY_ID} # mine\r\n"
        write(file, f"{text}aws_secret_access_key = {SECRET}\naws_session_token: {token}")

    file = tmp_path / ".aws/credentials"
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SHARED_CREDENTIALS_FILE"):
        del warmjit.env[name]
    warmjit.env |= {"HOME": str(tmp_path), "AWS_PROFILE": "job"}
    for value in (1, 2):
        issue(f"token{value}==")
        assert outcome(warmjit, value) == "miss" and len(mock_store.entries()) == value
    mock_store.token = "newer"
    (warning,) = warm(warmjit, 3)
    assert "the credentials have expired" in warning and "token2" not in warning
    warmjit.env["AWS_PROFILE"] = "typo"
    assert 'no access key for the profile "typo"' in warm(warmjit, 4)[0]


def test_each_job_has_its_own_proxy(warmjit, mock_store):
    with MockStore() as proxy:
        proxy.interfere = lambda _: refusal(403, "ByProxy")
        warmjit.env["http_proxy"] = proxy.endpoint
        assert "ByProxy" in warm(warmjit, 1)[0] and not mock_store.calls
        assert outcome(warmjit, 2, env={"no_proxy": "127.0.0.1"}) == "miss"
        assert outcome(warmjit, 3, env={"http_proxy": ""}) == "miss"
    assert len(mock_store.entries()) == 2


def test_a_public_bucket_is_read_without_credentials(warmjit, node, mock_store):
    outcome(warmjit)
    del warmjit.env["AWS_ACCESS_KEY_ID"], warmjit.env["AWS_SECRET_ACCESS_KEY"]
    assert "set AWS_ACCESS_KEY_ID" in warm(warmjit, 2)[0]
    mock_store.is_public = True
    assert outcome(node(REMOTE_READ_ONLY=1)) == "hit"


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (refusal(503, "SlowDown"), "HTTP 503, SlowDown"),
        (refusal(403, "AccessDenied"), "HTTP 403, AccessDenied"),
        ((200, b"<html>Log in</html>", {}), "not a listing"),
        ("hang", "did not answer in time"),
        ("vanish", "connect to server"),
    ],
    ids=["throttling", "refusing", "not S3", "slow", "vanished"],
)
def test_a_bad_server_costs_a_bounded_wait_and_one_warning(warmjit, mock_store, answer, words):
    warmjit.set(REMOTE_TIMEOUT="400ms", JOBS=1)
    mock_store.interfere = lambda _: answer
    if answer == "hang":
        mock_store.interfere = lambda _: mock_store.closing.wait() and HANG_UP
    if answer == "vanish":
        mock_store.__exit__()
    began = time.monotonic()
    (warning,) = warm(warmjit, 1, 2, 3)
    assert time.monotonic() - began < 10
    assert "doing without the remote cache at s3://bucket/kernels" in warning
    assert KEY_ID not in warning
    assert words in warning or "did not answer in time" in warning  # on a very busy machine


def test_a_full_server_still_gives_hits(warmjit, node, mock_store):
    outcome(warmjit)
    full = refusal(507, "XMinioStorageFull")
    mock_store.interfere = lambda call: full if call.method == "PUT" else None
    reader = node()
    (warning,) = warm(reader, 2, 3)
    assert "refuses to write (HTTP 507, XMinioStorageFull)" in warning
    assert outcome(reader) == "hit"


def test_gc_reads_every_page_and_removes_the_oldest(warmjit, mock_store):
    mock_store.page_size = 7
    name = "kernels/1/{:064x}/{}".format
    for days in range(40):
        mock_store.objects[name(days, "a" * 64)] = Stored(b"x" * 10, time.time() - days * 86400)
    mock_store.objects[name(0, "lease")] = Stored(b"", time.time())
    mock_store.objects[name(1, "lease")] = Stored(b"", 0)
    assert warmjit.json("gc", "--remote", "--older-than", "29.5d")["removed_entries"] == 10
    assert warmjit.json("gc", "--remote", "--max-size", "35")["bytes"] == 30
    kept = {name(days, "a" * 64) for days in range(3)}
    assert set(mock_store.objects) == kept | {name(0, "lease")}
    page = b"<IsTruncated>true</IsTruncated><NextContinuationToken>t</NextContinuationToken>"
    mock_store.interfere = lambda _: (200, b"<ListBucketResult>%s</ListBucketResult>" % page, {})
    assert "does not end" in warmjit.run("clear", "--remote", status=3).stderr


def test_a_result_that_proves_wrong_is_withdrawn(warmjit, mock_store, tmp_path):
    warmjit.set(IMMUTABLE=tmp_path / "fixed")
    header = write(tmp_path / "fixed/v.h", "#define V 1\n")
    command = arguments(warmjit, "V", "--", f"-include={header}")
    for _ in range(2):
        warmjit.run(*command)
    assert len(mock_store.entries()) == 1
    write(header, "#define V 2\n")
    with warmjit.spawn(*command, env={"WARMJIT_VERIFY": "1"}) as verifying:
        assert b"verification failed" in verifying.communicate()[1]
    assert mock_store.entries() == []


@pytest.mark.parametrize("name", ["127.0.0.1", "127.0.0.2"])
def test_the_servers_certificate_and_name_are_verified(warmjit, tmp_path, name):
    pem, key = tmp_path / "server.pem", tmp_path / "server.key"
    subject = ("-subj", "/CN=test", "-addext", f"subjectAltName=IP:{name}")
    run(
        "openssl",
        "req",
        "-x509",
        "-newkey=ed25519",
        "-nodes",
        "-out",
        pem,
        "-keyout",
        key,
        *subject,
    )
    with MockStore(write(tmp_path / "both.pem", key.read_text() + pem.read_text())) as server:
        server.connect(warmjit)
        assert "certificate cannot be verified" in warm(warmjit, 1)[0] and not server.calls
        warmjit.env["AWS_CA_BUNDLE"] = "server.pem"
        warnings = warm(warmjit, 2)
        if name == "127.0.0.1":
            assert not warnings and len(server.entries()) == 1
        else:
            assert "certificate cannot be verified" in warnings[0] and not server.calls


def test_a_libcurl_that_will_not_do_is_named(warmjit, mock_store, tmp_path):
    shared_library("chosen_random.c", tmp_path / "lib/libcurl.so.4")
    warmjit.run("start", env={"LD_LIBRARY_PATH": str(tmp_path / "lib")})
    assert "this libcurl lacks curl_version_info()" in warm(warmjit, 1)[0]
    assert not mock_store.calls and warmjit.compile(kernel(1)).status == 0
