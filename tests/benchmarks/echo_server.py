"""An MCP server on stdio that does next to nothing, so that a gateway's own cost shows."""

import json
import sys
from typing import Any

ECHO = {
    "name": "echo",
    "description": "Returns the text that it is given.",
    "inputSchema": {
        "type": "object",
        "properties": {"text": {"type": "string", "description": "The text to return.", "maxLength": 1000}},
        "required": ["text"],
        "additionalProperties": False,
    },
    "annotations": {"readOnlyHint": True},
}


def answer(request: dict[str, Any]) -> dict[str, Any]:
    match request:
        case {"method": "tools/call", "params": {"name": "echo", "arguments": {"text": str(text)}}}:
            return {"result": {"content": [{"type": "text", "text": text}]}}
        case {"method": "tools/call"}:
            return {"error": {"code": -32602, "message": "Invalid params"}}
        case {"method": "tools/list"}:
            return {"result": {"tools": [ECHO]}}
        case {"method": "initialize"}:
            about = {"name": "echo", "version": "1.0.0"}
            return {"result": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": about}}
    return {"error": {"code": -32601, "message": "Method not found"}}


if __name__ == "__main__":
    for line in sys.stdin:
        request = json.loads(line)
        if "id" in request and "method" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer(request)}), flush=True)
