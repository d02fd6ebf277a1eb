"""An MCP server to put behind the gateway: `fixture_server.py (http|stdio) (modern|legacy|both)`.

With `http` it prints its URL. Lists come in pages of 10 items, or of FIXTURE_PAGE_SIZE.
"""

import base64
import json
import os
import queue
import re
import secrets
import select
import socket
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from typing import Any

import fixture_conformance as conformance
import fixture_trouble as trouble
from fixture_conformance import Entry, Json, Refused
from loopback import QuietHandler, serve_http

MODERN, LEGACY = "2026-07-28", "2025-11-25"
ERAS = sys.argv[-1]
PAGE_SIZE = int(os.environ.get("FIXTURE_PAGE_SIZE", "10"))
META = "io.modelcontextprotocol/"
CAPABILITIES = {
    "tools": {"listChanged": True},
    "resources": {"subscribe": True},
    "prompts": {},
    "completions": {},
    "logging": {},
}
SERVER_INFO = {"name": "fixture", "version": "1"}
MODERN_STATUSES = {-32601: 404, -32020: 400, -32021: 400, -32022: 400}
LOOPBACK = re.compile(r"(http://)?(localhost|127\.0\.0\.1|\[::1\])(:\d+)?")


class InputRequired(Exception):
    pass


class Channel:
    """The way to a client. This one is standard output."""

    def __init__(self, headers: dict[str, str]) -> None:
        self.headers, self.lock = headers, threading.RLock()

    def send(self, message: Json) -> None:
        with self.lock, suppress(OSError):
            self.write(json.dumps({"jsonrpc": "2.0", **message}))

    def write(self, line: str) -> None:
        print(line, flush=True)

    def open(self) -> None:
        pass

    def is_closed(self) -> bool:
        return False


class Session:
    """A legacy HTTP session or the peer on stdio. A modern HTTP request has one to itself."""

    def __init__(self, *streams: Channel) -> None:
        self.streams = [*streams]
        self.capabilities: Json | None = None
        self.log_level = "debug"
        self.uris: set[str] = set()
        self.calls: dict[Any, Call] = {}
        self.replies: dict[Any, queue.Queue[Json]] = {}
        self.ended = threading.Event()

    def receive(self, message: Json) -> None:
        if "method" not in message and message.get("id") in self.replies:
            self.replies.pop(message["id"]).put({key: message[key] for key in ("result", "error") if key in message})
        elif message.get("method") == "notifications/cancelled":
            if call := self.calls.get(message["params"].get("requestId")):
                call.cancelled.set()


sessions: dict[str, Session] = {}
listeners: dict["Call", Json] = {}


def is_modern(message: Json, headers: dict[str, str]) -> bool:
    is_marked = f"{META}protocolVersion" in message.get("params", {}).get("_meta", {})
    return ERAS == "modern" or (ERAS == "both" and (is_marked or headers.get("mcp-protocol-version") == MODERN))


