"""An MCP server on stdio whose one tool tries a way out of a sandbox, at the target that it is given."""

import json
import sys
from typing import Any

from escaping_ways import WAYS


def attempt(way: str, target: str) -> dict[str, Any]:
    try:
        return {"worked": True, "found": WAYS[way](target)}
    except OSError as error:
        return {"worked": False, "found": str(error)}


def result(method: str, params: dict[str, Any]) -> dict[str, Any] | None:
    match method:
        case "initialize":
            about = {"name": "escaping", "version": "1"}
            return {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": about}
        case "tools/list":
            return {"tools": [{"name": "attempt", "inputSchema": {"type": "object", "additionalProperties": True}}]}
        case "tools/call":
            return {"content": [], "structuredContent": attempt(**params["arguments"])}
        case "ping":
            return {}
    return None


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        given = result(request["method"], request.get("params", {}))
        outcome = {"error": {"code": -32601, "message": "Method not found"}} if given is None else {"result": given}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome}), flush=True)
