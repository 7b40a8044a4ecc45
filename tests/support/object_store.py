"""Object stores on loopback: a real MinIO server, and an imitation that can misbehave."""

import email.utils
import hashlib
import hmac
import http.client
import http.server
import itertools
import os
import socket
import ssl
import subprocess
import threading
import time
from dataclasses import dataclass
from urllib.parse import parse_qsl, quote, unquote
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from harness import ROOT, until

MINIO = ROOT / ".deps/minio/bin/minio"
KEY_ID, SECRET = "TESTKEYID7Q2", "test/secret+9fXw"


def signature(secret, method, path, query, headers, region):
    """Signature Version 4, written from Amazon's docs. `headers` has the signed headers."""
    names = sorted(headers)
    canonical_query = "&".join(f"{k}={quote(v, safe='')}" for k, v in sorted(query.items()))
    lines = [method, quote(path), canonical_query, *(f"{name}:{headers[name]}" for name in names)]
    lines += ["", ";".join(names), headers["x-amz-content-sha256"]]
    scope = [headers["x-amz-date"][:8], region, "s3", "aws4_request"]
    digest = hashlib.sha256("\n".join(lines).encode()).hexdigest()
    statement = "\n".join(["AWS4-HMAC-SHA256", headers["x-amz-date"], "/".join(scope), digest])
    key = f"AWS4{secret}".encode()
    for part in [*scope, statement]:
        key = hmac.digest(key, part.encode(), "sha256")
    return f"/{'/'.join(scope)}, SignedHeaders={';'.join(names)}, Signature={key.hex()}"


def point_at(warmjit, endpoint, url):
    """Makes `warmjit` use this server, and none of the tester's own credentials or proxies."""
    for name in list(warmjit.env):
        if name.startswith("AWS_") or name.lower().endswith("_proxy"):
            del warmjit.env[name]
    warmjit.env |= {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": KEY_ID,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_SHARED_CREDENTIALS_FILE": str(warmjit.directory / "credentials"),
    }
    # The long timeout allows for a busy test machine.
    warmjit.set(REMOTE=url, REMOTE_TIMEOUT="20s")


class Minio:
    def __init__(self, directory):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.host = f"127.0.0.1:{probe.getsockname()[1]}"
        env = {"PATH": os.environ["PATH"], "HOME": str(directory)}
        env |= {"MINIO_ROOT_USER": KEY_ID, "MINIO_ROOT_PASSWORD": SECRET}
        env |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_CALLHOME_ENABLE": "off"}
        command = [MINIO, "server", "--quiet", "--address", self.host, directory / "data"]
        self.process = subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL)
        self._numbers = itertools.count()
        until(self._is_ready)

    def _is_ready(self):
        assert self.process.poll() is None
        try:
            return self.ask("GET", "/")[0] == 200
        except ConnectionError:
            return False

    def ask(self, method, path, body=b"", **query):
        headers = {
            "host": self.host,
            "x-amz-content-sha256": hashlib.sha256(body).hexdigest(),
            "x-amz-date": time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()),
        }
        signed = signature(SECRET, method, path, query, headers, "us-east-1")
        headers["authorization"] = f"AWS4-HMAC-SHA256 Credential={KEY_ID}{signed}"
        target = "&".join(f"{name}={quote(value, safe='')}" for name, value in query.items())
        connection = http.client.HTTPConnection(self.host)
        try:
            connection.request(method, f"{quote(path)}?{target}", body, headers)
            reply = connection.getresponse()
            return reply.status, reply.read()
        finally:
            connection.close()

    def make_bucket(self):
        name = f"bucket{next(self._numbers)}"
        assert self.ask("PUT", f"/{name}")[0] == 200
        return Bucket(self, name)

    def kill(self):
        self.process.kill()
        self.process.wait()


@dataclass
class Bucket:
    server: Minio
    name: str

    def connect(self, warmjit):
        point_at(warmjit, f"http://{self.server.host}", f"s3://{self.name}/kernels")

    def names(self):
        listing = ElementTree.fromstring(self.server.ask("GET", f"/{self.name}")[1])
        return [key.text for key in listing.iterfind("{*}Contents/{*}Key")]

    def put(self, name, body):
        assert self.server.ask("PUT", f"/{self.name}/{name}", body)[0] == 200


@dataclass
class Call:
    method: str
    name: str  # of the object, or empty for a listing
    query: dict
    headers: dict
    body: bytes


@dataclass
class Stored:
    body: bytes
    time: float

    @property
    def etag(self):
        return f'"{hashlib.sha256(self.body).hexdigest()[:32]}"'