class Call:
    def __init__(self, message: Json, session: Session, channel: Channel) -> None:
        self.id, self.method, self.session, self.channel = message["id"], message["method"], session, channel
        self.params: Json = message.get("params", {})
        self.meta: Json = self.params.get("_meta", {})
        self.arguments: Json = self.params.get("arguments") or {}
        self.is_modern = is_modern(message, channel.headers)
        declared = self.meta.get(f"{META}clientCapabilities") if self.is_modern else session.capabilities
        self.capabilities: Json = declared or {}
        self.cancelled, self.forgets_sessions = threading.Event(), False
        self.refusal: int | None = None
        session.calls[self.id] = self

    def answer(self) -> tuple[int, Json | None]:
        status, payload = 400, {}
        try:
            if self.is_modern:
                self.check_envelope()
            status = 200
            payload["result"] = self.modern_result() if self.is_modern else self.legacy_result()
        except Refused as refusal:
            payload["error"] = refusal.error
            status = MODERN_STATUSES.get(refusal.error["code"], status) if self.is_modern else status
        except (KeyError, TypeError, ValueError) as error:
            payload["error"] = {"code": -32602, "message": f"Invalid params: {error!r}"}
        self.session.calls.pop(self.id, None)
        return status, None if self.cancelled.is_set() else {"jsonrpc": "2.0", "id": self.id, **payload}

    def check_envelope(self) -> None:
        version, headers = self.meta.get(f"{META}protocolVersion"), self.channel.headers
        if version is None or f"{META}clientCapabilities" not in self.meta:
            raise Refused(-32602, f"Revision {MODERN} needs a version and capabilities in _meta")
        mirrored = {"mcp-protocol-version": version, "mcp-method": self.method}
        if self.method in ("tools/call", "prompts/get", "resources/read"):
            mirrored["mcp-name"] = self.params.get("name", self.params.get("uri"))
        for name, value in mirrored.items() if headers else ():
            sent = headers.get(name, "").strip()
            encoded = re.fullmatch(r"=\?base64\?(.*)\?=", sent)
            if value != (base64.b64decode(encoded[1]).decode() if encoded else sent):
                raise Refused(-32020, f"The header {name} does not match the body")
        if version != MODERN:
            raise Refused(-32022, "Unsupported protocol version", {"supported": [MODERN], "requested": version})

    def modern_result(self) -> Json:
        # Fixed states, so that another process can take the retry.
        if self.params.get("requestState") not in (None, "round-1", "round-2"):
            raise Refused(-32602, "Unknown requestState")
        result: Json = {"resultType": "complete", "_meta": {f"{META}serverInfo": SERVER_INFO}}
        if self.method.endswith(("/discover", "/list", "/read")):
            result |= {"ttlMs": 0, "cacheScope": "public"}
        if self.method == "server/discover":
            return result | {"supportedVersions": [MODERN], "capabilities": CAPABILITIES}
        try:
            return result | (self.listen() if self.method == "subscriptions/listen" else self.common_result())
        except InputRequired as required:
            return result | {"resultType": "input_required", **required.args[0]}

    def legacy_result(self) -> Json:
        match self.method:
            case "initialize":
                self.session.capabilities = self.params["capabilities"]
                return {"protocolVersion": LEGACY, "capabilities": CAPABILITIES, "serverInfo": SERVER_INFO}
            case method if self.session.capabilities is None and method not in ("ping", "server/discover"):
                raise Refused(-32600, "Not initialized")
            case "logging/setLevel":
                self.session.log_level = self.params["level"]
            case "resources/subscribe":
                self.session.uris.add(self.params["uri"])
            case "resources/unsubscribe":
                self.session.uris.discard(self.params["uri"])
            case method if method != "ping":
                return self.common_result()
        return {}

    def common_result(self) -> Json:
        match self.method:
            case "tools/list":
                return self.page("tools", [listed for listed, _ in conformance.TOOLS + trouble.tools()])
            case "prompts/list":
                return self.page("prompts", [listed for listed, _ in conformance.PROMPTS])
            case "resources/list":
                return self.page("resources", conformance.RESOURCES)
            case "resources/templates/list":
                return self.page("resourceTemplates", conformance.TEMPLATES)
            case "tools/call":
                return self.run(conformance.TOOLS + trouble.tools())
            case "prompts/get":
                return self.run(conformance.PROMPTS)
            case "resources/read":
                return conformance.read(self)
            case "completion/complete":
                return {"completion": {"values": [f"{self.params['argument']['value']}-completed"]}}
        raise Refused(-32601, "Method not found")

    def page(self, key: str, items: list[Any]) -> Json:
        end = int(self.params.get("cursor", 0)) + PAGE_SIZE
        return {key: items[end - PAGE_SIZE : end], **({"nextCursor": str(end)} if end < len(items) else {})}

    def run(self, entries: list[Entry]) -> Json:
        return {listed["name"]: run for listed, run in entries}[self.params["name"]](self)

    def listen(self) -> Json:
        asked = self.params["notifications"]
        agreed = {key: asked[key] for key in ("toolsListChanged", "resourceSubscriptions") if asked.get(key)}
        # Nothing may come before the acknowledgement, or be missed after it.
        with self.channel.lock:
            listeners[self] = agreed
            self.publish("subscriptions/acknowledged", {"notifications": agreed})
        self.is_cancelled_within(float("inf"))
        del listeners[self]
        return {}

    def notify(self, method: str, params: Json) -> None:
        self.channel.send({"method": f"notifications/{method}", "params": params})

    def publish(self, method: str, params: Json) -> None:
        self.notify(method, {**params, "_meta": {f"{META}subscriptionId": self.id}})

    def broadcast(self, method: str, params: Json) -> None:
        uri = params.get("uri")
        for call, agreed in [*listeners.items()]:
            is_wanted = uri in agreed.get("resourceSubscriptions", []) if uri else "toolsListChanged" in agreed
            if is_wanted and not call.cancelled.is_set():
                call.publish(method, params)
        for session in [*sessions.values()]:
            if session.capabilities is not None and (uri is None or uri in session.uris):
                for stream in session.streams[-1:]:
                    stream.send({"method": f"notifications/{method}", "params": params})

    def progress(self, percent: int) -> None:
        if "progressToken" in self.meta:
            self.notify("progress", {"progressToken": self.meta["progressToken"], "progress": percent, "total": 100})

    def log(self, words: str) -> None:
        if (self.meta.get(f"{META}logLevel") if self.is_modern else self.session.log_level) in ("debug", "info"):
            self.notify("message", {"level": "info", "data": words})

    def ask(self, requests: Json, state: str | None) -> dict[str, Json]:
        """Returns each request's `result` or `error`. A modern call ends here until its retry brings them."""
        if not self.is_modern:
            return {key: self.request(request) for key, request in requests.items()}
        given = self.params.get("inputResponses") or {}
        if self.params.get("requestState") == state and all(isinstance(given.get(key), dict) for key in requests):
            return {key: {"result": given[key]} for key in requests}
        raise InputRequired({"inputRequests": requests, **({"requestState": state} if state else {})})

    def request(self, request: Json) -> Json:
        request_id = secrets.token_hex(8)
        replies = self.session.replies[request_id] = queue.Queue()
        self.channel.send({**request, "id": request_id})
        while not self.cancelled.is_set() and not self.session.ended.is_set():
            with suppress(queue.Empty):
                return replies.get(timeout=0.05)
        raise Refused(-32603, "The client did not answer")

    def is_cancelled_within(self, seconds: float) -> bool:
        self.channel.open()
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not self.cancelled.wait(0.02):
            if self.is_modern and self.channel.is_closed():
                self.cancelled.set()
        return self.cancelled.is_set()


