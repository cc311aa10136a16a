import base64
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


def as_protobuf(body):
    """Strict: an unknown field is an error. OTLP departs from protobuf's JSON only in writing ids as hex."""

    def ids_as_base64(table):
        ids = {key: value for key, value in table.items() if re.fullmatch("traceId|spanId|parentSpanId", key)}
        return table | {key: base64.b64encode(bytes.fromhex(value)).decode() for key, value in ids.items()}

    return ParseDict(json.loads(body, object_hook=ids_as_base64), ExportTraceServiceRequest())


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append((self.path, self.headers, body))
        for resource in as_protobuf(body).resource_spans:
            self.server.spans += [span for scope in resource.scope_spans for span in scope.spans]
        self.server.answering.wait()
        self.send_response(self.server.status)
        self.send_header("Location", f"{self.server.url}/elsewhere")
        self.end_headers()
        self.wfile.write(self.server.reply)

    def log_message(self, *arguments):
        pass


class Receiver(ThreadingHTTPServer):
    """An OTLP receiver on loopback."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.connections, self.requests, self.spans = 0, [], []
        self.status, self.reply = 200, b"{}"
        self.answering = threading.Event()
        self.answering.set()

    def verify_request(self, request, address):
        self.connections += 1
        return True

    def consent(self, repo, timeout="30"):
        repo.git("config", "gittrail.propagate", "otlp")
        repo.git("config", "gittrail.otlp.endpoint", self.url)
        if timeout:
            repo.git("config", "gittrail.otlp.timeout", timeout)

    def attributes(self):
        return [{pair.key: pair.value.string_value for pair in span.attributes} for span in self.spans]


@pytest.fixture
def receiver():
    with Receiver() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.answering.set()
        server.shutdown()