def refusal(status, code, more="", **headers):
    """An error that, like Amazon's, quotes the request's key."""
    body = f"<Error><Code>{code}</Code><Message>No.</Message><AWSAccessKeyId>{KEY_ID}"
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return status, f"{body}</AWSAccessKeyId>{more}</Error>".encode(), headers


HANG_UP = object()


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        path, _, query = self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): ",".join(self.headers.get_all(name)) for name in self.headers}
        name = unquote(path).removeprefix("/bucket/")
        answer = self.server.answer(Call(self.command, name, dict(parse_qsl(query)), headers, body))
        if answer is HANG_UP:
            self.close_connection = True
            return
        status, body, headers = answer
        self.send_response_only(status)
        usual = {"content-length": len(body), "date": http_date(self.server.now())}
        for name, value in (usual | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_PUT = do_DELETE = serve


def http_date(seconds):
    return email.utils.formatdate(seconds, usegmt=True)


class MockStore(http.server.ThreadingHTTPServer):
    """The bucket "bucket", which checks requests as S3's docs say that S3 does.

    `interfere` sees each call first, and may return an answer in place of the usual answer.
    """

    request_queue_size = 64

    def __init__(self, certificate=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
            self.endpoint = self.endpoint.replace("http", "https")
        self.objects, self.calls = {}, []
        self.interfere = lambda _: None
        self.secret, self.token, self.region = SECRET, None, "us-east-1"
        self.clock_lead, self.page_size, self.is_public = 0, 1000, False
        self.closing = threading.Event()
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A client that hangs up is no error."""

    def connect(self, warmjit):
        point_at(warmjit, self.endpoint, "s3://bucket/kernels")

    def now(self):
        return time.time() + self.clock_lead

    def entries(self):
        return [name for name in list(self.objects) if not name.endswith("/lease")]

    def answer(self, call):
        self.calls.append(call)
        answer = self.interfere(call) or self._check(call)
        with self._lock:
            return answer or self.carry_out(call)

    def _check(self, call):
        given = call.headers.get("authorization")
        if not given:
            is_allowed = self.is_public and call.method == "GET"
            return None if is_allowed else refusal(403, "AccessDenied")
        if f"/{self.region}/s3/" not in given:
            return refusal(400, "AuthorizationHeaderMalformed", f"<Region>{self.region}</Region>")
        if call.headers.get("x-amz-security-token") != self.token:
            return refusal(400, "ExpiredToken", call.headers.get("x-amz-security-token", ""))
        stamp = time.strptime(call.headers["x-amz-date"], "%Y%m%dT%H%M%SZ")
        if abs(email.utils.mktime_tz((*stamp, 0)) - self.now()) > 900:
            return refusal(403, "RequestTimeTooSkewed")
        covered = {k: v for k, v in call.headers.items() if k == "host" or k.startswith("x-amz-")}
        covered["x-amz-content-sha256"] = hashlib.sha256(call.body).hexdigest()
        path = f"/bucket/{call.name}"
        signed = signature(self.secret, call.method, path, call.query, covered, self.region)
        if given != f"AWS4-HMAC-SHA256 Credential={KEY_ID}{signed}":
            return refusal(403, "SignatureDoesNotMatch")
        return None

    def carry_out(self, call):
        if not call.name:
            return 200, self._list(call.query).encode(), {}
        stored = self.objects.get(call.name)
        if call.method == "DELETE":
            self.objects.pop(call.name, None)
            return 204, b"", {}
        if not stored and (call.method == "GET" or "if-match" in call.headers):
            return refusal(404, "NoSuchKey")
        if call.method == "GET":
            return 200, stored.body, {"etag": stored.etag, "last-modified": http_date(stored.time)}
        if stored and (
            "if-none-match" in call.headers
            or call.headers.get("if-match", stored.etag) != stored.etag
        ):
            return refusal(412, "PreconditionFailed")
        self.objects[call.name] = Stored(call.body, self.now())
        return 200, b"", {}

    def _list(self, query):
        after = query.get("continuation-token", "").removeprefix("+/= &")
        names = sorted(n for n in self.objects if n.startswith(query["prefix"]) and n > after)
        text = '<?xml version="1.0"?>\n<ListBucketResult xmlns="x"><KeyCount>1</KeyCount>'
        for name in names[: self.page_size]:
            stored = self.objects[name]
            written = time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(stored.time))
            text += f"<Contents><Key>{escape(name)}</Key><LastModified>{written}</LastModified>"
            text += f"<Size>{len(stored.body)}</Size></Contents>"
        if len(names) > self.page_size:
            token = escape(f"+/= &{names[self.page_size - 1]}")
            text += f"<IsTruncated>true</IsTruncated><NextContinuationToken>{token}"
            text += "</NextContinuationToken>"
        return f"{text}</ListBucketResult>"