class EventStream(Channel):
    """An HTTP response that becomes a stream only when it has to, so that clients meet both forms."""

    def __init__(self, handler: BaseHTTPRequestHandler) -> None:
        super().__init__({name.lower(): ", ".join(handler.headers.get_all(name, [])) for name in handler.headers})
        self.handler, self.is_open, self.is_finished = handler, False, False

    def open(self) -> None:
        with self.lock, suppress(OSError):
            if not self.is_open:
                self.is_open = True
                self.handler.send_response(200)
                self.handler.send_header("content-type", "text/event-stream")
                self.handler.send_header("transfer-encoding", "chunked")
                self.handler.end_headers()

    def write(self, line: str) -> None:
        self.open()
        self.chunk(f"data: {line}\n\n".encode())

    def chunk(self, data: bytes) -> None:
        with self.lock:
            if not self.is_finished:
                self.is_finished = not data
                self.handler.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))

    def is_closed(self) -> bool:
        connection = self.handler.connection
        with suppress(OSError):
            return bool(select.select([connection], [], [], 0)[0]) and not connection.recv(1, socket.MSG_PEEK)
        return True


class Handler(QuietHandler):
    def do_POST(self) -> None:
        stream, headers = EventStream(self), {}
        try:
            message = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))))
            modern, method = is_modern(message, stream.headers), message.get("method")
        except (ValueError, TypeError, AttributeError):
            return self.refuse(400, "Unreadable message", -32700)
        failure = trouble.turned_away(method or "", stream.headers.get("authorization", ""))
        if failure == trouble.HANG_UP:
            self.connection.shutdown(socket.SHUT_RDWR)
            return None
        if failure is not None:
            return self.reply(failure)
        session = self.session(is_needed=not modern and method not in ("initialize", "server/discover"))
        if session is None:
            return None
        if method is None or "id" not in message:
            session.receive(message)
            return self.reply(202)
        if method == "initialize" and not modern:
            headers["mcp-session-id"] = secrets.token_hex(16)
            sessions[headers["mcp-session-id"]] = session
        call = Call(message, session, stream)
        status, answer = call.answer()
        if call.refusal:
            return self.refuse(call.refusal, "It was done in part")
        # Forgotten before the answer leaves, or a quick client could still get a request in.
        forgotten = [sessions.pop(key, None) for key in [*sessions]] if call.forgets_sessions else []
        if answer and not stream.is_open:
            self.reply(status, answer, headers)
        else:
            stream.send(answer) if answer else stream.open()
            stream.chunk(b"")
        for each in filter(None, forgotten):
            each.ended.set()

    def do_GET(self) -> None:
        if session := self.session():
            stream = EventStream(self)
            session.streams.append(stream)
            stream.open()
            while not session.ended.wait(0.02) and not stream.is_closed():
                pass
            session.streams.remove(stream)
            stream.chunk(b"")

    def do_DELETE(self) -> None:
        if session := self.session():
            sessions.pop(self.headers["mcp-session-id"], None)
            session.ended.set()
            self.reply(200)

    def session(self, is_needed: bool = True) -> Session | None:
        if not all(LOOPBACK.fullmatch(self.headers.get(name, "localhost")) for name in ("host", "origin")):
            self.refuse(403, "Foreign host or origin")
        elif not is_needed:
            return Session()
        elif ERAS == "modern":
            self.refuse(405, "Only POST is allowed")
        elif "mcp-session-id" not in self.headers or self.headers.get("mcp-protocol-version", LEGACY) != LEGACY:
            self.refuse(400, f"A session of revision {LEGACY} is needed")
        elif session := sessions.get(self.headers["mcp-session-id"]):
            return session
        else:
            self.refuse(404, "Unknown session")
        return None

    def refuse(self, status: int, words: str, code: int = -32600) -> None:
        self.reply(status, {"jsonrpc": "2.0", "error": {"code": code, "message": words}})


def serve_stdio() -> None:
    def respond(call: Call) -> None:
        if answer := call.answer()[1]:
            channel.send(answer)

    channel = Channel({})
    session = sessions["stdio"] = Session(channel)
    for line in sys.stdin.buffer:
        try:
            message = json.loads(line)
            if "method" not in message or "id" not in message:
                session.receive(message)
            elif message["method"] == "initialize":
                respond(Call(message, session, channel))
            else:
                threading.Thread(target=respond, args=[Call(message, session, channel)]).start()
        except (ValueError, TypeError, AttributeError, KeyError):
            channel.send({"error": {"code": -32700, "message": "Unreadable message"}})
    # Quick requests that were piped in still get their answers; blocked ones do not hold up the exit.
    deadline = time.monotonic() + 0.2
    while threading.active_count() > 1 and time.monotonic() < deadline:
        time.sleep(0.005)
    os._exit(0)


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in ("http", "stdio") or ERAS not in ("modern", "legacy", "both"):
        sys.exit(__doc__)
    if sys.argv[1] == "stdio":
        serve_stdio()
    serve_http(Handler)
