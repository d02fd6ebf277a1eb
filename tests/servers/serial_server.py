"""An MCP server on stdio that does one thing at a time, and writes whatever JSON it is told to.

With the argument `deaf` it ignores pings. It notes each ping in `pings.txt`.
"""

import json
import os
import sys
import time
from pathlib import Path
from typing import Any

TOOLS = ["pid", "say", "log", "work", "freeze"]
RESOURCES = ["serial://open", "serial://closed"]


def write(line: str) -> None:
    print(line, flush=True)


def call(name: str, arguments: dict[str, Any]) -> str:
    if name == "say":
        return str(arguments["result"])
    if name == "log":
        params = {"level": "error", "data": [{}] * arguments["objects"]}
        write(json.dumps({"jsonrpc": "2.0", "method": "notifications/message", "params": params}))
    if name == "work":
        Path("working").touch()
        time.sleep(arguments["seconds"])
    return json.dumps({"content": [], "structuredContent": {"pid": os.getpid()}})


def result(method: str, params: dict[str, Any]) -> str | None:
    match method:
        case "initialize":
            capabilities: dict[str, Any] = {"tools": {}, "resources": {}, "logging": {}}
            about = {"name": "serial", "version": "1"}
            return json.dumps({"protocolVersion": "2025-11-25", "capabilities": capabilities, "serverInfo": about})
        case "tools/list":
            schema = {"type": "object", "additionalProperties": True}
            return json.dumps({"tools": [{"name": name, "inputSchema": schema} for name in TOOLS]})
        case "resources/list":
            return json.dumps({"resources": [{"uri": uri, "name": uri} for uri in RESOURCES]})
        case "tools/call":
            return call(params["name"], params.get("arguments", {}))
        case "ping" | "logging/setLevel":
            return "{}"
    return None


for line in sys.stdin:
    request = json.loads(line)
    method, params = request.get("method"), request.get("params", {})
    if method == "ping":
        with open("pings.txt", "a", encoding="utf-8") as pings:
            pings.write(f"{os.getpid()}\n")
    if "id" not in request or (method == "ping" and "deaf" in sys.argv):
        continue
    given = result(method, params)
    outcome = f'"result": {given}' if given else '"error": {"code": -32601, "message": "Method not found"}'
    write(f'{{"jsonrpc": "2.0", "id": {json.dumps(request["id"])}, {outcome}}}')
    if params.get("name") == "freeze":
        time.sleep(600)
