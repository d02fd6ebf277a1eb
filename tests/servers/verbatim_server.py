"""An older-era MCP server on stdio that writes whatever bytes it is told to, and notes each line in `heard.txt`.

`answers.json`, if it exists, has the outcome for each method, or for a method and a cursor as in `tools/list "2"`.
With the argument `brittle`, a method that it does not know ends it as it ends Python's SDK up to 1.9.2: silently,
and only once another line has come.
"""

import json
import sys
from pathlib import Path
from typing import Any

OPEN = {"type": "object", "additionalProperties": True}
CAPABILITIES: dict[str, Any] = {"tools": {}, "prompts": {}, "resources": {}}
USUAL: dict[str, Any] = {
    "initialize": {"result": {"protocolVersion": "2024-11-05", "capabilities": CAPABILITIES, "serverInfo": {}}},
    "tools/list": {"result": {"tools": [{"name": "write", "inputSchema": OPEN}]}},
    "tools/call": {"result": {"content": []}},
    "ping": {"result": {}},
}
UNKNOWN = {"error": {"code": -32601, "message": "Method not found"}}


def answer(request: dict[str, Any]) -> bytes:
    params = request.get("params", {})
    if lines := params.get("arguments", {}).get("lines"):
        # Each character stands for one byte.
        return str(lines).replace("ID", str(request["id"])).encode("latin-1")
    file = Path("answers.json")
    outcomes = USUAL | (json.loads(file.read_text()) if file.exists() else {})
    key = request["method"] + (f" {json.dumps(params['cursor'])}" if "cursor" in params else "")
    return json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcomes.get(key, UNKNOWN)}).encode()


for line in sys.stdin.buffer:
    with open("heard.txt", "ab") as heard:
        heard.write(line)
    message = json.loads(line)
    if message.get("method") == "server/discover" and "brittle" in sys.argv:
        sys.stdin.buffer.readline()
        sys.exit(1)
    if "id" in message and "method" in message:
        sys.stdout.buffer.write(answer(message) + b"\n")
        sys.stdout.buffer.flush()
