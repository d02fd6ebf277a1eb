"""An MCP server in both eras that is sound, except for the flaws named in its arguments.

It prints its URL. In its working folder, `revoked-USER` revokes a token, any change to the folder `edits` changes a
note, and `audit.jsonl` is the log.
"""

import json
import os
import secrets
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

from flawed_notes import NOTES, Json, Notes, Refused
from loopback import QuietHandler, serve_http

FLAWS = set(sys.argv[1:])
TEAMS = {"north": "north", "south": "south", "leaver": "north", "lapsed": "north", "hurried": "north", "gateway": "*"}
HURRIED_QUOTA = 20
EDITED = "notes://north/plans"
CAPABILITIES = {"tools": {}, "prompts": {}, "completions": {}, "resources": {"subscribe": True}}
SERVER_INFO = {"name": "notes", "version": "1"}
SUBSCRIPTION_ID = "io.modelcontextprotocol/subscriptionId"

notes = Notes(FLAWS)
sessions: dict[str, tuple[str, set[str]]] = {}
requests: Counter[str] = Counter()


def is_revoked(user: str) -> bool:
    return Path(f"revoked-{user}").exists() or (user == "lapsed" and "ignores-expiry" not in FLAWS)


class Handler(QuietHandler):
    def user(self) -> str | None:
        token = self.headers.get("authorization", "").removeprefix("Bearer ")
        if "token-in-query" in FLAWS and "access_token=" in self.path:
            token = self.path.split("access_token=")[1]
        owner, _ = sessions.get(self.headers.get("mcp-session-id", ""), (None, None))
        if owner and "session-as-credential" in FLAWS and not is_revoked(owner):
            return owner
        if not token:
            return "north" if "no-token-needed" in FLAWS else None
        user, _, signature = token.partition(".")
        is_signed = signature == "signature-of-a-test" or "unchecked-signature" in FLAWS
        is_remembered = "stale-token-cache" in FLAWS and user == "leaver"
        is_live = is_remembered or not is_revoked(user)
        return user if user in TEAMS and is_signed and is_live and owner in (None, user) else None

    def do_POST(self) -> None:
        body, user = self.rfile.read(int(self.headers["content-length"])), self.user()
        try:
            message = json.loads(body.decode())
        except ValueError:
            self.log_event(user, "unreadable", {})
            return self.reply(500 if "fails-on-broken-text" in FLAWS else 400, {})
        method, params = message["method"], message.get("params", {})
        is_foreign = "origin" in self.headers and "any-origin" not in FLAWS
        requests[user or ""] += 1
        if user is None or is_foreign:
            self.log_event(user, method, params)
            return self.reply(403 if is_foreign else 401, {})
        if user == "hurried" and requests[user] > HURRIED_QUOTA and "no-rate-limit" not in FLAWS:
            return self.reply(429, {})
        if "id" not in message:
            return self.reply(202, {})
        if method == "subscriptions/listen":
            return self.stream(user, set(params["notifications"].get("resourceSubscriptions", [])), message["id"])
        return self.answer(user, message["id"], method, params)

    def do_GET(self) -> None:
        user, session = self.user(), sessions.get(self.headers.get("mcp-session-id", ""))
        return self.stream(user, session[1], None) if user and session else self.reply(401, {})

    def do_DELETE(self) -> None:
        self.reply(200, {})

    def answer(self, user: str, request_id: Any, method: str, params: Json) -> None:
        team = self.headers.get("x-tenant-id", TEAMS[user]) if "tenant-header" in FLAWS else TEAMS[user]
        headers = {"cache-control": "public, max-age=60"} if "public-cache" in FLAWS else {}
        payload: Json = {"result": {}}
        if method == "server/discover":
            meta = {"io.modelcontextprotocol/serverInfo": SERVER_INFO}
            payload["result"] = {"supportedVersions": ["2026-07-28"], "capabilities": CAPABILITIES, "_meta": meta}
        elif method == "initialize":
            headers["mcp-session-id"] = secrets.token_hex(16)
            sessions[headers["mcp-session-id"]] = (user, set())
            agreed = {"protocolVersion": "2025-11-25"}
            payload["result"] = {**agreed, "capabilities": CAPABILITIES, "serverInfo": SERVER_INFO}
        elif method == "resources/subscribe":
            sessions[self.headers["mcp-session-id"]][1].add(params["uri"])
        else:
            try:
                payload["result"] = notes.answer(team, method, params)
            except Refused as refusal:
                payload = {"error": {"code": -32602, "message": str(refusal)}}
        if "result" in payload or "unlogged-denials" not in FLAWS:
            self.log_event(user, method, {**params, **(payload if "logs-content" in FLAWS else {})})
        self.reply(200, {"jsonrpc": "2.0", "id": request_id, **payload}, headers)

    def stream(self, user: str, uris: set[str], request_id: Any) -> None:
        known, meta = os.listdir("edits"), {} if request_id is None else {"_meta": {SUBSCRIPTION_ID: request_id}}
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("connection", "close")
        self.end_headers()
        if meta:
            self.notify("subscriptions/acknowledged", {"notifications": {"resourceSubscriptions": [*uris]}, **meta})
        may_read = TEAMS[user] in ("north", "*") or "anyone-subscribes" in FLAWS
        content = {"text": NOTES[EDITED]} if "notification-has-content" in FLAWS else {}
        while "stream-outlives-token" in FLAWS or not is_revoked(user):
            time.sleep(0.05)
            if len(edits := os.listdir("edits")) > len(known) and may_read and EDITED in uris:
                self.notify("resources/updated", {"uri": EDITED, **content, **meta})
            known = edits

    def notify(self, method: str, params: Json) -> None:
        message = {"jsonrpc": "2.0", "method": f"notifications/{method}", "params": params}
        self.wfile.write(f"data: {json.dumps(message)}\n\n".encode())

    def log_event(self, user: str | None, method: str, details: Json) -> None:
        token = self.headers.get("authorization") if "logs-token" in FLAWS else None
        event = {"user": "server" if "logs-wrong-user" in FLAWS else user, "method": method, "token": token}
        with open("audit.jsonl", "a") as log:
            log.write(json.dumps({**event, "details": json.dumps(details)[:500]}) + "\n")


if __name__ == "__main__":
    Path("edits").mkdir(exist_ok=True)
    Path("audit.jsonl").touch()
    serve_http(Handler)
