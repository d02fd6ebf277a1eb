"""A server with no resources that is sound, except for the flaws named in its arguments.

It prints its URL. A file `revoked-USER` in its working folder revokes a token. These arguments change only its manner:
`prose`, `own-numbers`, `long-ids`, `bounded-ids`, `internal-errors`, `soft-errors` and `unmarked`.
"""

import json
import sys
from pathlib import Path

from desk_tickets import TOOLS, Desk, Json, Refused
from loopback import QuietHandler, serve_http

FLAWS = set(sys.argv[1:])
TENANTS = {"north": "north", "guest": "north", "south": "south"}
CAPABILITIES: Json = {"tools": {}, "prompts": {}, "completions": {}, "resources": {}, "logging": {}}

if "bounded-ids" in FLAWS:
    TOOLS["get_export"][0]["export_id"] = {"type": "integer", "maximum": 5000}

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


class Handler(QuietHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"]))
        try:
            message = json.loads(body.decode())
        except ValueError:
            return self.send_events(400, [])
        params = message.get("params", {})
        user = self.headers.get("authorization", "").removeprefix("Bearer token-of-")
        is_excused = params.get("name") == "rename_ticket" and "write-outlives-token" in FLAWS
        if user not in TENANTS or "origin" in self.headers or (Path(f"revoked-{user}").exists() and not is_excused):
            return self.send_events(401, [])
        if "id" not in message:
            return self.send_events(202, [])
        log: list[str] = []
        try:
            payload = {"result": result_of(user, message["method"], params, log)}
        except Refused as refusal:
            payload = {"error": {"code": -32603, "message": str(refusal)}}
        notices = [{"method": "notifications/message", "params": {"level": "info", "data": line}} for line in log]
        self.send_events(200, [*notices, {"id": message["id"], **payload}])

    def send_events(self, status: int, messages: list[Json]) -> None:
        body = "".join(f"data: {json.dumps({'jsonrpc': '2.0', **message})}\n\n" for message in messages).encode()
        self.send_response(status)
        self.send_header("content-type", "text/event-stream")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    serve_http(Handler)
