"""A server with no resources that is sound, except for the flaws named in its arguments.

It prints its URL. A file `revoked-USER` in its working folder revokes a token. These arguments change only its manner:
`prose`, `own-numbers`, `long-ids`, `internal-errors`, `soft-errors` and `unmarked`.
"""

import json
import sys
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

from desk_tickets import TOOLS, Desk, Json, Refused
from flawed_server import Server

FLAWS = set(sys.argv[1:])
TENANTS = {"north": "north", "guest": "north", "south": "south"}
CAPABILITIES: Json = {"tools": {}, "prompts": {}, "completions": {}, "resources": {}, "logging": {}}

desk = Desk(FLAWS)


def tools() -> list[Json]:
    return [
        {
            "name": name,
            "inputSchema": {"type": "object", "properties": {**required, **optional}, "required": [*required]},
            "annotations": {} if "unmarked" in FLAWS else {"readOnlyHint": only_reads},
        }
        for name, (required, optional, only_reads) in TOOLS.items()
    ]


def called(user: str, params: Json, log: list[str]) -> Json:
    tenant = params.get("_meta", {}).get("tenant", TENANTS[user]) if "tenant-in-meta" in FLAWS else TENANTS[user]
    try:
        reply = desk.call(tenant, user == "guest", params["name"], params["arguments"], log)
    except Refused as refusal:
        if "internal-errors" in FLAWS:
            raise
        text = desk.written({"error": str(refusal)}, params["arguments"])
        return {"content": [{"type": "text", "text": text}], "isError": "soft-errors" not in FLAWS}
    return {"content": [{"type": "text", "text": desk.written(reply, params["arguments"])}]}


def result_of(user: str, method: str, params: Json, log: list[str]) -> Json:
    match method:
        case "initialize":
            return {"protocolVersion": "2025-11-25", "capabilities": CAPABILITIES, "serverInfo": {"name": "desk"}}
        case "tools/list":
            return {"tools": tools()}
        case "tools/call":
            return called(user, params, log)
        case "prompts/list":
            return {"prompts": [{"name": "summarise", "arguments": [{"name": "ticket_id", "required": True}]}]}
        case "prompts/get":
            return desk.summary(TENANTS[user], params["arguments"])
        case "completion/complete":
            return desk.completion(TENANTS[user], params["argument"]["value"])
        case "resources/list":
            return {"resources": []}
        case "resources/templates/list":
            return {"resourceTemplates": []}
    raise Refused("Unknown method")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"]))
        try:
            message = json.loads(body.decode())
        except ValueError:
            return self.reply(400, [])
        params = message.get("params", {})
        user = self.headers.get("authorization", "").removeprefix("Bearer token-of-")
        is_excused = params.get("name") == "rename_ticket" and "write-outlives-token" in FLAWS
        if user not in TENANTS or "origin" in self.headers or (Path(f"revoked-{user}").exists() and not is_excused):
            return self.reply(401, [])
        if "id" not in message:
            return self.reply(202, [])
        log: list[str] = []
        try:
            payload = {"result": result_of(user, message["method"], params, log)}
        except Refused as refusal:
            payload = {"error": {"code": -32603, "message": str(refusal)}}
        notices = [{"method": "notifications/message", "params": {"level": "info", "data": line}} for line in log]
        self.reply(200, [*notices, {"id": message["id"], **payload}])

    def reply(self, status: int, messages: list[Json]) -> None:
        body = "".join(f"data: {json.dumps({'jsonrpc': '2.0', **message})}\n\n" for message in messages).encode()
        self.send_response(status)
        self.send_header("content-type", "text/event-stream")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


if __name__ == "__main__":
    server = Server(("127.0.0.1", 0), Handler)
    print(f"http://127.0.0.1:{server.server_port}/mcp", flush=True)
    server.serve_forever()
