"""An MCP server whose one tool gives many small objects: `rows_server.py stdio`, or `(json|events) PORT`."""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

ROWS = {
    "name": "rows",
    "inputSchema": {"type": "object", "properties": {"count": {"type": "integer"}}},
    "annotations": {"readOnlyHint": True},
}


def reply_to(request: dict[str, Any]) -> bytes:
    outcome: dict[str, Any] = {"error": {"code": -32601, "message": "Method not found"}}
    match request:
        case {"method": "tools/call", "params": {"arguments": {"count": int(count)}}}:
            outcome = {"result": {"content": [], "structuredContent": {"rows": [{"a": 1}] * count}}}
        case {"method": "tools/list"}:
            outcome = {"result": {"tools": [ROWS]}}
        case {"method": "initialize"}:
            about = {"name": "rows", "version": "1.0.0"}
            outcome = {"result": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": about}}
    return json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome}, separators=(",", ":")).encode()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        is_events = sys.argv[1] == "events"
        self.send_response(200 if "id" in request else 202)
        self.send_header("content-type", "text/event-stream" if is_events else "application/json")
        self.end_headers()
        if "id" in request:
            self.wfile.write(b"data: %b\n\n" % reply_to(request) if is_events else reply_to(request))

    def do_GET(self) -> None:
        self.send_error(405)


if __name__ == "__main__":
    if sys.argv[1] != "stdio":
        HTTPServer(("127.0.0.1", int(sys.argv[2])), Handler).serve_forever()
    for line in sys.stdin:
        if "id" in (request := json.loads(line)):
            sys.stdout.buffer.write(reply_to(request) + b"\n")
            sys.stdout.buffer.flush()
